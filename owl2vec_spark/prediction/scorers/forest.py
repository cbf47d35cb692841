"""The paper's random forest: grown in many tasks, and applied to all pairs at once."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from owl2vec_spark.data.arrays import Floats, Ints
from owl2vec_spark.kernels.scoring import WHOLE_VOTE, add_tree
from owl2vec_spark.kernels.trees import grow
from owl2vec_spark.prediction.problem import Fitting, Problem
from owl2vec_spark.prediction.scorers.examples import labelled_pairs, paired
from owl2vec_spark.prediction.steps import in_one_task, in_shares
from owl2vec_spark.spark.datasets import Mapped, Part, Routed

_MOST_COUNTED = np.iinfo(np.uint8).max


class Tree(NamedTuple):
    """The first arguments of kernels.scoring.add_tree."""

    features: NDArray[np.int32]
    thresholds: Floats
    children: NDArray[np.int32]
    votes: NDArray[np.int32]

    @classmethod
    def of(cls, features: Ints, thresholds: np.ndarray, children: Ints, shares: Floats) -> "Tree":
        """`shares` are those of the positives."""
        votes = np.rint(WHOLE_VOTE * shares)
        # Rounded down, a threshold sorts 32-bit values as the 64-bit one does.
        near = thresholds.astype(np.float32)
        thresholds = np.where(near > thresholds, np.nextafter(near, np.float32(-np.inf)), near)
        return cls(features.astype("i4"), thresholds, children.astype("i4"), votes.astype("i4"))


class Grower:
    """Grows trees on (examples, features), by the rules of scikit-learn's random forest."""

    def __init__(self, features: Floats, labels: Ints) -> None:
        levels, ranks = [], np.empty(features.T.shape, np.uint32)
        for own, column in zip(ranks, features.T, strict=True):
            values, own[:] = np.unique(column, return_inverse=True)
            levels.append(values)
        self._labels, self._most = labels, max(map(len, levels))
        self._ranks: Ints = np.ascontiguousarray(
            ranks.T, np.uint16 if self._most <= 2**16 else np.uint32
        )
        self._starts = np.cumsum([0, *map(len, levels)])
        self._levels = np.concatenate(levels)

    def tree(self, random: np.random.Generator) -> Tree:
        size, draws = len(self._labels), math.isqrt(self._ranks.shape[1])
        bootstrap = np.bincount(random.integers(size, size=size), minlength=size)
        state = np.uint64(random.integers(2**63))
        nodes = grow(self._ranks, self._most, self._labels, bootstrap, draws, state)
        features, lows, highs, lefts, positives, weights = nodes.T
        sides = self._levels[self._starts[features] + np.stack([lows, highs])]
        children = np.stack([lefts, lefts + 1], axis=1)
        return Tree.of(features, sides.mean(axis=0, dtype=float), children, positives / weights)


_TREES = pa.schema(dict.fromkeys(Tree._fields, pa.large_binary()))


@dataclass(frozen=True)
class Forest:
    trees: list[Tree]
    vectors: Floats
    candidates: Ints
    subtract: bool

    def scores(self, heads: Ints) -> np.ndarray:
        candidates = np.ascontiguousarray(self.vectors[self.candidates].T)
        scores = np.zeros((len(heads), len(self.candidates)), np.int32)
        step = 1 if self.subtract else len(heads)
        for start in range(0, len(heads), step):
            block = np.ascontiguousarray(self.vectors[heads[start : start + step]].T)
            own = scores[start : start + step]
            for first in range(0, len(self.trees), _MOST_COUNTED):
                counts = np.zeros(own.shape, np.uint8)
                for tree in self.trees[first : first + _MOST_COUNTED]:
                    add_tree(*tree, block, candidates, self.subtract, counts, own)
                for line, counted in zip(own, counts, strict=True):
                    line += counted.astype(np.int32) * WHOLE_VOTE
        return scores


def fit_forest(fitting: Fitting) -> Mapped:
    flow, settings, problem = fitting
    shares = min(settings.trees, settings.partitions or flow.slots)
    trees = in_shares(flow, _grow, shares, problem=problem)
    return in_one_task(flow, _forest, trees, problem=problem)["forest"]


def _grow(part: Part, shares: int, problem: Problem) -> dict[str, Any]:
    """Each task sorts the examples for itself, since they are many times the vectors' size."""
    (pairs, labels), settings = labelled_pairs(problem), problem.settings
    grower, rows = Grower(paired(problem.vectors, pairs, settings.pairing), labels), []
    for number in range(part.number, settings.trees, shares):
        tree = grower.tree(np.random.default_rng([settings.seed, number]))
        rows.append({name: array.tobytes() for name, array in tree._asdict().items()})
    return {"trees": Routed(pa.Table.from_pylist(rows, _TREES), 0, 1)}


def _forest(part: Part, trees: pa.Table, problem: Problem) -> dict[str, Any]:
    grown = [
        Tree(
            np.frombuffer(row["features"], "i4"),
            np.frombuffer(row["thresholds"], "f4"),
            np.frombuffer(row["children"], "i4").reshape(-1, 2),
            np.frombuffer(row["votes"], "i4"),
        )
        for row in trees.to_pylist()
    ]
    subtract = problem.settings.pairing == "subtract"
    return {"forest": Mapped(Forest(grown, problem.vectors, problem.candidates, subtract))}
