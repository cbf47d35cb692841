"""What a scorer may see, and what it must give."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from owl2vec_spark.config import Settings
from owl2vec_spark.data.arrays import Floats, Ints
from owl2vec_spark.data.graph import OntologyGraph
from owl2vec_spark.prediction.holdout import Pairs
from owl2vec_spark.prediction.tasks import TASKS, Task
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Mapped


class NodeVectors(NamedTuple):
    """The columns of schemas.EMBEDDINGS with a row for each node, zero where it has no vector."""

    iri: Floats
    word: Floats
    vector: Floats


@dataclass(frozen=True)
class Problem:
    """The training ontology alone, but for `negatives`, which the full one has vetted."""

    settings: Settings
    graph: OntologyGraph
    vectors: NodeVectors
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
    # From all asserted Pairs and some to hide, the NodeVectors of the ontology without the latter.
    vectors_without: Callable[[Mapped, Pairs], Mapped]


class Scorer(Protocol):
    """A fitted scorer. Tasks on several threads may share one."""

    def scores(self, heads: Ints) -> np.ndarray:
        """(heads, candidates). Higher is likelier, and minus infinity is a miss."""
