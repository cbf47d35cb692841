"""Scores of every head against every candidate, without ever making the pairs."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from owl2vec_spark.kernels import kernel
from owl2vec_spark.kernels.lanes import prefetch, prefetch_to_read

Floats = NDArray[np.float32]
Int32 = NDArray[np.int32]

# A leaf's share of positives is counted in these parts, which every number up to 16 divides.
# Sums of whole numbers tie exactly where the shares do, in any order.
WHOLE_VOTE = 720_720


@kernel
def add_tree(
    features: Int32,
    thresholds: Floats,
    children: Int32,
    votes: Int32,
    heads: Floats,
    candidates: Floats,
    subtract: bool,
    counts: NDArray[np.uint8],
    scores: Int32,
) -> None:
    """Add a decision tree's votes. `counts` gains 1 for a whole vote, and `scores` any other.

    Both are (heads, candidates). `heads` and `candidates` have a row for each dimension.
    On concatenated vectors a node tests the head or the candidate, so it splits one of two sets,
    and a leaf votes for a rectangle. With `subtract` there is one head, and every node splits
    the candidates. A leaf's feature is negative.
    """
    size = len(heads)
    # A set is a stretch of one of these arrays. Its two parts are written after it, in the same
    # order, and depth-first order frees them again.
    rows = np.empty(2 * heads.shape[1] + 2, np.uint32)
    columns = np.empty(4 * candidates.shape[1] + 2, np.uint32)
    rows[: heads.shape[1]] = np.arange(heads.shape[1])
    columns[: candidates.shape[1]] = np.arange(candidates.shape[1])
    spare = np.empty(max(heads.shape[1], candidates.shape[1]) + 1, np.uint32)
    pending: list[tuple[Any, ...]] = [
        (0, 0, heads.shape[1], heads.shape[1], 0, candidates.shape[1], candidates.shape[1])
    ]
    # The rectangles of whole votes: each one's rows and then its columns, and where those end.
    sides, ends = np.empty(64 * candidates.shape[1], np.uint32), [0]
    while pending:
        node, top, bottom, rows_end, left, right, columns_end = pending.pop()
        feature = features[node]
        if feature < 0:
            if votes[node] == WHOLE_VOTE:
                sides = _with_room(sides, ends[-1] + bottom - top + right - left)
                ends.append(_copy(rows[top:bottom], sides, ends[-1]))
                ends.append(_copy(columns[left:right], sides, ends[-1]))
            elif votes[node]:
                _add(scores, rows[top:bottom], columns[left:right], votes[node])
            continue
        if feature < size and not subtract:
            rows = _with_room(rows, rows_end + bottom - top + 1)
            low = _split(
                rows[top:bottom], heads[feature], None, thresholds[node], rows[rows_end:], spare
            )
            middle, end = rows_end + low, rows_end + bottom - top
            if end > middle:
                pending.append(
                    (np.int64(children[node, 1]), middle, end, end, left, right, columns_end)
                )
            if middle > rows_end:
                pending.append(
                    (np.int64(children[node, 0]), rows_end, middle, end, left, right, columns_end)
                )
            continue
        columns = _with_room(columns, columns_end + right - left + 1)
        members, parts = columns[left:right], columns[columns_end:]
        if subtract:
            low = _split(
                members, candidates[feature], heads[feature, 0], thresholds[node], parts, spare
            )
        else:
            low = _split(members, candidates[feature - size], None, thresholds[node], parts, spare)
        middle, end = columns_end + low, columns_end + right - left
        if end > middle:
            pending.append((np.int64(children[node, 1]), top, bottom, rows_end, middle, end, end))
        if middle > columns_end:
            pending.append(
                (np.int64(children[node, 0]), top, bottom, rows_end, columns_end, middle, end)
            )
    _count(counts, sides, np.array(ends))


@kernel
def _copy(members: NDArray[np.uint32], target: NDArray[np.uint32], start: int) -> int:
    for at in range(np.uint64(len(members))):
        target[np.uint64(start) + at] = members[at]
    return start + len(members)


@kernel
def _count(counts: NDArray[np.uint8], sides: NDArray[np.uint32], ends: NDArray[np.int64]) -> None:
    """Add 1 within each rectangle, a row at a time, since one row fits the fastest cache."""
    bounds = np.zeros(len(counts) + 2, np.int64)
    for side in range(0, len(ends) - 1, 2):
        for at in range(ends[side], ends[side + 1]):
            bounds[sides[at] + 2] += 1
    bounds = np.cumsum(bounds)
    spans = np.zeros((bounds[-1] + 2, 2), np.uint64)
    for side in range(0, len(ends) - 1, 2):
        for at in range(ends[side], ends[side + 1]):
            place = bounds[sides[at] + 1]
            spans[place, 0], spans[place, 1] = ends[side + 1], ends[side + 2]
            bounds[sides[at] + 1] += 1
    width = counts.shape[1]
    for row in range(len(counts)):
        line, fetched = counts[row], (row + 1) * width
        for span in range(bounds[row], bounds[row + 1]):
            prefetch_to_read(sides, np.int64(spans[span + 2, 0]))
            # The next row is fetched meanwhile, a little with each span.
            for _ in range(8):
                prefetch(counts, fetched)
                fetched += 64 * (fetched < (row + 2) * width)
            for at in range(spans[span, 0], spans[span, 1]):
                line[sides[at]] += 1


@kernel
def _with_room(stack: NDArray[np.uint32], size: int) -> NDArray[np.uint32]:
    return stack if size <= len(stack) else np.concatenate((stack, np.empty(size, np.uint32)))


@kernel
def _split(
    members: NDArray[np.uint32],
    values: Floats,
    minuend: np.float32 | None,
    threshold: np.float32,
    parts: NDArray[np.uint32],
    spare: NDArray[np.uint32],
) -> int:
    """Write the members at or below the threshold, then the rest, with no branch to mispredict."""
    # A pass of its own, so that many of these reads are on their way at once.
    for at in range(np.uint64(len(members))):
        value = values[members[at]] if minuend is None else minuend - values[members[at]]
        spare[at] = value <= threshold
    low = high = np.uint64(0)
    for at in range(np.uint64(len(members))):
        member, is_low = members[at], np.uint64(spare[at])
        parts[low] = spare[high] = member
        low += is_low
        high += np.uint64(1) - is_low
    for at in range(high):
        parts[low + at] = spare[at]
    return np.int64(low)  # type: ignore[return-value]


@kernel
def _add(scores: Int32, rows: NDArray[np.uint32], columns: NDArray[np.uint32], vote: int) -> None:
    for row in rows:
        line = scores[row]
        for column in columns:
            line[column] += vote


@partial(kernel, fastmath=True)
def rectified_sums(heads: Floats, candidates: Floats, weights: Floats) -> Floats:
    """weights · relu(head + candidate), for each pair of rows."""
    scores = np.empty((len(heads), len(candidates)), np.float32)
    for start in range(0, len(candidates), 256):
        for head in range(len(heads)):
            for candidate in range(start, min(start + 256, len(candidates))):
                total = np.float32(0)
                for unit in range(len(weights)):
                    value = heads[head, unit] + candidates[candidate, unit]
                    total += weights[unit] * max(value, np.float32(0))
                scores[head, candidate] = total
    return scores
