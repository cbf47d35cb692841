"""The two halves of a step of contrastive training that are not matrix products.

A text is a weighted sum of words, and a word is one of features. Both come as the three arrays of
a CSR matrix. A word that occurs in many texts of a batch is summed, and moved, only once.
A vector's size is a multiple of lanes.WIDTH.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from owl2vec_spark.kernels import kernel
from owl2vec_spark.kernels.lanes import LINE, WIDTH, fma, load, prefetch, splat, store

Floats = NDArray[np.float32]
Ints = NDArray[np.int32]
Csr = tuple[Ints, Ints, Floats]


def _fast(function: Any) -> Any:
    return kernel(function, fastmath=True)


def _inlined(function: Any) -> Any:
    return kernel(function, fastmath=True, forceinline=True)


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
def _number(rows: Ints, matrix: Csr, slots: Ints) -> Ints:
    """The distinct columns in some rows. Each one's place among them is left in `slots`."""
    bounds, columns, _ = matrix
    most = 0
    for row in rows:
        most += bounds[row + 1] - bounds[row]
    distinct, count = np.empty(most, np.int32), 0
    for row in rows:
        for column in columns[bounds[row] : bounds[row + 1]]:
            # A slot that was left by an earlier batch fails this test.
            if slots[column] >= count or distinct[slots[column]] != column:
                slots[column], distinct[count] = count, column
                count += 1
    return distinct[:count]


@_fast
def forward(
    batch: Ints, texts: Csr, words: Csr, table: Floats, slots: Ints
) -> tuple[Floats, Floats, Ints]:
    """Some texts' unit vectors (batch, size), one over their lengths, and their distinct words."""
    used = _number(batch, texts, slots)
    sums = np.zeros((len(used), table.shape[1]), np.float32)
    for slot, word in enumerate(used):
        later = used[min(slot + 2, len(used) - 1)]
        for at in range(words[0][later], words[0][later + 1]):
            _fetch(table, words[1][at])
        for at in range(words[0][word], words[0][word + 1]):
            _add(sums, slot, words[2][at], table, words[1][at])
    vectors = np.zeros((len(batch), table.shape[1]), np.float32)
    scales = np.empty(len(batch), np.float32)
    for row, text in enumerate(batch):
        for at in range(texts[0][text], texts[0][text + 1]):
            _add(vectors, row, texts[2][at], sums, slots[texts[1][at]])
        scales[row] = 1 / np.sqrt(_dot(vectors, vectors, row) + np.float32(1e-12))
        for at in range(table.shape[1]):
            vectors[row, at] *= scales[row]
    return vectors, scales, used


@_fast
def backward(
    batch: Ints,
    texts: Csr,
    words: Csr,
    table: Floats,
    slots: Ints,
    passed: tuple[Floats, Floats, Ints],
    gradients: Floats,
    squares: Floats,
    rate: float,
) -> None:
    """Move `table` against the gradients of what `forward` has `passed`, a word at a time, by
    row-wise Adagrad."""
    (vectors, scales, used), size = passed, table.shape[1]
    by_word = np.zeros((len(used), size), np.float32)
    for row, text in enumerate(batch):
        _add(gradients, row, -_dot(gradients, vectors, row), vectors, row)
        for at in range(texts[0][text], texts[0][text + 1]):
            _add(by_word, slots[texts[1][at]], texts[2][at] * scales[row], gradients, row)
    for slot, word in enumerate(used):
        later = used[min(slot + 2, len(used) - 1)]
        for at in range(words[0][later], words[0][later + 1]):
            _fetch(table, words[1][at])
        square = _dot(by_word, by_word, slot) / np.float32(size)
        for at in range(words[0][word], words[0][word + 1]):
            feature, weight = words[1][at], words[2][at]
            squares[feature] += weight * weight * square
            step = np.float32(-rate) * weight / np.sqrt(squares[feature] + np.float32(1e-12))
            _add(table, feature, step, by_word, slot)
