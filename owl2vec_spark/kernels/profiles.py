"""Best matches between sets of terms. A set is a row of a CSR matrix, given as its three arrays."""

import numpy as np
from numpy.typing import NDArray

from owl2vec_spark.kernels import kernel

Floats = NDArray[np.float32]
Ints = NDArray[np.int32]
Lists = tuple[Ints, Ints]
Csr = tuple[Ints, Ints, Floats]


@kernel
def shared_content(above: Lists, below: Lists, content: Floats, width: int) -> Floats:
    """(terms, width): the most `content` of any node above a term that has the column below it."""
    shared = np.zeros((len(above[0]) - 1, width), np.float32)
    for term in range(len(shared)):
        for node in above[1][above[0][term] : above[0][term + 1]]:
            for column in below[1][below[0][node] : below[0][node + 1]]:
                shared[term, column] = max(shared[term, column], content[node])
    return shared


@kernel
def association(holders: Lists, held: Lists, counts: Floats) -> Floats:
    """(terms, columns): normalised pointwise mutual information over items, where above 0.

    `holders` are each term's items, `held` each item's columns, and `counts` each column's items.
    """
    items = len(held[0]) - 1
    logs = np.log(np.maximum(np.arange(items + 1), 1) / items).astype(np.float32)
    column_logs = np.log(counts / items).astype(np.float32)
    result = np.zeros((len(holders[0]) - 1, len(counts)), np.float32)
    for term in range(len(result)):
        own, row = holders[1][holders[0][term] : holders[0][term + 1]], result[term]
        for item in own:
            for column in held[1][held[0][item] : held[0][item + 1]]:
                row[column] += 1
        for column in range(len(row)):
            if row[column]:
                both = logs[int(row[column])]
                row[column] = max(
                    0, (logs[len(own)] + column_logs[column] - both) / min(both, -1e-6)
                )
    return result


def _best_matches(sets: Csr, likeness: Floats) -> Floats:
    """(sets, columns): each column's greatest likeness to a member, which is a row."""
    best = np.zeros((len(sets[0]) - 1, likeness.shape[1]), np.float32)
    for row in range(len(best)):
        for member in sets[1][sets[0][row] : sets[0][row + 1]]:
            for column in range(likeness.shape[1]):
                best[row, column] = max(best[row, column], likeness[member, column])
    return best


best_matches = kernel(_best_matches, fastmath=True)


@kernel
def match_pairs(
    pairs: Ints, left: Csr, right: Csr, likeness: Floats, shown: int
) -> tuple[Floats, Ints]:
    """For (pairs, 2) sets, the weighted sums of the best matches: (pairs, 2), left's and right's.

    Also the members that add most to the first: (pairs, shown, 2), padded with -1.
    """
    sums = np.zeros((len(pairs), 2), np.float32)
    members = np.full((len(pairs), shown, 2), -1, np.int32)
    for pair in range(len(pairs)):
        ours = slice(left[0][pairs[pair, 0]], left[0][pairs[pair, 0] + 1])
        theirs = slice(right[0][pairs[pair, 1]], right[0][pairs[pair, 1] + 1])
        rows, columns = left[1][ours], right[1][theirs]
        best, partners = np.zeros(len(rows), np.float32), np.zeros(len(rows), np.int32)
        back = np.zeros(len(columns), np.float32)
        for i, row in enumerate(rows):
            for j, column in enumerate(columns):
                back[j] = max(back[j], likeness[row, column])
                if likeness[row, column] > best[i]:
                    best[i], partners[i] = likeness[row, column], column
        best *= left[2][ours]
        sums[pair, 0], sums[pair, 1] = best.sum(), (back * right[2][theirs]).sum()
        for place in range(min(shown, int((best > 0).sum()))):
            at = best.argmax()
            members[pair, place, 0], members[pair, place, 1], best[at] = rows[at], partners[at], 0
    return sums, members
