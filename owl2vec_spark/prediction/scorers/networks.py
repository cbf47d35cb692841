"""Logistic regression and a perceptron. A first layer is a head's part plus a candidate's."""

import warnings
from typing import Any

import numpy as np

from owl2vec_spark.data.arrays import Floats, Ints
from owl2vec_spark.kernels.scoring import rectified_sums
from owl2vec_spark.prediction.problem import Problem
from owl2vec_spark.prediction.scorers.examples import labelled_pairs, paired


def _fitted(classifier: Any, problem: Problem) -> Any:
    from sklearn.exceptions import ConvergenceWarning

    pairs, labels = labelled_pairs(problem)
    with warnings.catch_warnings():
        # The limit on iterations is there to bound the time.
        warnings.simplefilter("ignore", ConvergenceWarning)
        return classifier.fit(paired(problem.vectors, pairs, problem.settings.pairing), labels)


def _halves(weights: Floats, problem: Problem) -> list[Floats]:
    """A first layer's weights for the head and for the candidate."""
    weights = weights.astype(np.float32)
    return [weights, -weights] if problem.settings.pairing == "subtract" else np.split(weights, 2)


class Logistic:
    def __init__(self, problem: Problem) -> None:
        from sklearn.linear_model import LogisticRegression

        weights = _fitted(LogisticRegression(max_iter=300), problem).coef_[0]
        for_head, for_candidate = _halves(weights, problem)
        vectors = problem.vectors.astype(np.float64)
        self._heads = vectors @ for_head
        self._candidates = vectors[problem.candidates] @ for_candidate

    def scores(self, heads: Ints) -> np.ndarray:
        return self._heads[heads, None] + self._candidates


class Perceptron:
    """One hidden layer of 200 rectified units."""

    def __init__(self, problem: Problem) -> None:
        from sklearn.neural_network import MLPClassifier

        # Stopping early needs enough examples to set some aside.
        stops_early = min(len(problem.positives), len(problem.negatives)) >= 500
        untrained = MLPClassifier(
            (200,), max_iter=200, early_stopping=stops_early, random_state=problem.settings.seed
        )
        network = _fitted(untrained, problem)
        self._vectors = problem.vectors
        self._for_head, for_candidate = _halves(network.coefs_[0], problem)
        hidden = self._vectors[problem.candidates] @ for_candidate + network.intercepts_[0]
        self._candidates = hidden.astype(np.float32)
        self._output = network.coefs_[1][:, 0].astype(np.float32)

    def scores(self, heads: Ints) -> np.ndarray:
        return rectified_sums(self._vectors[heads] @ self._for_head, self._candidates, self._output)
