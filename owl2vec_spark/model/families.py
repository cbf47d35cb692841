"""Mixing each entity's vector with those of its relatives.

A class comes to lie among its children, which is where a missing child will be. A partition sums
its own children of each parent before it sends them, so a hub receives one row from each.
"""

from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from owl2vec_spark.data import hierarchy
from owl2vec_spark.data.arrays import Floats, Ints, from_matrix, to_matrix
from owl2vec_spark.spark.datasets import Part, Routed
from owl2vec_spark.text.weighting import normalised


def matrix_of(column: pa.ChunkedArray, size: int) -> Floats:
    return to_matrix(column, copy=False).reshape(-1, size)


def _parents(links: pa.Table, first: int, nodes: int) -> tuple[Ints, sparse.csr_matrix]:
    """The distinct parents of a partition's nodes, and a matrix of its nodes by those."""
    children, parents = hierarchy.pairs(links, *hierarchy.SUBSUMING, *hierarchy.TYPING).T
    parents, columns = np.unique(parents, return_inverse=True)
    ones = np.ones(len(children), np.float32)
    return parents, sparse.csr_matrix((ones, (children - first, columns)), (nodes, len(parents)))


def to_parents(part: Part, own: Floats, links: pa.Table, starts: list[int]) -> dict[str, Any]:
    """The outputs of a step that has made each node's own vector, for `add_children`."""
    parents, up = _parents(links, starts[part.number], len(own))
    sums = {"parent": parents, "sum": from_matrix(up.T @ own), "count": up.getnnz(axis=0)}
    sums["sender"] = np.full(len(parents), part.number)
    children = part.by_range(pa.table(sums), "parent", starts)
    return {"own": pa.table({"vector": from_matrix(own)}), "children": children}


def add_children(
    part: Part,
    own: pa.Table,
    children: pa.Table,
    starts: list[int],
    size: int,
    weight: float = 1,
    growth: float = 0,
) -> dict[str, Any]:
    """A family is a node's own vector, and the mean of its n children's times weight × n^growth."""
    rows = np.asarray(children["parent"]) - starts[part.number]
    counts = np.bincount(rows, children["count"], len(own))
    shares = (weight * counts[rows] ** (growth - 1.0)).astype(np.float32)
    mean = sparse.csr_matrix((shares, (rows, np.arange(len(rows)))), (len(own), len(rows)))
    family = matrix_of(own["vector"], size) + mean @ matrix_of(children["sum"], size)
    # They arrive in the order of their ids, which is the order in which they were asked for.
    parents = pa.table({"vector": from_matrix(family[rows])})
    return {
        "families": pa.table({"vector": from_matrix(family), "children": counts.astype("f4")}),
        "parents": Routed(parents, np.asarray(children["sender"]), len(starts) - 1),
    }


def of_parents(
    part: Part, parents: pa.Table, links: pa.Table, starts: list[int], size: int
) -> Floats:
    """For each node, the mean of its parents' families."""
    first, end = starts[part.number : part.number + 2]
    return normalised(_parents(links, first, end - first)[1], 1) @ matrix_of(
        parents["vector"], size
    )
