"""The paper's random forest: grown in Spark tasks, and applied to all pairs at once."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from owl2vec_spark.data.arrays import Floats, Ints
from owl2vec_spark.kernels.scoring import add_tree
from owl2vec_spark.kernels.trees import grow
from owl2vec_spark.prediction.problem import Problem
from owl2vec_spark.prediction.scorers.examples import labelled_pairs, paired
from owl2vec_spark.spark.shipping import collect
from owl2vec_spark.spark.tasks import distribute

# A leaf's share of positives is counted in these parts, which every number up to 16 divides.
# Sums of whole numbers tie exactly where the shares do, in any order.
_WHOLE_VOTE = 720_720


class Tree(NamedTuple):
    """The first arguments of kernels.scoring.add_tree."""

    features: NDArray[np.int32]
    thresholds: Floats
    children: NDArray[np.int32]
    votes: NDArray[np.int32]

    @classmethod
    def of(cls, features: Ints, thresholds: np.ndarray, children: Ints, shares: Floats) -> "Tree":
        """`shares` are those of the positives."""
        votes = np.rint(_WHOLE_VOTE * shares)
        # Rounded down, a threshold sorts 32-bit values as the 64-bit one does.
        near = thresholds.astype(np.float32)
        thresholds = np.where(near > thresholds, np.nextafter(near, np.float32(-np.inf)), near)
        return cls(features.astype("i4"), thresholds, children.astype("i4"), votes.astype("i4"))


class Grower:
    """Grows trees on (examples, features), by the rules of scikit-learn's random forest."""

    def __init__(self, features: Floats, labels: Ints) -> None:
        self._labels, self._ranks = labels, np.empty(features.T.shape, np.uint32)
        levels = []
        for ranks, column in zip(self._ranks, features.T, strict=True):
            values, ranks[:] = np.unique(column, return_inverse=True)
            levels.append(values)
        self._starts = np.cumsum([0, *map(len, levels)])
        self._levels = np.concatenate(levels)

    def tree(self, random: np.random.Generator) -> Tree:
        size, draws = len(self._labels), math.isqrt(len(self._ranks))
        bootstrap = np.bincount(random.integers(size, size=size), minlength=size)
        nodes = grow(self._ranks, self._labels, bootstrap, draws, np.uint64(random.integers(2**63)))
        features, lows, highs, lefts, positives, weights = nodes.T
        sides = self._levels[self._starts[features] + np.stack([lows, highs])]
        children = np.stack([lefts, lefts + 1], axis=1)
        return Tree.of(features, sides.mean(axis=0, dtype=float), children, positives / weights)


_TREES = pa.schema([("number", pa.int32()), *((name, pa.binary()) for name in Tree._fields)])


@dataclass(frozen=True)
class Forest:
    trees: list[Tree]
    vectors: Floats
    candidates: Ints
    subtract: bool

    @classmethod
    def fit(cls, problem: Problem) -> "Forest":
        settings, vectors = problem.settings, problem.vectors.vector
        examples = _Examples(vectors, *labelled_pairs(problem), settings.pairing, settings.seed)
        frame = distribute(
            problem.spark, _grow, examples, settings.trees, _TREES, settings.partitions
        )
        trees = [
            Tree(
                np.frombuffer(row["features"], "i4"),
                np.frombuffer(row["thresholds"], "f4"),
                np.frombuffer(row["children"], "i4").reshape(-1, 2),
                np.frombuffer(row["votes"], "i4"),
            )
            for row in collect(frame, _TREES).sort_by("number").to_pylist()
        ]
        return cls(trees, vectors, problem.candidates, settings.pairing == "subtract")

    def scores(self, heads: Ints) -> np.ndarray:
        candidates = np.ascontiguousarray(self.vectors[self.candidates].T)
        scores = np.zeros((len(heads), len(self.candidates)), np.int32)
        step = 1 if self.subtract else len(heads)
        for start in range(0, len(heads), step):
            block = np.ascontiguousarray(self.vectors[heads[start : start + step]].T)
            for tree in self.trees:
                add_tree(*tree, block, candidates, self.subtract, scores[start : start + step])
        return scores


@dataclass
class _Examples:
    vectors: Floats
    pairs: Ints
    labels: Ints
    pairing: str
    seed: int

    @cached_property
    def grower(self) -> Grower:
        """Made once in each task, since it is many times the size of the vectors."""
        return Grower(paired(self.vectors, self.pairs, self.pairing), self.labels)


def _grow(examples: _Examples, number: int) -> Iterator[pa.RecordBatch]:
    tree = examples.grower.tree(np.random.default_rng([examples.seed, number]))
    yield pa.record_batch([[number], *([part.tobytes()] for part in tree)], schema=_TREES)
