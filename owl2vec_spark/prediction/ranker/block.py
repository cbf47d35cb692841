"""A shortlist for each head, and the features of each pair on it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from owl2vec_spark.data.arrays import Floats, Ints
from owl2vec_spark.prediction.ranker.index import Heads, Index
from owl2vec_spark.prediction.ranker.matrices import Rows, Sparse

SHORTLIST = 150
# Each source nominates this many, and so many are looked at before some are ruled out.
NOMINATED, _CONSIDERED = 30, 190

Features = dict[str, np.ndarray]


class Shortlists(NamedTuple):
    """Arrays of (heads, SHORTLIST), in the order of nomination. A feature may be narrower, as
    one of the head alone is, and then stands for the whole row."""

    tails: Ints
    is_listed: np.ndarray  # false for the padding of a short list
    features: dict[str, Floats]


class Block:
    """Some heads, and the evidence for their parents. Each piece of it gives a feature."""

    def __init__(self, index: Index, heads: Heads) -> None:
        self.index, self.structure, self.heads = index, index.structure, heads
        self.nodes = np.full(len(heads.rows), -1) if heads.are_new else heads.rows
        self._sources: dict[str, Rows] = {}
        self._features: list[Callable[[Ints], Features]] = []
        self.neighbours: list[Rows] = []

    def add(self, features: Callable[[Ints], Features]) -> None:
        """Features, as a function of the tails."""
        self._features.append(features)

    def product(self, name: str, rows: Rows, matrix: Sparse, greatest: bool = False) -> None:
        self.add(lambda tails: {name: rows.at(matrix, tails, greatest)})

    def source(self, name: str, rows: Rows, exact: Callable[[Ints], Floats] | None = None) -> Rows:
        """Evidence in falling order, whose best nodes are nominated. `exact` gives it for any."""
        self._sources[name] = rows = rows.without(self.nodes)
        self.add(
            lambda tails: {name: exact(tails) if exact else rows.at(self.structure.same, tails)}
        )
        return rows

    def likeness(self, name: str, rows: Rows, exact: Callable[[Ints], Floats]) -> None:
        """A similarity, and the votes of the most similar nodes for their own parents."""
        structure = self.structure
        rows = Rows(rows.columns, exact(rows.columns) * (rows.values > 0)).without(self.nodes)
        rows = self.source(name, rows.times(structure.same, 40), exact)
        self.product(f"{name} of best child", rows, structure.parents, greatest=True)
        self.product(f"{name} of best parent", rows.first(10), structure.children, greatest=True)
        self.add(lambda tails: {f"{name} of nearest": rows.values[:, :1]})
        self.neighbours.append(rows.shares(4))
        self.votes(name, rows.scaled(self.index.has_parent[rows.columns]).shares(4))

    def votes(self, name: str, neighbours: Rows) -> None:
        structure = self.structure
        votes = self.source(f"{name} votes", neighbours.times(structure.parents, 40))
        self.product(f"{name} votes below", votes.first(20), structure.above)
        self.product(f"{name} votes above", votes.first(5), structure.down)

    def branches(self, name: str, neighbours: Rows) -> None:
        """How well the ancestors of some neighbours agree with a tail's."""
        structure = self.structure
        support = neighbours.times(structure.known, 100)

        def compared(tails: Ints) -> Features:
            shared, size = (
                support.dots(structure.above, tails),
                structure.counts["ancestors"][tails],
            )
            return {
                f"{name} support": support.at(structure.same, tails),
                f"{name} branch": shared / size.astype(np.float32),
                f"{name} branch left out": shared
                / (1e-9 + support.values.sum(axis=1, keepdims=True)),
                f"{name} branch unsupported": size - support.marks().dots(structure.above, tails),
            }

        self.add(compared)

    def shortlists(self) -> Shortlists:
        nominated = self._nominated()
        tails = nominated.columns
        features = {"nominations": nominated.values}
        for more in self._features:
            features |= more(tails)
        features = {name: it.astype(np.float32, copy=False) for name, it in features.items()}
        is_listed = nominated.values > 0
        for name in ["nominations", *self._sources]:
            best = (features[name] * is_listed).max(axis=1, keepdims=True, initial=1e-9)
            features[f"{name} lead"] = features[name] / best
        return Shortlists(tails, is_listed, features)

    def _nominated(self) -> Rows:
        """Reciprocal rank fusion of the sources. The commonest parents fill what room is left."""
        index, worth = self.index, 1 / np.arange(5, 5 + _CONSIDERED, dtype=np.float32)
        common = np.tile(index.commonest[:_CONSIDERED].astype(np.int32), (len(self.nodes), 1))
        parts = [it.first(NOMINATED).marks() for it in self._sources.values()]
        parts.append(Rows(common, np.full(common.shape, 0.1, np.float32)))
        fused = Rows.beside(*(it.scaled(worth[: it.columns.shape[1]]) for it in parts))
        fused = fused.scaled(index.is_candidate[fused.columns]).times(
            self.structure.same, _CONSIDERED
        )
        if not self.heads.are_new:
            fused = fused.scaled(~self.structure.are_ruled_out(self.nodes, fused.columns))
        return fused.times(self.structure.same, SHORTLIST)
