"""Each term's nearest neighbours, by the cosine that `similar` uses."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from owl2vec_spark.data.arrays import Floats, Ints, unit_rows
from owl2vec_spark.kernels.retrieval import largest
from owl2vec_spark.spark.session import cores

_ROWS_AT_ONCE = 256
_MOST_THREADS = 8  # Each holds a block of cosines.
# `largest` sees positive values only, and a cosine may be -1.
_SHIFT = 2


class Neighbours(NamedTuple):
    """Two arrays of (terms, neighbours), the nearest first."""

    rows: Ints
    cosines: Floats


def nearest(vectors: Floats, count: int) -> Neighbours:
    """Exact, so the time grows with the square of the number of vectors."""
    size = len(vectors)
    count = min(count, size - 1)
    if count == 0:
        return Neighbours(np.empty((size, 0), np.int32), np.empty((size, 0), np.float32))
    # One more column makes the product add the shift, which saves a pass over it.
    points = np.hstack([unit_rows(vectors), np.full((size, 1), _SHIFT**0.5, np.float32)])
    everything = np.ones(size, bool)

    def search(start: int) -> tuple[Ints, Floats]:
        block = points[start : start + _ROWS_AT_ONCE] @ points.T
        np.fill_diagonal(block[:, start:], 0)
        return largest(np.arange(len(block) + 1) * size, None, block.ravel(), everything, count)

    with threadpool_limits(1), ThreadPoolExecutor(min(cores(), _MOST_THREADS)) as pool:
        rows, shifted = zip(*pool.map(search, range(0, size, _ROWS_AT_ONCE)), strict=True)
    return Neighbours(np.concatenate(rows), np.clip(np.concatenate(shifted) - _SHIFT, -1, 1))
