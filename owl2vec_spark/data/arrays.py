"""Arrow columns and numpy arrays: lists of integers, matrices and digests."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Ints = NDArray[Any]  # of any width
Floats = NDArray[np.float32]


class Ragged(NamedTuple):
    """Lists of integers, end to end: list i is values[bounds[i]:bounds[i + 1]]."""

    bounds: NDArray[np.int64]
    values: Ints

    @classmethod
    def of(cls, lengths: Ints, values: Ints) -> "Ragged":
        return cls(offsets(lengths), values)

    @classmethod
    def from_arrow(cls, lists: pa.ChunkedArray | pa.Array) -> "Ragged":
        array = contiguous(lists)
        return cls.of(np.array(array.value_lengths()), np.array(array.flatten()))

    @classmethod
    def singletons(cls, values: Ints) -> "Ragged":
        return cls(np.arange(len(values) + 1), values)

    @classmethod
    def grouped(cls, keys: Ints, size: int) -> "Ragged":
        """For each key below `size`, the positions that hold it."""
        return cls.of(np.bincount(keys, minlength=size), np.argsort(keys, kind="stable"))

    @classmethod
    def stack(cls, *parts: "Ragged") -> "Ragged":
        lengths = np.concatenate([part.lengths for part in parts])
        return cls.of(lengths, np.concatenate([part.values for part in parts]))

    @classmethod
    def joined(cls, *parts: "Ragged") -> "Ragged":
        """The first lists of all parts as one list, then their second, and so on."""
        rows = np.arange(len(parts) * parts[0].size).reshape(len(parts), -1).T.ravel()
        bounds, values = cls.stack(*parts).take(rows)
        return cls(bounds[:: len(parts)], values)

    @property
    def size(self) -> int:
        return len(self.bounds) - 1

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.bounds)

    @property
    def owners(self) -> NDArray[np.int64]:
        """The list that each value is in."""
        return np.repeat(np.arange(self.size), self.lengths)

    @property
    def places(self) -> NDArray[np.int64]:
        """Each value's position in its list."""
        return np.arange(len(self.values)) - np.repeat(self.bounds[:-1], self.lengths)

    def maxima(self, values: NDArray[Any]) -> NDArray[Any]:
        """From a number for each value, the largest of each list, or 0 for an empty one."""
        maxima, is_filled = np.zeros(self.size, values.dtype), self.lengths > 0
        maxima[is_filled] = np.maximum.reduceat(values, self.bounds[:-1][is_filled])
        return maxima

    def to_arrow(self) -> pa.Array:
        return pa.ListArray.from_arrays(self.bounds.astype(np.int32), self.values.astype(np.int32))

    def row(self, index: int | np.integer[Any]) -> Ints:
        return self.values[self.bounds[index] : self.bounds[index + 1]]

    def take(self, rows: Ints) -> "Ragged":
        lengths = self.bounds[rows + 1] - self.bounds[rows]
        bounds = offsets(lengths)
        shifts = np.repeat(self.bounds[rows] - bounds[:-1], lengths)
        return Ragged(bounds, self.values[shifts + np.arange(bounds[-1])])

    def where(self, wanted: NDArray[np.bool_]) -> "Ragged":
        """The same lists, with only some of the values."""
        return Ragged(offsets(wanted)[self.bounds], self.values[wanted])

    def expand(self, table: "Ragged") -> "Ragged":
        """The same lists, with each value replaced by that list of `table`."""
        pieces = table.take(self.values)
        return Ragged(pieces.bounds[self.bounds], pieces.values)


