"""Finding a head's likely candidates, and comparing two texts word by word."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from owl2vec_spark.kernels import kernel

Floats = NDArray[np.float32]
Int32 = NDArray[np.int32]
Int64 = NDArray[np.int64]
Csr = tuple[Int32, Int32, Floats]  # indptr, indices, data
_LANES, _LAST = 512, 2**31 - 1


@kernel
def dense_product(left: Csr, right: Csr, product: Floats) -> Floats:
    """Fill `product` with that of two sparse matrices, where most of it is not zero."""
    for row in range(len(product)):
        line = product[row]
        line[:] = 0
        for at in range(left[0][row], left[0][row + 1]):
            start, end = right[0][left[1][at]], right[0][left[1][at] + 1]
            columns, values, factor = right[1][start:end], right[2][start:end], left[2][at]
            for entry in range(len(columns)):
                line[np.uint32(columns[entry])] += factor * values[entry]
    return product


@kernel
def largest(
    bounds: Int64, columns: Int32 | None, values: Floats, allowed: NDArray[np.bool_], count: int
) -> tuple[Int32, Floats]:
    """Each row's largest positive values in allowed columns: (rows, count), padded with zeros.

    Without `columns` the rows are dense. Of equal values, the first wins.
    """
    best_columns = np.zeros((len(bounds) - 1, count), np.int32)
    best = np.zeros((len(bounds) - 1, count), np.int32)
    # The bits of positive floats sort as integers do, and a key holds those and the place.
    keys, bits, every_lane = np.empty(count, np.int64), values.view(np.int32), np.arange(_LANES)
    for row in range(len(best)):
        start, line = bounds[row], bits[bounds[row] : bounds[row + 1]]
        lanes, least = every_lane, 1
        if columns is None and len(line) > 4 * _LANES:
            lanes, least = _leading_lanes(line, allowed, keys)
        keys[:] = 0
        for stripe in range(0, len(line), _LANES):
            for lane in lanes:
                at = stripe + lane
                if at >= len(line):
                    break
                if line[at] >= least and allowed[at if columns is None else columns[start + at]]:
                    _insert(keys, np.int64(line[at]) << 32 | _LAST - at)
        for slot in range(count):
            if keys[slot]:
                place = _LAST - (keys[slot] & _LAST)
                best[row, slot] = line[place]
                best_columns[row, slot] = place if columns is None else columns[start + place]
    return best_columns, best.view(np.float32)


@kernel
def _leading_lanes(line: Int32, allowed: NDArray[np.bool_], keys: Int64) -> tuple[Int64, int]:
    """Lane i is every `_LANES`-th value from i. The k-th best of the lanes' maxima, which SIMD
    finds, is no greater than the k-th best value, and most lanes never reach it."""
    maxima = np.zeros(_LANES, np.int32)
    for stripe in range(0, len(line), _LANES):
        part, wanted = line[stripe : stripe + _LANES], allowed[stripe : stripe + _LANES]
        for lane in range(len(part)):
            maxima[lane] = max(maxima[lane], np.int32(part[lane] * wanted[lane]))
    keys[:] = 0
    for maximum in maxima:
        _insert(keys, np.int64(maximum))
    least = max(keys[-1], 1)
    return np.flatnonzero(maxima >= least), least


@partial(kernel, inline="always")
def _insert(falling: Int64, key: np.int64) -> None:
    slot = len(falling) - 1
    if key > falling[slot]:
        while slot and falling[np.uint64(slot - 1)] < key:
            falling[np.uint64(slot)] = falling[np.uint64(slot - 1)]
            slot -= 1
        falling[slot] = key


@kernel
def difference_counts(
    heads: NDArray[np.uint64],
    hashes: NDArray[np.uint64],
    present: NDArray[np.uint8],
    keys: NDArray[np.uint64],
    counts: Floats,
) -> Floats:
    """(heads, hashes): the count of each `head - hash` among the sorted `keys`.

    `present` has 2**23 bits, set for the top bits of each key, and spares most of the searches.
    """
    found = np.zeros((len(heads), len(hashes)), np.float32)
    for row in range(len(heads)):
        for column in range(len(hashes)):
            key = heads[row] - hashes[column]
            if present[key >> np.uint64(44)] >> (key >> np.uint64(41) & np.uint64(7)) & 1:
                at = np.searchsorted(keys, key)
                if at < len(keys) and keys[at] == key:
                    found[row, column] = counts[at]
    return found


@kernel
def phrase_matches(
    text_bounds: Int64,
    texts: Int32,
    label_bounds: Int64,
    labels: Int32,
    heads: Int64,
    tails: Int64,
) -> Floats:
    """The longest run of each tail's label in its head's text.

    (4, pairs): its share of the label, the words before and after it in the text, and the words
    after it in the label. All are -1 where there is none.
    """
    found = np.full((4, len(heads)), -1, np.float32)
    for pair in range(len(heads)):
        text = texts[text_bounds[heads[pair]] : text_bounds[heads[pair] + 1]]
        label = labels[label_bounds[tails[pair]] : label_bounds[tails[pair] + 1]]
        longest = 0
        for start in range(len(text)):
            for begin in range(len(label) - longest):
                run = 0
                limit = min(len(text) - start, len(label) - begin)
                while run < limit and text[start + run] == label[begin + run]:
                    run += 1
                if run > longest:
                    longest = run
                    found[0, pair], found[1, pair] = run / len(label), start
                    found[2, pair], found[3, pair] = (
                        len(text) - start - run,
                        len(label) - begin - run,
                    )
    return found


@kernel
def other_words(labels: Csr, profiles: Floats, rows: Int64, heads: Int64, tails: Int64) -> Floats:
    """The words of each tail's label that its head's lacks. `labels` has sorted indices.

    (4, pairs): their number, their greatest weight, and their least and mean value in the
    head's row of `profiles`.
    """
    bounds, words, weights = labels
    found = np.zeros((4, len(heads)), np.float32)
    for pair in range(len(heads)):
        own, end = bounds[heads[pair]], bounds[heads[pair] + 1]
        count, least, total = 0, np.float32(2), np.float32(0)
        for at in range(bounds[tails[pair]], bounds[tails[pair] + 1]):
            while own < end and words[own] < words[at]:
                own += 1
            if own == end or words[own] != words[at]:
                value = profiles[rows[pair], words[at]]
                count, least, total = count + 1, min(least, value), total + value
                found[1, pair] = max(found[1, pair], weights[at])
        found[0, pair], found[2, pair], found[3, pair] = count, least, total / count if count else 2
    return found


@kernel
def greatest(values: Floats, bounds: Int32, members: Int32, rows: Int64, groups: Int64) -> Floats:
    """For each pair, the greatest of its row's values among its group's members, or 0."""
    found = np.zeros(len(rows), np.float32)
    for pair in range(len(rows)):
        line, best = values[rows[pair]], np.float32(0)
        for member in members[bounds[groups[pair]] : bounds[groups[pair] + 1]]:
            best = max(best, line[np.uint32(member)])
        found[pair] = best
    return found
