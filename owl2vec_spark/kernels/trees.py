"""A random forest's tree: Gini splits on a few random features, until each leaf is pure.

scikit-learn grows the same kind of tree, and spends nearly all its time sorting floats at each
node. Here each feature is ranked once, so that a node's sort is a radix sort.
"""

import numpy as np
from numpy.typing import NDArray

from owl2vec_spark.kernels import kernel
from owl2vec_spark.kernels.streams import GOLDEN, below, mix

Keys = NDArray[np.uint64]

# A key is an example's rank in its high half, then its positive weight, then its whole weight.
_RANK, _POSITIVE, _WEIGHT = np.uint64(32), np.uint64(16), np.uint64(0xFFFF)
_DIGIT, _DIGITS = np.uint64(8), np.uint64(0xFF)
_FEWEST_FOR_RADIX = 40


@kernel
def grow(
    ranks: NDArray[np.uint32],
    labels: NDArray[np.int64],
    weights: NDArray[np.int64],
    draws: int,
    state: np.uint64,
) -> NDArray[np.int64]:
    """`ranks` is (features, examples), and equal values share a rank. Weights are below 2**16.

    Returns a row for each node: the feature (-1 in a leaf), the highest rank that goes left, the
    lowest that goes right, the left child (the right one follows it), the positive weight and
    the whole weight.
    """
    members = np.flatnonzero(weights).astype(np.uint32)
    loads = ((labels * weights) << 16 | weights).astype(np.uint64)
    keys, spare = np.empty(len(members), np.uint64), np.empty(len(members), np.uint64)
    nodes, features = np.full((2 * len(members), 6), -1), np.arange(len(ranks))
    pending, size = [(0, 0, len(members))], 1
    while pending:
        node, start, end = pending.pop()
        own = members[start:end]
        positive, whole = (labels[own] * weights[own]).sum(), weights[own].sum()
        nodes[node, 4], nodes[node, 5] = positive, whole
        if positive in (0, whole):
            continue
        best = -1.0
        for drawn in range(len(features)):
            # While every feature drawn is constant here, the search goes on.
            if drawn >= draws and best >= 0:
                break
            state += GOLDEN
            pick = drawn + below(mix(state), len(features) - drawn)
            features[drawn], features[pick] = features[pick], features[drawn]
            column = ranks[features[drawn]]
            for at in range(len(own)):
                keys[at] = np.uint64(column[own[at]]) << _RANK | loads[own[at]]
            ordered = _by_rank(keys[: len(own)], spare[: len(own)])
            purity, low, high = _best_cut(ordered, positive, int(whole))
            if purity > best:
                best, nodes[node, :4] = purity, (features[drawn], low, high, size)
        if best >= 0:
            goes_left = ranks[nodes[node, 0]][own] <= nodes[node, 1]
            own[:] = np.concatenate((own[goes_left], own[~goes_left]))
            middle = start + goes_left.sum()
            pending.extend([(size + 1, middle, end), (size, start, middle)])
            size += 2
    return nodes[:size]


@kernel
def _by_rank(keys: Keys, spare: Keys) -> Keys:
    """Sorted, in one of the two arrays."""
    if len(keys) < _FEWEST_FOR_RADIX:
        for key_at in range(len(keys)):
            # Counting has no branch to mispredict. Equal keys keep their order.
            key, place = keys[key_at], 0
            for at in range(len(keys)):
                place += (keys[at] < key) | ((keys[at] == key) & (at < key_at))
            spare[place] = key
        return spare
    bits, shift = np.uint64(0), _RANK
    for at in range(len(keys)):
        bits |= keys[at]
    while shift < 2 * _RANK and bits >> shift:
        places = np.zeros(_DIGITS + np.uint64(1), np.uint32)
        for key in keys:
            places[key >> shift & _DIGITS] += 1
        total = np.uint32(0)
        for digit in range(len(places)):
            places[digit], total = total, np.uint32(total + places[digit])
        for key in keys:
            spare[places[key >> shift & _DIGITS]] = key
            places[key >> shift & _DIGITS] += 1
        keys, spare, shift = spare, keys, shift + _DIGIT
    return keys


@kernel
def _best_cut(keys: Keys, positive: int, whole: int) -> tuple[float, np.int64, np.int64]:
    """The purity (Gini's impurity falls as it rises; -1 for no cut), and the ranks on each side."""
    best, best_at, left_positive, left = -1.0, 0, np.int64(0), np.int64(0)
    for at in range(1, len(keys)):
        left_positive += np.int64(keys[at - 1] >> _POSITIVE & _WEIGHT)
        left += np.int64(keys[at - 1] & _WEIGHT)
        own, other = float(left_positive), float(positive - left_positive)
        purity = (own * own * (whole - left) + other * other * left) / (left * (whole - left))
        if (purity > best) & (keys[at - 1] >> _RANK != keys[at] >> _RANK):
            best, best_at = purity, at
    return best, np.int64(keys[best_at - 1] >> _RANK), np.int64(keys[best_at] >> _RANK)
