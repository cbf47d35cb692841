"""The ranker: gather candidates by text, links and vectors, then rerank with boosted trees."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from owl2vec_spark.data.arrays import Floats, Ints
from owl2vec_spark.prediction.problem import Fitting, Problem
from owl2vec_spark.prediction.ranker.boosting import Booster
from owl2vec_spark.prediction.ranker.features import Shortlists, shortlists
from owl2vec_spark.prediction.ranker.folds import make_examples, training_set
from owl2vec_spark.prediction.ranker.index import Index
from owl2vec_spark.prediction.steps import in_one_task
from owl2vec_spark.spark.datasets import Mapped, Part


def fit_booster(fitting: Fitting, new_terms: bool = False) -> Booster:
    """With `new_terms`, it learns to place terms from their text alone."""
    examples = {"examples": make_examples(fitting, new_terms)}
    return in_one_task(fitting.flow, _boost, examples, seed=fitting.settings.seed)["booster"]


def _boost(part: Part, examples: pa.Table, seed: int) -> dict[str, Any]:
    return {"booster": Booster.fit(training_set(examples), seed)}


def fit_ranker(fitting: Fitting) -> Mapped:
    booster = fit_booster(fitting)
    return in_one_task(fitting.flow, _ranker, problem=fitting.problem, booster=booster)["ranker"]


def _ranker(part: Part, problem: Problem, booster: Booster) -> dict[str, Any]:
    return {"ranker": Mapped(Ranker(Index.of(problem, np.empty(0, int)), booster))}


@dataclass(frozen=True)
class Ranker:
    index: Index
    booster: Booster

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
