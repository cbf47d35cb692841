"""Merging the changes that several shards made to one row of weights.

They are added up where they are unrelated, and averaged where they agree. A plain sum overshoots
on frequent tokens, which every shard moves the same way, and a plain mean leaves the others
undertrained.
"""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from owl2vec_spark.kernels import kernel

Floats = NDArray[np.float32]
vectorised = partial(kernel, fastmath={"reassoc", "contract"})


@vectorised
def add_changes(total: Floats, squares: Floats, rows: NDArray[np.int32], changes: Floats) -> None:
    """Add (rows, size) `changes` to those rows of `total`, and their squares to `squares`."""
    for at, row in enumerate(rows):
        square = np.float32(0)
        for column in range(total.shape[1]):
            total[row, column] += changes[at, column]
            square += changes[at, column] ** 2
        squares[row] += square


@vectorised
def apply_changes(matrix: Floats, total: Floats, squares: Floats) -> None:
    for row in range(len(matrix)):
        square = np.float32(1e-30)
        for column in range(total.shape[1]):
            square += total[row, column] ** 2
        scale = min(np.float32(1), squares[row] / square)
        for column in range(total.shape[1]):
            matrix[row, column] += scale * total[row, column]
