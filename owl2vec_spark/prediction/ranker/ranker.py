"""The ranker: gather candidates by text, links and vectors, then rerank with boosted trees."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from owl2vec_spark.data.arrays import Floats, Ints
from owl2vec_spark.prediction.problem import Problem
from owl2vec_spark.prediction.ranker.boosting import Booster
from owl2vec_spark.prediction.ranker.features import Shortlists, shortlists
from owl2vec_spark.prediction.ranker.folds import training_set
from owl2vec_spark.prediction.ranker.index import Index


def fit_booster(problem: Problem, new_terms: bool = False) -> Booster:
    """With `new_terms`, it learns to place terms from their text alone."""
    return Booster.fit(training_set(problem, new_terms), problem.settings.seed)


@dataclass(frozen=True)
class Ranker:
    index: Index
    booster: Booster

    @classmethod
    def fit(cls, problem: Problem) -> "Ranker":
        return cls.of(problem, fit_booster(problem))

    @classmethod
    def of(cls, problem: Problem, booster: Booster, new: Ints | None = None) -> "Ranker":
        """`new` are nodes known by their text alone."""
        index = Index.of(
            problem.graph,
            problem.task,
            problem.vectors,
            problem.candidates,
            problem.settings.features,
            np.empty(0, int) if new is None else new,
        )
        return cls(index, booster)

    def scored(self, heads: Ints) -> Iterator[tuple[Shortlists, Floats]]:
        for lists in shortlists(self.index, heads):
            yield lists, self.booster.scores(lists.features)

    def scores(self, heads: Ints) -> np.ndarray:
        candidates, order = np.flatnonzero(self.index.is_candidate), np.argsort(heads)
        scores = np.full((len(heads), len(candidates)), -np.inf, np.float32)
        for lists, values in self.scored(heads):
            rows = order[np.searchsorted(heads[order], lists.heads)]
            scores[rows, np.searchsorted(candidates, lists.tails)] = values
        return scores
