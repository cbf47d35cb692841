"""The links that the ranker may see, as sparse matrices."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
from scipy import sparse

from owl2vec_spark.data import hierarchy
from owl2vec_spark.data.arrays import Ints
from owl2vec_spark.prediction.ranker.matrices import Sparse, binary, transposed
from owl2vec_spark.prediction.tasks import Task
from owl2vec_spark.text.weighting import normalised

_RELATED = ("differentia", "restriction", "assertion")


@dataclass(frozen=True)
class Structure:
    """Matrices with a row for each node. A "parent" is a type, under the membership task."""

    links: pa.Table  # schemas.LINKS
    size: int
    task: Task

    def _matrix(self, *via: str) -> Sparse:
        return binary(hierarchy.adjacency(hierarchy.pairs(self.links, *via), self.size))

    @cached_property
    def parents(self) -> Sparse:
        return self._matrix(self.task.via)

    @cached_property
    def children(self) -> Sparse:
        return transposed(self.parents)

    @cached_property
    def mean_child(self) -> Sparse:
        return normalised(self.children, 1)

    @cached_property
    def up(self) -> Sparse:
        """One step up the class hierarchy."""
        return self._matrix(*hierarchy.SUBSUMING, "member")

    @cached_property
    def down(self) -> Sparse:
        return transposed(self.up)

    @cached_property
    def above(self) -> Sparse:
        """Each class and its ancestors."""
        return binary(hierarchy.reachable(sparse.identity(self.size, bool, "csr"), self.up > 0))

    @cached_property
    def below(self) -> Sparse:
        return transposed(self.above)

    @cached_property
    def known(self) -> Sparse:
        """The answers that the links give already."""
        return binary(self._matrix(*self.task.first_steps, "member") @ self.above)

    def ruled_out(self, heads: Ints) -> Sparse:
        """What is known, the head itself, and for a class whatever would close a cycle."""
        own = (
            self.below
            if self.task.head_kind == "class"
            else sparse.identity(self.size, "f4", "csr")
        )
        return self.known[heads] + own[heads]

    def are_disjoint(self, heads: Ints, tails: Ints) -> np.ndarray:
        """Whether the link would put a head below two classes that can share no instance."""
        of_heads, of_tails, sets = self._disjoint_ancestors
        of_heads, of_tails = of_heads[heads], of_tails[tails]
        # The pairs of their ancestors that share a set, less those that are one class twice.
        together = (of_heads @ sets).multiply(of_tails @ sets).sum(axis=1)
        return np.asarray(together).ravel() > of_heads.multiply(of_tails) @ sets.getnnz(axis=1)

    @cached_property
    def _disjoint_ancestors(self) -> tuple[Sparse, Sparse, Sparse]:
        """Of the classes in disjoint sets: a head's ancestors, a tail's, and each one's sets."""
        members, numbers = hierarchy.disjoint_sets(self.links).T
        classes, rows = np.unique(members, return_inverse=True)
        shape = (len(classes), numbers.max(initial=0) + 1)
        sets = Sparse((np.ones(len(rows), np.int64), (rows, numbers)), shape)
        own = self.above if self.task.head_kind == "class" else self.known
        return own[:, classes], self.above[:, classes], sets

    @cached_property
    def fillers(self) -> Sparse:
        """What each node is related to, by any property."""
        return self._matrix(*_RELATED)

    @cached_property
    def holders(self) -> Sparse:
        return normalised(transposed(self.fillers), 1)

    @cached_property
    def genus(self) -> Sparse:
        return self._matrix("conjunct", "equivalent", "type_conjunct")

    @cached_property
    def relations(self) -> "Relations":
        return Relations(self)


class Relations:
    """Each (property, filler) that some node has, as a column."""

    def __init__(self, structure: Structure) -> None:
        links = hierarchy.having(structure.links, *_RELATED)
        subjects, fillers = hierarchy.ends(links).T
        keys, columns = np.unique(
            np.array(links["predicate"], np.int64) << 32 | fillers, return_inverse=True
        )
        self._keys, shape = keys, (structure.size, len(keys))
        defines = np.array(links["via"].to_pylist(), object) == "differentia"
        ones = np.ones(len(subjects), np.float32)
        self.of = binary(Sparse((ones, (subjects, columns)), shape))
        defining = binary(Sparse((ones * defines, (subjects, columns)), shape))
        # Columns by nodes: the share of a node's relations, or of its definition, that each is.
        self.shares = transposed(normalised(self.of, 1))
        self.defining_shares = transposed(normalised(defining, 1))
        self.definition_sizes = defining.getnnz(axis=1)
        self.to_parent = self._widened(structure.up)
        self.to_ancestor = self._widened(structure.above)
        rarity = np.log1p(structure.size / np.maximum(1, self.of.getnnz(axis=0))).astype("f4")
        self.unit = normalised(self.of @ sparse.diags(rarity, shape=(len(keys), len(keys))))
        self.unit_transposed = transposed(self.unit)

    def _widened(self, steps: Sparse) -> Sparse:
        """Columns by columns: (r, A) leads to (r, B) where `steps` leads from A to B."""
        keys = self._keys
        rows, wider = steps[keys & 0xFFFFFFFF].nonzero()
        wanted = keys[rows] >> 32 << 32 | wider
        found = np.isin(wanted, keys)
        entries = (rows[found], np.searchsorted(keys, wanted[found]))
        return Sparse((np.ones(found.sum(), np.float32), entries), (len(keys), len(keys)))
