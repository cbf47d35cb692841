"""Rows of a few weighted nodes or words for each head, and their products with sparse matrices."""

from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from owl2vec_spark.data.arrays import Floats, Ints, Ragged
from owl2vec_spark.kernels import retrieval

Sparse: TypeAlias = sparse.csr_matrix


class Rows(NamedTuple):
    """Two arrays of (heads, entries). An entry whose value is 0 is padding."""

    columns: Ints
    values: Floats

    @classmethod
    def of(cls, matrix: Sparse, rows: Ints, count: int) -> "Rows":
        """The largest entries of some rows of a matrix."""
        ones = np.ones((len(rows), 1), np.float32)
        return cls(rows.astype(np.int32)[:, None].copy(), ones).times(matrix, count)

    @classmethod
    def beside(cls, *parts: "Rows") -> "Rows":
        return cls(*(np.hstack(side) for side in zip(*parts, strict=True)))

    def times(self, matrix: Sparse, count: int) -> "Rows":
        """The largest entries of the product, in falling order."""
        return Rows(*retrieval.best_products(*self, *_operand(matrix), count))

    def at(self, matrix: Sparse, tails: Ints, greatest: bool = False) -> Floats:
        """The product at each head's `tails`: the sum of its terms, or the `greatest` of them."""
        return retrieval.products_at(*self, *_operand(matrix), tails, greatest)

    def dots(self, matrix: Sparse, tails: Ints) -> Floats:
        """The dot products with the rows of each head's `tails`."""
        return retrieval.sparse_dots(*self, *_operand(matrix), tails)

    def first(self, count: int) -> "Rows":
        return Rows(*(side[:, :count].copy() for side in self))

    def scaled(self, factors: np.ndarray) -> "Rows":
        return Rows(self.columns, np.multiply(self.values, factors, dtype=np.float32))

    def without(self, nodes: Ints) -> "Rows":
        return self.scaled(self.columns != nodes[:, None])

    def marks(self) -> "Rows":
        return Rows(self.columns, (self.values > 0).astype(np.float32))

    def shares(self, power: int = 1) -> "Rows":
        """Values raised to a power, and scaled to a sum of 1."""
        values = self.values**power
        return Rows(self.columns, values / (values.sum(axis=1, keepdims=True) + np.float32(1e-20)))


def _operand(matrix: Sparse) -> tuple[retrieval.Csr, int]:
    if not matrix.shape[0]:  # Padding points at row 0.
        matrix = Sparse((1, matrix.shape[1]), dtype=np.float32)
    return (matrix.indptr, matrix.indices, matrix.data), max(1, matrix.shape[1])


def transposed(matrix: Sparse) -> Sparse:
    return matrix.T.tocsr()


def binary(matrix: Sparse) -> Sparse:
    return (matrix > 0).astype(np.float32)


def scaled_rows(matrix: Sparse, factors: np.ndarray) -> Sparse:
    data = matrix.data * np.repeat(factors.astype(np.float32), np.diff(matrix.indptr))
    scaled = Sparse((data, matrix.indices.copy(), matrix.indptr.copy()), matrix.shape)
    scaled.eliminate_zeros()
    return scaled


def trimmed(matrix: Sparse, count: int) -> Sparse:
    """The largest entries of each row. This is what keeps a hub or a common word cheap."""
    matrix = Sparse(matrix, dtype=np.float32, copy=True)
    for row in np.flatnonzero(np.diff(matrix.indptr) > count):
        values = matrix.data[matrix.indptr[row] : matrix.indptr[row + 1]]
        values[np.argpartition(-values, count)[count:]] = 0
    matrix.eliminate_zeros()
    return matrix


class Keys:
    """Numbers the distinct ones among some random 64-bit keys, from 1. Another key gets 0."""

    def __init__(self, keys: np.ndarray) -> None:
        for _ in range(2):  # The second table is sized for the distinct keys.
            self._table = np.zeros(1 << (3 * len(keys) // 2 + 1).bit_length(), np.uint64)
            retrieval.slots_of(keys, self._table, True)
            keys = self._table[self._table > 0]
        # A key that is not found has the slot -1.
        self._numbers = np.append(np.cumsum(self._table > 0), 0).astype(np.int32)
        self.size = int(self._numbers[-2]) + 1

    def __getitem__(self, keys: np.ndarray) -> Ints:
        return self._numbers[retrieval.slots_of(keys.ravel(), self._table, False)].reshape(
            keys.shape
        )


def padded(lists: Ragged, values: np.ndarray) -> Rows:
    """Lists of columns, with a value for each entry."""
    shape = lists.size, int(lists.lengths.max(initial=1))
    rows, places = (
        Rows(np.zeros(shape, np.int32), np.zeros(shape, np.float32)),
        (lists.owners, lists.places),
    )
    rows.columns[places], rows.values[places] = lists.values, values
    return rows
