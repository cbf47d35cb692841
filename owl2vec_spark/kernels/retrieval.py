"""The ranker's loops. Each head has a row of `columns` and `values`, and a row of `tails`.

A value of 0 is padding. No loop visits every node.
"""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from owl2vec_spark.kernels import kernel
from owl2vec_spark.kernels.lanes import LINE, prefetch_to_read

Floats = NDArray[np.float32]
Int32 = NDArray[np.int32]
Int64 = NDArray[np.int64]
Csr = tuple[Int32, Int32, Floats]  # indptr, indices, data
Lists = tuple[NDArray[Any], ...]  # bounds, values
_LAST = 2**31 - 1
# An unsigned index spares numba its test for a negative one.
_at = np.uint32


@kernel
def best_products(
    columns: Int32, values: Floats, right: Csr, width: int, count: int
) -> tuple[Int32, Floats]:
    """The `count` largest positive entries of each row's product with a matrix, in falling order.

    Of equal entries, the lower column wins.
    """
    bounds, targets, weights = right
    best_columns = np.zeros((len(columns), count), np.int32)
    best = np.zeros((len(columns), count), np.int32)
    line, keys = np.zeros(width, np.float32), np.empty(count, np.int64)
    # The bits of positive floats sort as integers do, and a key holds those and the column.
    bits = line.view(np.int32)
    for row in range(len(columns)):
        for slot in range(columns.shape[1]):
            factor = values[row, slot]
            if factor != 0:
                for at in range(bounds[columns[row, slot]], bounds[columns[row, slot] + 1]):
                    line[_at(targets[_at(at)])] += factor * weights[_at(at)]
        size, least = 0, 1
        for slot in range(columns.shape[1]):
            if values[row, slot] == 0:
                continue
            for at in range(bounds[columns[row, slot]], bounds[columns[row, slot] + 1]):
                target = _at(targets[_at(at)])
                if bits[target] >= least:
                    size = _insert(keys, size, np.int64(bits[target]) << 32 | _LAST - target)
                    least = keys[-1] >> 32 if size == count else 1
                bits[target] = 0
        for slot in range(size):
            best[row, slot] = keys[slot] >> 32
            best_columns[row, slot] = _LAST - (keys[slot] & _LAST)
    return best_columns, best.view(np.float32)


@partial(kernel, forceinline=True)
def _insert(falling: Int64, size: int, key: np.int64) -> int:
    slot = min(size, len(falling) - 1)
    if size < len(falling) or key > falling[slot]:
        while slot and falling[np.uint64(slot - 1)] < key:
            falling[np.uint64(slot)] = falling[np.uint64(slot - 1)]
            slot -= 1
        falling[slot] = key
    return min(size + 1, len(falling))


@kernel
def products_at(
    columns: Int32, values: Floats, right: Csr, width: int, tails: Int32, greatest: bool
) -> Floats:
    """Each row's product with a matrix, at its tails: the sum of the terms, or the `greatest`."""
    bounds, targets, weights = right
    found, line = np.empty(tails.shape, np.float32), np.zeros(width, np.float32)
    for row in range(len(columns)):
        # Only these are read, so the rest of the line may hold anything.
        for tail in tails[row]:
            line[_at(tail)] = 0
        for slot in range(columns.shape[1]):
            factor = values[row, slot]
            if factor != 0:
                for at in range(bounds[columns[row, slot]], bounds[columns[row, slot] + 1]):
                    target, term = _at(targets[_at(at)]), factor * weights[_at(at)]
                    line[target] = max(line[target], term) if greatest else line[target] + term
        for slot in range(tails.shape[1]):
            found[row, slot] = line[_at(tails[row, slot])]
    return found


@kernel
def sparse_dots(columns: Int32, values: Floats, rows: Csr, width: int, tails: Int32) -> Floats:
    """Each row's dot product with its tails' rows of a matrix."""
    bounds, targets, weights = rows
    found, line = np.empty(tails.shape, np.float32), np.zeros(width, np.float32)
    for row in range(len(columns)):
        for slot in range(columns.shape[1]):
            line[columns[row, slot]] += values[row, slot]
        for slot in range(tails.shape[1]):
            # The rows lie far apart, and most of the time would go in waiting for them.
            prefetch_to_read(bounds, tails[min(row + 1, len(tails) - 1), slot])
            later = _at(tails[row, min(slot + 6, tails.shape[1] - 1)])
            for at in range(bounds[later], bounds[later + _at(1)], LINE):
                prefetch_to_read(targets, at)
                prefetch_to_read(weights, at)
            tail, total = _at(tails[row, slot]), np.float32(0)
            for at in range(bounds[tail], bounds[tail + _at(1)]):
                total += weights[_at(at)] * line[_at(targets[_at(at)])]
            found[row, slot] = total
        for column in columns[row]:
            line[column] = 0
    return found


