"""Nearest neighbours by dot product: exact while that is quick, and by an index beyond."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from owl2vec_spark.data.arrays import Floats, Ints
from owl2vec_spark.errors import InputError
from owl2vec_spark.spark.session import cores

# An index takes as long to build as this many queries take without one.
EXACT_QUERIES = 150_000
_CELLS_AT_ONCE, _STRIPES = 2**23, 32
_MOST_THREADS = 8  # Each holds a block of products.


class Neighbours(NamedTuple):
    """Two arrays of (queries, neighbours), the nearest first."""

    rows: Ints
    scores: Floats


def check_top(top: int) -> None:
    if top < 1:
        raise InputError(f"top must be at least 1, not {top}.")


def nearest(queries: Floats, points: Floats, count: int) -> Neighbours:
    """For each query, the `count` points with the largest product, or all if there are fewer."""
    count = min(count, len(points))
    if not count or not len(queries):
        shape = len(queries), count
        return Neighbours(np.empty(shape, np.int64), np.empty(shape, np.float32))
    if min(len(queries), len(points)) > EXACT_QUERIES:
        return _indexed(queries, points, count)
    step = max(32, _CELLS_AT_ONCE // len(points))
    if len(queries) <= 3:  # BLAS would copy the points before it multiplied two matrices.
        return largest(np.stack([points @ query for query in queries]), count)
    if len(queries) <= step:
        return largest(queries @ points.T, count)
    from threadpoolctl import threadpool_limits

    def block(start: int) -> Neighbours:
        return largest(queries[start : start + step] @ points.T, count)

    with threadpool_limits(1, "blas"), ThreadPoolExecutor(min(cores(), _MOST_THREADS)) as pool:
        blocks = list(pool.map(block, range(0, len(queries), step)))
    return Neighbours(*map(np.concatenate, zip(*blocks, strict=True)))


def among(points: Floats, count: int) -> Neighbours:
    """Each point's nearest others."""
    rows, scores = nearest(points, points, count + 1)
    is_other = rows != np.arange(len(points))[:, None]
    kept = np.argsort(~is_other, axis=1, kind="stable")[:, :-1]
    return Neighbours(np.take_along_axis(rows, kept, 1), np.take_along_axis(scores, kept, 1))


def largest(scores: Floats, count: int) -> Neighbours:
    """The columns of each row's `count` largest scores. Among those, ties go by column."""
    size, width = scores.shape
    columns = np.broadcast_to(np.arange(width), scores.shape)
    if (groups := width // _STRIPES) > 4 * count:
        # The best lie in the groups with the best maxima, and a maximum is far quicker to find.
        maxima = scores[:, : groups * _STRIPES].reshape(size, _STRIPES, groups).max(axis=1)
        best = np.argpartition(maxima, -count, axis=1)[:, -count:]
        members = (best[:, :, None] + groups * np.arange(_STRIPES)).reshape(size, -1)
        columns = np.hstack([members, columns[:, groups * _STRIPES :]])
        scores = np.take_along_axis(scores, columns, 1)
    best = np.argpartition(scores, -count, axis=1)[:, -count:]
    columns, scores = np.take_along_axis(columns, best, 1), np.take_along_axis(scores, best, 1)
    order = np.lexsort((columns, -scores))
    return Neighbours(np.take_along_axis(columns, order, 1), np.take_along_axis(scores, order, 1))


def _indexed(queries: Floats, points: Floats, count: int) -> Neighbours:
    from usearch.index import Index

    index = Index(ndim=points.shape[1], metric="ip", dtype="f32", expansion_add=64)
    # Built on several threads it never repeats, and some points cannot be reached.
    index.add(np.arange(len(points)), points, threads=1)
    found: Any = index.search(queries, count, threads=cores())
    # Where the index finds too few, the first stands in for the rest.
    is_found = np.arange(count) < found.counts[:, None]
    rows = np.where(is_found, found.keys, found.keys[:, :1]).astype(np.int64)
    return Neighbours(rows, np.where(is_found, 1 - found.distances, -1).astype(np.float32))
