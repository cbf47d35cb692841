"""The links that the ranker may see, as sparse matrices."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from owl2vec_spark.data import hierarchy
from owl2vec_spark.data.arrays import Ints, Ragged
from owl2vec_spark.prediction.ranker.matrices import Sparse, binary, padded, transposed, trimmed
from owl2vec_spark.prediction.tasks import Task
from owl2vec_spark.text.weighting import idf, normalised

_RELATED = ("differentia", "restriction", "assertion")
# This many of a hub's children, or of the nodes with a common relation, stand for them all.
_OF_A_HUB = 200


class Structure:
    """Matrices with a row for each node. A "parent" is a type, under the membership task."""

    def __init__(self, links: pa.Table, size: int, task: Task) -> None:
        def matrix(*via: str) -> Sparse:
            return binary(hierarchy.adjacency(hierarchy.pairs(links, *via), size))

        self.size, self.same = size, sparse.identity(size, np.float32, "csr")
        self.parents = matrix(task.via)
        self.children = transposed(self.parents)
        self.up = matrix(*hierarchy.SUBSUMING, "member")  # one step up the class hierarchy
        # Each class and its ancestors.
        self.above = binary(hierarchy.reachable(self.same > 0, self.up > 0))
        # The answers that the links give already.
        self.known = binary(matrix(*task.first_steps, "member") @ self.above)
        self.fillers = matrix(*_RELATED)  # what a node is related to, by any property
        self.genus = matrix("conjunct", "equivalent", "type_conjunct")
        self.mean_child, self.down, self.holders = (
            normalised(trimmed(transposed(it), _OF_A_HUB), 1)
            for it in (self.parents, self.up, self.fillers)
        )
        self.relations = Relations(links, self.up, self.above)
        self.counts = {
            "children": self.children.getnnz(axis=1),
            "parents": self.parents.getnnz(axis=1),
            "ancestors": self.above.getnnz(axis=1),
            "descendants": self.above.getnnz(axis=0),
            "fillers": self.fillers.getnnz(axis=1),
            "holders": self.fillers.getnnz(axis=0),
            "genera": self.genus.getnnz(axis=1),
            "differentiae": self.relations.defining.getnnz(axis=1),
        }
        self._are_classes = task.head_kind == "class"
        members, numbers = hierarchy.disjoint_sets(links).T
        shape = (size, numbers.max(initial=0) + 1)
        sets = Sparse((np.ones(len(members), np.float32), (members, numbers)), shape)
        # Two nodes' rows multiply to the pairs of their ancestors that share a disjoint set. With
        # `_clashing` for one of them, the pairs that are one class twice are taken away.
        counts = sparse.diags(sets.getnnz(axis=1).astype(np.float32))
        self._disjoint = self.above @ sparse.hstack([sets, binary(counts)], "csr")
        own = self.above if self._are_classes else self.known
        self._clashing = own @ sparse.hstack([sets, -counts], "csr")

    def are_ruled_out(self, heads: Ints, tails: Ints) -> np.ndarray:
        """Which links are known, would close a cycle, or would join two disjoint classes."""
        own = Ragged.singletons(heads)
        itself, clashing = padded(own, np.ones(len(heads))), self._clashing[heads]
        found = itself.at(self.known, tails) + (tails == heads[:, None]) > 0
        if self._are_classes:
            found |= itself.dots(self.above, tails) > 0
        rows = padded(Ragged(clashing.indptr, clashing.indices), clashing.data)
        return found | (rows.dots(self._disjoint, tails) > 0)


class Relations:
    """Each (property, filler) that some node has, as a column."""

    def __init__(self, links: pa.Table, up: Sparse, above: Sparse) -> None:
        links = hierarchy.having(links, *_RELATED)
        subjects, fillers = hierarchy.ends(links).T
        keys = np.array(links["predicate"], np.int64) << 32 | fillers
        keys, columns = np.unique(keys, return_inverse=True)

        def matrix(weights: np.ndarray) -> Sparse:
            return binary(Sparse((weights, (subjects, columns)), (up.shape[0], len(keys))))

        def widened(steps: Sparse) -> Sparse:
            """Columns by columns: (r, A) leads to (r, B) where `steps` leads from A to B."""
            rows, wider = steps[keys & 0xFFFFFFFF].nonzero()
            wanted = keys[rows] >> 32 << 32 | wider
            found = np.isin(wanted, keys)
            entries = (rows[found], np.searchsorted(keys, wanted[found]))
            return Sparse((np.ones(found.sum(), np.float32), entries), (len(keys), len(keys)))

        self.of = matrix(np.ones(len(subjects)))
        # The share of a node's relations, or of its definition, that each is.
        self.shares = normalised(self.of, 1)
        self.defining = normalised(matrix(np.array(pc.equal(links["via"], "differentia"), "f4")), 1)
        self.unit = normalised(self.of @ sparse.diags(idf(self.of), shape=(len(keys), len(keys))))
        self.to_parent, self.to_ancestor = widened(up), widened(above)
        self.by_unit, self.by_share, self.by_defining = (
            trimmed(transposed(it), _OF_A_HUB) for it in (self.unit, self.shares, self.defining)
        )