@partial(kernel, fastmath={"reassoc", "contract"})
def dense_dots(heads: Floats, vectors: Floats, tails: Int32) -> Floats:
    """Each head's dot product with its tails' vectors."""
    found = np.empty(tails.shape, np.float32)
    for row in range(len(tails)):
        for slot in range(tails.shape[1]):
            later = np.int64(tails[row, min(slot + 4, tails.shape[1] - 1)])
            for at in range(0, heads.shape[1], LINE):
                prefetch_to_read(vectors, later * heads.shape[1] + at)
            tail, total = _at(tails[row, slot]), np.float32(0)
            for at in range(heads.shape[1]):
                total += heads[row, at] * vectors[tail, at]
            found[row, slot] = total
    return found


@kernel
def phrase_matches(texts: Lists, labels: Lists, width: int, tails: Int32) -> Floats:
    """The longest run of each tail's label in its head's text. Words are below `width`.

    (4, heads, tails): its share of the label, the words before and after it in the text, and the
    words after it in the label. All are -1 where there is none.
    """
    found = np.full((4, *tails.shape), -1, np.float32)
    # Where each word first stands in the text, and where each place's word stands next.
    first, following = np.full(width, -1, np.int32), np.empty(len(texts[1]), np.int32)
    for row in range(len(tails)):
        begin, end = texts[0][row], texts[0][row + 1]
        for at in range(end - 1, begin - 1, -1):
            following[at], first[texts[1][at]] = first[texts[1][at]], at
        for slot in range(tails.shape[1]):
            low, high, longest = labels[0][tails[row, slot]], labels[0][tails[row, slot] + 1], 0
            for own in range(low, high):
                at = first[_at(labels[1][_at(own)])]
                while at >= 0 and high - own > longest:
                    run, limit = 1, min(end - at, high - own)
                    while run < limit and texts[1][_at(at + run)] == labels[1][_at(own + run)]:
                        run += 1
                    if run > longest:
                        longest = run
                        found[0, row, slot], found[1, row, slot] = run / (high - low), at - begin
                        found[2, row, slot], found[3, row, slot] = end - at - run, high - own - run
                    at = following[_at(at)]
        first[texts[1][begin:end]] = -1
    return found


@kernel
def other_words(
    own: Lists, profiles: tuple[NDArray[Any], ...], labels: Lists, width: int, tails: Int32
) -> Floats:
    """(2, heads, tails): the least and the mean value, in a head's profile, of the words of a
    tail's label that are not its `own`. Both are 2 where there is no such word."""
    found, line = np.full((2, *tails.shape), 2, np.float32), np.zeros(width, np.float32)
    for row in range(len(tails)):
        words = own[1][own[0][row] : own[0][row + 1]]
        for slot in range(profiles[0].shape[1]):
            line[profiles[0][row, slot]] += profiles[1][row, slot]
        line[words] = -1
        for slot in range(tails.shape[1]):
            count, least, total = 0, np.float32(2), np.float32(0)
            for at in range(labels[0][tails[row, slot]], labels[0][tails[row, slot] + 1]):
                value = line[_at(labels[1][_at(at)])]
                is_other = value >= 0
                count, total = count + is_other, total + max(value, np.float32(0))
                least = min(least, value if is_other else np.float32(2))
            if count:
                found[0, row, slot], found[1, row, slot] = least, total / count
        line[words] = line[profiles[0][row]] = 0
    return found


@kernel
def slots_of(keys: NDArray[np.uint64], table: NDArray[np.uint64], add: bool) -> Int32:
    """Where random keys are in a hash table, or -1. Its size is a power of 2, and 0 is free."""
    found, mask = np.empty(len(keys), np.int32), np.uint64(len(table) - 1)
    for at, given in enumerate(keys):
        key = given | np.uint64(1 << 63)
        slot = key & mask
        while table[slot] and table[slot] != key:
            slot = slot + np.uint64(1) & mask
        if add:
            table[slot] = key
        found[at] = np.int32(slot) if table[slot] else -1
    return found
