"""A random forest's tree: Gini splits on a few random features, until each leaf is pure.

scikit-learn grows the same kind of tree, and spends nearly all its time sorting floats at each
node. Here each feature is ranked once, so that a node's sort is a radix sort, and a histogram
shows which features cannot hold the best cut and need no sort.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from owl2vec_spark.kernels import kernel
from owl2vec_spark.kernels.lanes import prefetch_to_read
from owl2vec_spark.kernels.streams import GOLDEN, below, mix

Keys = NDArray[np.uint64]
Ranks = NDArray[np.unsignedinteger]

# A key is an example's rank in its high half, then its positive weight, then its whole weight.
_RANK, _POSITIVE, _WEIGHT = np.uint64(32), np.uint64(16), np.uint64(0xFFFF)
_DIGIT, _DIGITS = np.uint64(8), np.uint64(0xFF)
_FEW = np.uint64(6)
_FEWEST_FOR_RADIX = 2**6
_MOST_BUCKETS = 256


@kernel
def grow(
    ranks: Ranks,
    levels: int,
    labels: NDArray[np.int64],
    weights: NDArray[np.int64],
    draws: int,
    state: np.uint64,
) -> NDArray[np.int64]:
    """`ranks` is (examples, features). They are below `levels`, which is at most 2**26, and equal
    values share one. Weights are below 2**16.

    Returns a row for each node: the feature (-1 in a leaf), the highest rank that goes left, the
    lowest that goes right, the left child (the right one follows it), the positive weight and
    the whole weight.
    """
    members = np.flatnonzero(weights).astype(np.uint32)
    loads = ((labels * weights) << 16 | weights)[members].astype(np.uint64)
    places = np.empty(_DIGITS + np.uint64(1), np.uint32)
    keys, spare = np.empty(len(members), np.uint64), np.empty(len(members), np.uint64)
    nodes, features = np.full((2 * len(members), 6), -1), np.arange(ranks.shape[1])
    pending, size = [(0, 0, len(members))], 1
    while pending:
        node, start, end = pending.pop()
        own, load = members[start:end], loads[start:end]
        positive = whole = 0
        for key in load:
            positive, whole = (
                positive + int(np.int64(key >> _POSITIVE)),
                whole + int(np.int64(key & _WEIGHT)),
            )
        nodes[node, 4], nodes[node, 5] = positive, whole
        if positive in (0, whole):
            continue
        best, drawn = -1.0, 0
        # While every feature drawn is constant here, the search goes on.
        while best < 0 and drawn < len(features):
            first, drawn = drawn, max(draws, drawn + 1)
            for slot in range(first, drawn):
                state += GOLDEN
                pick = slot + below(mix(state), len(features) - slot)
                features[slot], features[pick] = features[pick], features[slot]
            limits = _limits(ranks, levels, own, load, features[first:drawn], positive, whole)
            while limits.max() > best:
                slot = int(limits.argmax())
                limits[slot], feature = -1, features[first + slot]
                for at in range(np.uint64(len(own))):
                    keys[at] = np.uint64(ranks[own[at], np.uint64(feature)]) << _RANK | load[at]
                ordered = _by_rank(keys[: len(own)], spare[: len(own)], places)
                purity, low, high = _best_cut(ordered, positive, whole)
                if purity > best:
                    best, nodes[node, :4] = purity, (feature, low, high, size)
        if best >= 0:
            goes_left = ranks[:, nodes[node, 0]][own] <= nodes[node, 1]
            own[:] = np.concatenate((own[goes_left], own[~goes_left]))
            load[:] = np.concatenate((load[goes_left], load[~goes_left]))
            middle = start + goes_left.sum()
            pending.extend([(size + 1, middle, end), (size, start, middle)])
            size += 2
    return nodes[:size]


@kernel
def _limits(
    ranks: Ranks,
    levels: int,
    members: NDArray[np.uint32],
    loads: Keys,
    features: NDArray[np.int64],
    positive: int,
    whole: int,
) -> NDArray[np.float64]:
    """For each feature, a purity that none of its cuts exceeds.

    Purity is convex in the weights on the left. So a cut within a bucket of ranks does no better
    than one that takes all or none of the bucket's positives, and all or none of its negatives.
    """
    shift = np.uint64(0)
    while np.uint64(levels) >> shift >= min(1 + len(members) // 4, _MOST_BUCKETS):
        shift += np.uint64(1)
    sums = np.zeros((len(features), np.int64(np.uint64(levels) >> shift) + 1), np.uint64)
    for at in range(len(members)):
        member, later = members[at], members[min(at + 6, len(members) - 1)]
        both = loads[at] >> _POSITIVE << _RANK | loads[at] & _WEIGHT
        for slot in range(np.uint64(len(features))):
            feature = np.uint64(features[slot])
            prefetch_to_read(ranks, later * ranks.shape[1] + np.int64(feature))
            sums[slot, np.uint64(ranks[member, feature]) >> shift] += both
    limits = np.zeros(len(features))
    for slot in range(len(features)):
        most, left_positive, left = 0.0, np.int64(0), np.int64(0)
        for bucket in range(sums.shape[1]):
            own, weight = (
                np.int64(sums[slot, bucket] >> _RANK),
                np.int64(np.uint32(sums[slot, bucket])),
            )
            most = max(most, _purity(left_positive + own, left + own, positive, whole))
            most = max(most, _purity(left_positive, left + weight - own, positive, whole))
            left_positive, left = left_positive + own, left + weight
            most = max(most, _purity(left_positive, left, positive, whole))
        limits[slot] = most
    return limits


@kernel
def _purity(left_positive: Any, left: Any, positive: int, whole: int) -> float:
    """Gini's impurity falls as this rises."""
    own, other = float(left_positive), float(positive - left_positive)
    left, right = float(max(left, 1)), float(max(whole - left, 1))
    return (own * own * right + other * other * left) / (left * right)


@kernel
def _by_rank(keys: Keys, spare: Keys, places: NDArray[np.uint32]) -> Keys:
    """Sorted, in one of the two arrays."""
    if len(keys) < _FEWEST_FOR_RADIX:
        # Counting has no branch to mispredict. The low bits tell equal ranks apart.
        for at in range(np.uint64(len(keys))):
            places[at] = keys[at] >> _RANK << _FEW | at
        for key_at in range(np.uint64(len(keys))):
            key, place = places[key_at], np.uint32(0)
            for at in range(np.uint64(len(keys))):
                place = np.uint32(place + np.uint32(places[at] < key))
            spare[place] = keys[key_at]
        return spare
    bits, shift = np.uint64(0), _RANK
    for at in range(len(keys)):
        bits |= keys[at]
    while shift < 2 * _RANK and bits >> shift:
        places[:] = 0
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
    """The best purity, or -1 for no cut, and the ranks on each side."""
    best, best_at, left_positive, left = -1.0, 0, np.int64(0), np.int64(0)
    before = keys[0]
    for at in range(1, len(keys)):
        left_positive += np.int64(before >> _POSITIVE & _WEIGHT)
        left += np.int64(before & _WEIGHT)
        purity, key = _purity(left_positive, left, positive, whole), keys[np.uint64(at)]
        if (purity > best) & (before >> _RANK != key >> _RANK):
            best, best_at = purity, at
        before = key
    return best, np.int64(keys[best_at - 1] >> _RANK), np.int64(keys[best_at] >> _RANK)
