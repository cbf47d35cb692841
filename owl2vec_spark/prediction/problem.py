"""What a scorer may see, and what it must give."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from owl2vec_spark.config import Settings
from owl2vec_spark.data.arrays import Floats, Ints
from owl2vec_spark.data.graph import OntologyGraph
from owl2vec_spark.prediction.tasks import TASKS, Task
from owl2vec_spark.spark.session import Session


class NodeVectors(NamedTuple):
    """The columns of schemas.EMBEDDINGS with a row for each node, zero where it has no vector."""

    iri: Floats
    word: Floats
    vector: Floats


@dataclass(frozen=True)
class Problem:
    """The training ontology alone, but for `negatives`, which the full one has vetted."""

    spark: Session
    settings: Settings
    graph: OntologyGraph
    vectors: NodeVectors
    candidates: Ints
    positives: Ints
    negatives: Ints
    # Embeds the ontology again without some of its pairs.
    vectors_without: Callable[[Ints], NodeVectors]

    @property
    def task(self) -> Task:
        return TASKS[self.settings.task]


class Scorer(Protocol):
    """A fitted scorer, which travels to the executors."""

    def scores(self, heads: Ints) -> np.ndarray:
        """(heads, candidates). Higher is likelier, and minus infinity is a miss."""
