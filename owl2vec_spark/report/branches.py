"""The few branches of the hierarchy that colour the map."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy.sparse import csgraph

from owl2vec_spark.data import hierarchy
from owl2vec_spark.data.arrays import Ints, Ragged

MOST_BRANCHES = 12
ELSEWHERE, ORPHAN = -1, -2

# Both are shares of the terms that have a parent or a child.
_SPLIT_ABOVE = 1 / 3
_SMALLEST_PART = 0.02


class Branches(NamedTuple):
    heads: list[int]  # the node at the top of each branch, the largest branch first
    is_rest: list[bool]  # whether other branches were cut out of it
    of_node: Ints  # a position in `heads`, ELSEWHERE or ORPHAN
    sizes: Ints  # the terms at or below each node


def upward_edges(links: pa.Table) -> Ints:
    """(child, parent) rows: the asserted ones, and others only for a term that has none.

    The genus of a definition is often a root, and would lead past the term's real branch.
    """
    asserted = hierarchy.pairs(links, "subclass", "type")
    others = hierarchy.pairs(links, *hierarchy.SUBSUMING, *hierarchy.TYPING)
    return np.concatenate([asserted, others[~np.isin(others[:, 0], asserted[:, 0])]])


def find_branches(edges: Ints, is_term: np.ndarray) -> Branches:
    """Branches of the (child, parent) edges. Only the nodes marked in `is_term` count."""
    size = len(is_term)
    edges = edges[edges[:, 0] != edges[:, 1]]
    is_linked = np.bincount(edges.ravel(), minlength=size) > 0
    order, parents = _spanning_tree(edges, is_linked)
    steps = list(zip(order.tolist(), parents[order].tolist(), strict=True))
    totals = [*is_term.astype(int).tolist(), 0]
    for node, parent in reversed(steps):
        totals[parent] += totals[node]
    sizes = np.array(totals)

    children = Ragged.grouped(parents[order], size + 1)
    heads, cut = _choose(Ragged(children.bounds, order[children.values]), sizes)
    positions = {head: position for position, head in enumerate(heads)}
    of_node = [ORPHAN] * size + [ELSEWHERE]
    for node, parent in steps:
        of_node[node] = positions.get(node, of_node[parent])
    return Branches(heads, cut, np.array(of_node[:size]), sizes[:size])


def _spanning_tree(edges: Ints, is_linked: np.ndarray) -> tuple[Ints, Ints]:
    """Linked nodes from the top down, and each one's parent on a shortest path to a root.

    The roots' parent is one more node, the last. A cycle with nothing above it gives one root.
    """
    top = len(is_linked)
    _, cycles = csgraph.connected_components(hierarchy.adjacency(edges, top), connection="strong")
    below, above = cycles[edges].T
    candidates = np.flatnonzero(is_linked & ~np.isin(cycles, below[below != above]))
    roots = candidates[np.unique(cycles[candidates], return_index=True)[1]]
    downward = np.concatenate([edges[:, ::-1], np.stack([np.full_like(roots, top), roots], axis=1)])
    order, parents = csgraph.breadth_first_order(hierarchy.adjacency(downward, top + 1), top)
    return order[1:], parents


def _choose(children: Ragged, sizes: Ints) -> tuple[list[int], list[bool]]:
    """Split each branch that is too large, then fold the smallest back until the colours do."""
    top = len(sizes) - 1
    smallest = max(2, _SMALLEST_PART * sizes[top])
    roots = children.row(top)
    roots = roots[np.argsort(-sizes[roots], kind="stable")[:MOST_BRANCHES]]
    counts, above = {top: 0}, {}
    pending = [(int(root), top) for root in roots if sizes[root]]
    while pending:
        node, owner = pending.pop()
        parts = children.row(node)
        parts = parts[(sizes[parts] >= smallest) & (sizes[node] > _SPLIT_ABOVE * sizes[top])]
        rest = int(sizes[node] - sizes[parts].sum())
        if len(parts) and rest < smallest:
            counts[owner] += rest
        else:
            counts[node], above[node] = rest, owner
            owner = node
        pending += [(int(part), owner) for part in parts]
    while len(above) > MOST_BRANCHES:
        least = min(above, key=counts.__getitem__)
        owner = above.pop(least)
        counts[owner] += counts[least]
        above = {head: owner if its == least else its for head, its in above.items()}
    heads = sorted(above, key=lambda head: (-counts[head], head))
    return heads, [bool(counts[head] < sizes[head]) for head in heads]