def offsets(lengths: NDArray[Any]) -> NDArray[np.int64]:
    """Where each of some consecutive runs starts, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def contiguous(column: pa.ChunkedArray | pa.Array) -> pa.Array:
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column


def with_columns(table: pa.Table, **columns: Any) -> pa.Table:
    """The table with these columns added, or put in place of those of their names."""
    return pa.table(dict(zip(table.column_names, table.columns, strict=True)) | columns)


def matrix_chunks(column: pa.ChunkedArray | pa.Array) -> Iterator[tuple[slice, Floats]]:
    """A column of equally long vectors as read-only matrices, each with the rows that it holds."""
    start = 0
    for chunk in filter(len, column.chunks if isinstance(column, pa.ChunkedArray) else [column]):
        rows = slice(start, start := start + len(chunk))
        yield rows, np.asarray(chunk.flatten(), np.float32).reshape(len(chunk), -1)


def to_matrix(column: pa.ChunkedArray | pa.Array, copy: bool = True) -> Floats:
    """A column of equally long vectors as a matrix. Without `copy` it may be read-only."""
    chunks = [chunk for _, chunk in matrix_chunks(column)] or [np.empty((0, 0), np.float32)]
    return np.concatenate(chunks) if copy or len(chunks) > 1 else chunks[0]


def row_lengths(matrix: Floats) -> Floats:
    """Of each row, and never quite 0, so that one can divide by it."""
    return np.maximum(np.sqrt(np.einsum("ij,ij->i", matrix, matrix)), np.float32(1e-30))


def unit_rows(matrix: Floats) -> Floats:
    """Rows scaled to length 1, so that a product is a cosine. A zero row stays zero."""
    return matrix / row_lengths(matrix)[:, None]


def row_products(matrix: Floats, left: Ints, right: Ints) -> Floats:
    """The dot products of some pairs of a matrix's rows, in blocks that fit the cache."""
    products = np.empty(len(left), np.float32)
    for start in range(0, len(left), 2048):
        some = slice(start, start + 2048)
        products[some] = np.einsum("ij,ij->i", matrix[left[some]], matrix[right[some]])
    return products


def from_matrix(matrix: Floats) -> pa.ChunkedArray:
    """A matrix as a column of vectors, in chunks that 32-bit offsets can address."""
    width = matrix.shape[1]
    step = 2**26 // max(width, 1)
    chunks = (matrix[start : start + step] for start in range(0, len(matrix), step))
    return pa.chunked_array(
        [
            pa.ListArray.from_arrays(np.arange(len(rows) + 1, dtype=np.int32) * width, rows.ravel())
            for rows in chunks
        ],
        pa.list_(pa.float32()),
    )


def utf8(strings: pa.ChunkedArray | pa.Array) -> Ragged:
    """Each string's bytes, without a copy."""
    array = contiguous(strings.cast(pa.large_string()))
    _, ends, data = array.buffers()
    bounds = np.frombuffer(ends or bytes(8), np.int64)[array.offset : array.offset + len(array) + 1]
    return Ragged(bounds - bounds[0], np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]])


def hash_rows(table: pa.Table) -> NDArray[np.uint64]:
    """A hash of each row of strings and integers. A null is as an empty string, or -1."""
    from owl2vec_spark.kernels.streams import hash_runs, hash_strings

    columns = [
        np.asarray(column.cast(pa.int64()).fill_null(-1)).view(np.uint64)
        if pa.types.is_integer(column.type)
        else hash_strings(*utf8(column.fill_null("")))
        for column in table.columns
    ]
    bounds = np.arange(len(table) + 1) * len(columns)
    return hash_runs(bounds, np.stack(columns, axis=1).ravel())


def digest(tables: Iterable[pa.Table]) -> str:
    """A hash of tables' rows, whatever their chunks and buffers look like."""
    state = hashlib.sha256()

    def add(array: pa.Array) -> None:
        state.update(len(array).to_bytes(8, "little"))
        state.update(np.flatnonzero(np.array(array.is_null())).tobytes())
        if pa.types.is_list(array.type):
            add(array.value_lengths())
            add(array.flatten())
        elif pa.types.is_string(array.type) or pa.types.is_large_string(array.type):
            for part in utf8(array):
                state.update(part.data)
        else:
            state.update(np.array(array).tobytes())

    for table in tables:
        for column in table.columns:
            add(contiguous(column))
    return state.hexdigest()
