"""Dropping the matches that would put a class under two disjoint ones."""

from collections import defaultdict

import numpy as np
import pyarrow as pa

from owl2vec_spark.data import hierarchy
from owl2vec_spark.data.arrays import Ints


def coherent(links: pa.Table, matches: Ints) -> np.ndarray:
    """Which of some (2, matches) can be taken as equivalences, in their order.

    A clash that an ontology has by itself counts against no match.
    """
    merged = _Merged(links)
    return np.array([merged.join(left, right) for left, right in matches.T.tolist()], bool)


class _Merged:
    """Two hierarchies, and for each class, the classes above it that are disjoint with any."""

    def __init__(self, links: pa.Table) -> None:
        self._sets: dict[int, set[int]] = defaultdict(set)
        for member, number in hierarchy.disjoint_sets(links).tolist():
            self._sets[member].add(number)
        self._below: dict[int, list[int]] = defaultdict(list)
        self._above: dict[int, set[int]] = defaultdict(set)
        if self._sets:
            for child, parent in hierarchy.pairs(links, *hierarchy.SUBSUMING).tolist():
                self._below[parent].append(child)
        for member in self._sets:
            self._spread(member, member, [], is_checked=False)

    def join(self, left: int, right: int) -> bool:
        self._below[left].append(right)
        self._below[right].append(left)
        added: list[tuple[int, int]] = []
        wanted = [(left, it) for it in self._above[right]] + [
            (right, it) for it in self._above[left]
        ]
        if all(self._spread(node, member, added) for node, member in wanted):
            return True
        for node, member in added:
            self._above[node].remove(member)
        self._below[left].pop()
        self._below[right].pop()
        return False

    def _spread(
        self, start: int, member: int, added: list[tuple[int, int]], is_checked: bool = True
    ) -> bool:
        """Put a class and all below it under a member, unless that makes a clash."""
        waiting, sets = [start], self._sets[member]
        while waiting:
            if member in (above := self._above[node := waiting.pop()]):
                continue
            if is_checked and any(not sets.isdisjoint(self._sets[it]) for it in above):
                return False
            above.add(member)
            added.append((node, member))
            waiting += self._below[node]
        return True
