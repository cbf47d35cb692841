"""The few operations on head-by-node matrices, sparse or dense, that the features are made of."""

from typing import TypeAlias

import numpy as np
from scipy import sparse

from owl2vec_spark.data.arrays import Floats, Ints, offsets
from owl2vec_spark.kernels.retrieval import Csr, dense_product, greatest, largest

Sparse: TypeAlias = sparse.csr_matrix
Matrix: TypeAlias = Sparse | Floats


def arrays(matrix: Sparse) -> Csr:
    return matrix.indptr, matrix.indices, matrix.data.astype(np.float32, copy=False)


def transposed(matrix: Sparse) -> Sparse:
    return matrix.T.tocsr()


def binary(matrix: Sparse) -> Sparse:
    return (matrix > 0).astype(np.float32)


def densely(left: Sparse, right: Sparse) -> Floats:
    # numpy asks for huge pages and numba does not, which would cost more than the arithmetic.
    product = np.empty((left.shape[0], right.shape[1]), np.float32)
    return dense_product(arrays(left), arrays(right), product)


def top(matrix: Matrix, count: int, allowed: np.ndarray | None = None) -> Sparse:
    """The largest values of each row, among some columns."""
    rows, width = matrix.shape
    allowed = np.ones(width, bool) if allowed is None else allowed
    if isinstance(matrix, np.ndarray):
        columns, values = largest(np.arange(rows + 1) * width, None, matrix.ravel(), allowed, count)
    else:
        bounds, indices, data = arrays(matrix)
        columns, values = largest(bounds.astype(np.int64), indices, data, allowed, count)
    kept = values > 0
    return Sparse((values[kept], columns[kept], offsets(kept.sum(axis=1))), matrix.shape)


def at(matrix: Matrix, rows: Ints, columns: Ints) -> Floats:
    if isinstance(matrix, np.ndarray):
        return matrix[rows, columns]
    if not matrix.nnz or not len(rows):
        return np.zeros(len(rows), np.float32)
    if matrix.nnz > 50 * matrix.shape[0]:
        # scipy scans a row for each look-up, unless it knows that the row is sorted.
        matrix.sum_duplicates()
    return np.asarray(matrix[rows, columns], np.float32).ravel()


def best_of(matrix: Floats, members: Sparse, rows: Ints, columns: Ints) -> Floats:
    """For each pair, the row's greatest value among the members of its column."""
    return greatest(matrix, members.indptr, members.indices, rows, columns)
