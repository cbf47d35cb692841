"""What a scorer may see, and what it must give."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from owl2vec_spark.config import Settings
from owl2vec_spark.data.arrays import Floats, Ints
from owl2vec_spark.data.graph import OntologyGraph
from owl2vec_spark.prediction.tasks import TASKS, Task
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Mapped


@dataclass(frozen=True)
class Problem:
    """The training ontology alone, but for `negatives`, which the full one has vetted."""

    settings: Settings
    graph: OntologyGraph
    vectors: Floats  # `vector` for each node, or zeros; the ranker does not read it
    candidates: Ints
    positives: Ints
    negatives: Ints

    @property
    def task(self) -> Task:
        return TASKS[self.settings.task]


class Fitting(NamedTuple):
    """What the driver has of a Problem, for the steps that fit a scorer to it."""

    flow: Flow
    settings: Settings
    problem: Mapped


class Scorer(Protocol):
    """A fitted scorer. Tasks on several threads may share one."""

    def scores(self, heads: Ints) -> np.ndarray:
        """(heads, candidates). Higher is likelier, and minus infinity is a miss."""
