"""The two halves of a step of contrastive training that are not matrix products.

A text is a weighted sum of words, and a word is one of features. Both come as the three arrays of
a CSR matrix. A word that occurs in many texts of a batch is summed, and moved, only once.
A vector's size is a multiple of lanes.WIDTH.
"""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from owl2vec_spark.kernels import kernel
from owl2vec_spark.kernels.lanes import LINE, WIDTH, fma, load, prefetch, splat, store

Floats = NDArray[np.float32]
Ints = NDArray[np.int32]
Csr = tuple[Ints, Ints, Floats]
Entries = tuple[Ints, Ints, Floats]  # of some rows of one: each one's row, column and weight
Passed = tuple[Floats, Floats, Entries, Entries, int]

_AHEAD = 8


_fast = partial(kernel, fastmath=True)
# Counting references takes a locked instruction, which waits for every row that is on its way.
_inlined = partial(_fast, forceinline=True, _nrt=False)


@_inlined
def _add(target: Floats, to: int, weight: float, source: Floats, row: int) -> None:
    size, factor = target.shape[1], splat(np.float32(weight))
    for at in range(0, size, WIDTH):
        place = to * size + at
        store(target, place, fma(factor, load(source, row * size + at), load(target, place)))


@_inlined
def _fetch(table: Floats, row: int) -> None:
    for at in range(0, table.shape[1], LINE):
        prefetch(table, row * table.shape[1] + at)


@_inlined
def _dot(left: Floats, right: Floats, row: int) -> float:
    total = np.float32(0)
    for at in range(left.shape[1]):
        total += left[row, at] * right[row, at]
    return total  # type: ignore[return-value]


@kernel
def _entries(rows: Ints, matrix: Csr) -> Entries:
    bounds, columns, weights = matrix
    size = 0
    for row in rows:
        size += bounds[row + 1] - bounds[row]
    found = np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size, np.float32)
    (owners, targets, shares), size = found, 0
    for place, row in enumerate(rows):
        for at in range(bounds[row], bounds[row + 1]):
            owners[size], targets[size], shares[size] = place, columns[at], weights[at]
            size += 1
    return found


@kernel
def _renumber(columns: Ints, slots: Ints) -> Ints:
    """The distinct columns. Each column is replaced by its place among them."""
    distinct, count = np.empty(len(columns), np.int32), 0
    for at, column in enumerate(columns):
        # A slot that was left by an earlier batch fails this test.
        if slots[column] >= count or distinct[slots[column]] != column:
            slots[column], distinct[count] = count, column
            count += 1
        columns[at] = slots[column]
    return distinct[:count]


@_fast
def _sums(entries: Entries, table: Floats, size: int) -> Floats:
    owners, rows, weights = entries
    sums = np.zeros((size, table.shape[1]), np.float32)
    for at in range(len(rows)):
        _fetch(table, rows[min(at + _AHEAD, len(rows) - 1)])
        _add(sums, owners[at], weights[at], table, rows[at])
    return sums


@_fast
def forward(batch: Ints, texts: Csr, words: Csr, table: Floats, slots: Ints) -> Passed:
    """Some texts' unit vectors (batch, size), one over their lengths, and what was summed."""
    of_texts = _entries(batch, texts)
    used = _renumber(of_texts[1], slots)
    of_words = _entries(used, words)
    vectors = _sums(of_texts, _sums(of_words, table, len(used)), len(batch))
    scales = np.empty(len(batch), np.float32)
    for row in range(len(batch)):
        scales[row] = scale = 1 / np.sqrt(_dot(vectors, vectors, row) + np.float32(1e-12))
        for at in range(table.shape[1]):
            vectors[row, at] *= np.float32(scale)
    return vectors, scales, of_texts, of_words, len(used)


@_fast
def backward(
    table: Floats, passed: Passed, gradients: Floats, squares: Floats, rate: float
) -> None:
    """Move `table` against the gradients of what `forward` has `passed`, a word at a time, by
    row-wise Adagrad."""
    vectors, scales, (texts, words, weights), (owners, rows, shares), used = passed
    for row in range(len(vectors)):
        _add(gradients, row, -_dot(gradients, vectors, row), vectors, row)
    by_word = np.zeros((used, table.shape[1]), np.float32)
    for at in range(len(texts)):
        _add(by_word, words[at], weights[at] * scales[texts[at]], gradients, texts[at])
    means = np.empty(used, np.float32)
    for word in range(used):
        means[word] = _dot(by_word, by_word, word) / np.float32(table.shape[1])
    steps = np.empty(len(rows), np.float32)
    for at, row in enumerate(rows):
        squares[row] += shares[at] * shares[at] * means[owners[at]]
        steps[at] = np.float32(-rate) * shares[at] / np.sqrt(squares[row] + np.float32(1e-12))
    # Backwards, since the rows that were read last are the likeliest to be in the cache still.
    for at in range(len(rows) - 1, -1, -1):
        _fetch(table, rows[max(at - _AHEAD, 0)])
        _add(table, rows[at], steps[at], by_word, owners[at])
