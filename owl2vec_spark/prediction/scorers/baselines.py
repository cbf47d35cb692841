"""Scorers that learn nothing, to show what the others add."""

import numpy as np

from owl2vec_spark.data.arrays import Ints
from owl2vec_spark.prediction.problem import Problem
from owl2vec_spark.text.lexicon import Lexicon
from owl2vec_spark.text.weighting import centred, tf_idf


class Cosine:
    """The cosine of the centred vectors."""

    def __init__(self, problem: Problem) -> None:
        self._vectors = centred(problem.vectors)
        self._candidates = problem.candidates

    def scores(self, heads: Ints) -> np.ndarray:
        return self._vectors[heads] @ self._vectors[self._candidates].T


class Lexical:
    """(TF-IDF cosine of the labels + 0.001) × (0.25 + log(1 + the candidate's children))."""

    def __init__(self, problem: Problem) -> None:
        self._labels = tf_idf(Lexicon.of(problem.graph, "scientific").labels)
        self._candidates = self._labels[problem.candidates].T.tocsr()
        children = np.bincount(problem.positives[:, 1], minlength=self._labels.shape[0])
        self._priors = (0.25 + np.log1p(children[problem.candidates])).astype(np.float32)

    def scores(self, heads: Ints) -> np.ndarray:
        cosines = (self._labels[heads] @ self._candidates).toarray()
        cosines += np.float32(0.001)
        cosines *= self._priors
        return cosines
