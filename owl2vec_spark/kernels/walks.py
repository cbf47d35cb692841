"""Walks and Weisfeiler-Lehman labels on a graph in compressed sparse row form."""

import numpy as np
from numpy.typing import NDArray

from owl2vec_spark.kernels import kernel
from owl2vec_spark.kernels.streams import below, combine

Int32 = NDArray[np.int32]
Int64 = NDArray[np.int64]
Hashes = NDArray[np.uint64]


@kernel
def walk(
    seeds: Int32,
    streams: Hashes,
    offsets: Int64,
    predicates: Int32,
    objects: Int32,
    exit_offsets: Int64,
    exits: Int32,
    paths: Int32,
    depth: int,
) -> Int32:
    """Distinct walks from each seed, as rows of depth + 1 nodes padded with -1.

    `paths[h, n]` counts the ways to finish a walk from node n after h hops, capped at the number
    of walks wanted. `exits` are a node's distinct predicates, with which an odd depth ends.
    The walks that share a prefix are shared out evenly among the next edges, so every path is
    listed when there is room, and a hub costs no more than the walks that enter it.
    """
    total = 0
    for seed in seeds:
        total += paths[0, seed]
    walks = np.full((total, depth + 1), -1, np.int32)
    # For the first walk of each group that shares a prefix, the size of the group.
    sizes = np.zeros(total, np.int64)
    shares = np.empty(total, np.int64)
    end = 0
    for index in range(len(seeds)):
        begin, end = end, end + paths[0, seeds[index]]
        walks[begin:end, 0] = seeds[index]
        sizes[begin] = end - begin
        for column in range(1, depth + 1, 2):
            is_exit = column == depth
            bounds = exit_offsets if is_exit else offsets
            following = begin
            while following < end:
                row, size = following, sizes[following]
                following += size
                node = walks[row, column - 1]
                if node < 0 or bounds[node] == bounds[node + 1]:
                    continue
                first, degree = bounds[node], bounds[node + 1] - bounds[node]
                stream = combine(streams[index], np.uint64((row - begin) * depth + column))
                if degree < size:
                    room = paths[column // 2 + 1]
                    _share_out(size, room, objects[first : first + degree], stream, shares)
                for part in range(min(degree, size)):
                    edge, share = first + part, shares[part]
                    if degree >= size:
                        # One edge from each of `size` equal stretches, so none comes twice.
                        low, high = part * degree // size, (part + 1) * degree // size
                        edge = first + low + below(combine(stream, np.uint64(part)), high - low)
                        share = 1
                    sizes[row] = share
                    for _ in range(share):
                        walks[row, column] = exits[edge] if is_exit else predicates[edge]
                        if not is_exit:
                            walks[row, column + 1] = objects[edge]
                        row += 1
    return walks


@kernel
def _share_out(size: int, room: Int32, targets: Int32, stream: np.uint64, shares: Int64) -> None:
    """Give each target as even a share of `size` walks as its room allows."""
    shares[: len(targets)] = 0
    unfilled, turn = len(targets), below(stream, len(targets))
    while size:
        portion, unfilled = max(1, size // unfilled), 0
        for step in range(len(targets)):
            at = (turn + step) % len(targets)
            given = min(portion, size, room[targets[at]] - shares[at])
            shares[at] += given
            size -= given
            unfilled += shares[at] < room[targets[at]]


@kernel
def relabel(
    nodes: Int64, offsets: Int64, predicates: Int32, objects: Int32, names: Hashes, labels: Hashes
) -> Hashes:
    """One Weisfeiler-Lehman round for some nodes, from every node's label in the round before.

    A sum of the pairs' hashes stands for their sorted list: both ignore the order of the edges.
    """
    relabelled = np.empty(len(nodes), np.uint64)
    for index, node in enumerate(nodes):
        pairs = np.uint64(0)
        for edge in range(offsets[node], offsets[node + 1]):
            pairs += combine(names[predicates[edge]], labels[objects[edge]])
        relabelled[index] = combine(labels[node], pairs)
    return relabelled


@kernel
def depth_first(offsets: Int64, children: Int64) -> Int32:
    """Each node's place in a depth-first tour of a forest.

    List 0 holds the roots, and list n + 1 the children of node n. A cycle is entered anywhere.
    """
    size = len(children)
    places, stack, visited = np.full(size, -1, np.int32), np.empty(size, np.int64), 0
    for start in children:  # The roots come first.
        stack[0], height = start, 1
        while height:
            height -= 1
            node = stack[height]
            if places[node] < 0:
                places[node] = visited
                visited += 1
                for at in range(offsets[node + 2] - 1, offsets[node + 1] - 1, -1):
                    stack[height] = children[at]
                    height += 1
    return places
