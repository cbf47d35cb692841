"""The class hierarchy as sparse matrices."""

import dataclasses

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from owl2vec_spark.data.arrays import Ints
from owl2vec_spark.data.graph import OntologyGraph

# The links whose closure gives a class's ancestors, and those that give an individual's types.
SUBSUMING = ("subclass", "equivalent", "conjunct")
TYPING = ("type", "type_conjunct")
_LEVELS = 12


def keys(edges: Ints) -> Ints:
    """Each (subject, object) row as one integer that sorts as the row does."""
    return edges[:, 0].astype(np.int64) << 32 | edges[:, 1]


def ends(links: pa.Table) -> Ints:
    return np.stack([np.array(links[end], np.int64) for end in ("subject", "object")], axis=1)


def having(links: pa.Table, *via: str) -> pa.Table:
    return links.filter(pc.is_in(links["via"], pa.array(via, pa.string())))


def pairs(links: pa.Table, *via: str) -> Ints:
    """The distinct (subject, object) rows of some kinds of link, sorted."""
    # np.unique hashes integers, which is many times slower than sorting these.
    found = np.sort(keys(ends(having(links, *via))))
    distinct = found[np.diff(found, prepend=-1) > 0]
    return np.stack([distinct >> 32, distinct & 0xFFFFFFFF], axis=1)


def disjoint_sets(links: pa.Table) -> Ints:
    """Rows of (class, number of a set). Any two classes of one set are disjoint."""
    members, twos = pairs(links, "disjoint_set"), pairs(links, "disjoint")
    members[:, 1] = len(twos) + np.unique(members[:, 1], return_inverse=True)[1]
    return np.concatenate([np.stack([twos.ravel(), np.arange(twos.size) // 2], axis=1), members])


def restated(graph: OntologyGraph, via: str, edges: Ints) -> OntologyGraph:
    """The graph with other links of one kind. Only its links change, so it is not for walking."""
    others = graph.links.filter(pc.not_equal(graph.links["via"], via))
    columns = [edges[:, 0], np.full(len(edges), -1), edges[:, 1], pa.repeat(via, len(edges))]
    links = pa.concat_tables([others, pa.table(columns, schema=graph.links.schema)])
    return dataclasses.replace(graph, links=links)


def adjacency(edges: Ints, size: int) -> sparse.csr_matrix:
    """A boolean matrix with a row for each subject."""
    marks = np.ones(len(edges), bool)
    return sparse.csr_matrix((marks, (edges[:, 0], edges[:, 1])), shape=(size, size))


def reachable(start: sparse.csr_matrix, steps: sparse.csr_matrix) -> sparse.csr_matrix:
    """Each row of `start`, with all that any number of steps leads to from it."""
    reached = frontier = start
    while frontier.nnz:
        frontier = (frontier @ steps) > reached
        reached = reached + frontier
    reached.sort_indices()
    return reached


def terms_below(links: pa.Table, least_size: int) -> np.ndarray:
    """For each node, about how many lie below it. One with several parents is shared among them."""
    children, parents = ends(having(links, "subclass", "type")).T
    size = max(least_size, children.max(initial=0) + 1, parents.max(initial=0) + 1)
    shares = 1 / np.bincount(children)[children]
    up = sparse.csc_matrix((shares, (parents, children)), (size, size), np.float32)
    level, below = np.ones(size, np.float32), np.zeros(size, np.float32)
    for _ in range(_LEVELS):
        below += (level := up @ level)
    return below


def ancestors(
    graph: OntologyGraph, of: Ints, first: tuple[str, ...] | None = None
) -> sparse.csr_matrix:
    """A row for each node in `of`: a class's ancestors, or an individual's types.

    Only the first step may be a membership, since the type of a punned class is not inherited.
    `first` names the links of that step; by default they follow from the node's kind.
    """
    size = graph.nodes.num_rows
    steps = adjacency(pairs(graph.links, *SUBSUMING), size)
    if first is not None:
        return reachable(adjacency(pairs(graph.links, *first), size)[of], steps)
    memberships = pairs(graph.links, *TYPING)
    is_individual = np.array(pc.equal(graph.nodes["kind"], "individual"))[memberships[:, 0]]
    return reachable((steps + adjacency(memberships[is_individual], size))[of], steps)
