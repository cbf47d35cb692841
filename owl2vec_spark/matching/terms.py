"""The terms of one or two ontologies in one space, and the pairs of them that may mean the same."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data.arrays import Ints, Ragged, contiguous, row_products
from owl2vec_spark.data.graph import OntologyGraph
from owl2vec_spark.data.spelling import are_opposites
from owl2vec_spark.encoder.entities import encode_entities
from owl2vec_spark.encoder.examples import encoder_of
from owl2vec_spark.matching.wording import Wording
from owl2vec_spark.model.neighbours import nearest

# `text` is the likeness of the best two names, which are `left_name` and `right_name`. `whole` is
# the cosine of the two terms with all their texts. `is_anchor` says that they share a name.
PAIRS = pa.schema(
    dict.fromkeys(("left", "right", "left_name", "right_name"), pa.int64())
    | {"text": pa.float32(), "whole": pa.float32(), "is_anchor": pa.bool_()}
)
_NEAREST, _MOST_NAMES, _MOST_SHARING = 6, 12, 8
# The weights of an exact synonym, another, and an abbreviation, beside 1 for a label.
_EXACT, _LOOSE, _ABBREVIATION = 0.98, 0.95, 0.8
_PAIRS_AT_ONCE = 20_000


class Terms:
    """`sides` has each node's ontology, and `kinds` its kind, or -1 if it is not to be matched."""

    def __init__(self, graph: OntologyGraph, sides: Ints, kinds: Ints, seed: int) -> None:
        self.graph, self.sides, self.kinds = graph, sides, kinds
        encoder = encoder_of(graph, seed)
        self.vectors, names, _ = encode_entities(encoder, graph.nodes, graph.annotations)
        owners = np.asarray(names["node"])
        is_label = np.zeros(len(names), bool)
        is_label[np.unique(owners, return_index=True)[1]] = True
        # Where there is no label, a number in the IRI is an id, and names nothing.
        is_id = is_label & ~np.asarray(graph.nodes["labelled"])[owners]
        is_id &= np.asarray(pc.match_substring_regex(names["text"], r"\d{3}|^\D{0,2}\d+$"))
        kept = np.flatnonzero(~is_id & (kinds[owners] >= 0))
        self._owners, self.texts = owners[kept], contiguous(names["text"].take(kept))
        is_short = np.asarray(pc.match_substring_regex(names["text"], r"^\p{Lu}[\p{Lu}\d-]{0,6}$"))
        cases = [is_label, is_short, np.asarray(names["exact"])]
        self._weights = np.select(cases, [1, _ABBREVIATION, _EXACT], _LOOSE)[kept]
        self.wording = Wording(encoder, self.texts, self._owners, sides[self._owners])
        self._all_names = Ragged.grouped(self._owners, len(sides))
        self._names = self._all_names.where(self._all_names.places < _MOST_NAMES)

    def pairs(self, left: int, right: int, share: int = 0, shares: int = 1) -> pa.Table:
        """PAIRS between two sides, or within one: a share of those that are near or share a name.

        A pair may come twice, once as an anchor.
        """
        named = self._names.lengths > 0
        found = [np.empty((2, 0), np.int64)]
        for kind in np.unique(self.kinds[named]):
            ends = [
                np.flatnonzero(named & (self.kinds == kind) & (self.sides == it))
                for it in (left, right)
            ]
            for turn in (1, -1)[: 1 + (left != right)]:
                asking, offered = ends[::turn]
                asking = asking[share::shares]
                rows = nearest(self.vectors[asking], self.vectors[offered], _NEAREST).rows
                found.append(
                    np.stack([asking.repeat(rows.shape[1]), offered[rows.ravel()]])[::turn]
                )
        near = np.sort(np.hstack(found), axis=0)
        near = np.stack(np.divmod(np.unique(near[0] << 32 | near[1]), 2**32))
        near = near[:, near[0] != near[1]]
        best = [self._best_names(*near[:, some]) for some in _blocks(near.shape[1])]
        names = np.hstack([*best, self._shared_names(left, right)[:, share::shares]])
        blocks = (self._scored(names[:, some], left == right) for some in _blocks(names.shape[1]))
        return pa.concat_tables([PAIRS.empty_table(), *blocks])

    def _best_names(self, left: Ints, right: Ints) -> Ints:
        ours = self._names.take(left)
        theirs = self._names.take(right[ours.owners])
        names = np.stack([ours.values[theirs.owners], theirs.values])
        cosines = row_products(self.wording.vectors, *names) * self._weights[names].prod(axis=0)
        by_pair = Ragged(theirs.bounds[ours.bounds], cosines)
        best = np.flatnonzero(cosines == by_pair.maxima(cosines)[by_pair.owners])
        return names[:, best[np.diff(by_pair.owners[best], prepend=-1) > 0]]

    def _shared_names(self, left: int, right: int) -> Ints:
        """A name that very many terms have tells nothing."""
        sides, found = self.sides[self._owners], []
        for keys in (self.wording.letters, self.wording.bags):
            distinct, groups = np.unique(keys, return_inverse=True)
            members = Ragged.grouped(groups, len(distinct))
            members = members.where(sides[members.values] == right)
            ours = np.flatnonzero((sides == left) & (members.lengths <= _MOST_SHARING)[groups])
            theirs = members.take(groups[ours])
            found.append(np.stack([ours[theirs.owners], theirs.values]))
        names = np.hstack(found)
        first, second = self._owners[names]
        fit = (first < second) & (self.kinds[first] == self.kinds[second])
        return names[:, fit & (self.wording.are_same(*names) > 0)]

    def _scored(self, names: Ints, within_one: bool) -> pa.Table:
        left, right = names
        weights, ends = self._weights[left] * self._weights[right], self._owners[names]
        text, left_over = self.wording.likeness(left, right, within_one)
        scores = np.array([text * weights, row_products(self.vectors, *ends) * left_over], "f4")
        is_anchor = self.wording.are_same(left, right) > 0
        return pa.table([*ends, left, right, *scores, is_anchor], schema=PAIRS)

    def are_opposites(self, pairs: pa.Table) -> np.ndarray:
        """Whether each pair's names are such as hyper- and hypo-. This is slow, so ask late."""
        return np.array([are_opposites(a.lower(), b.lower()) for a, b in self._named(pairs)], bool)

    def _named(self, pairs: pa.Table) -> Iterator[tuple[str, str]]:
        names = (self.texts.take(pairs[end]).to_pylist() for end in ("left_name", "right_name"))
        return zip(*names, strict=True)

    def in_words(self, pairs: pa.Table) -> list[str]:
        """The evidence of each pair's names."""
        return [
            f"same name: {left}" if is_anchor else f"like names: {left} ~ {right}"
            for (left, right), is_anchor in zip(
                self._named(pairs), np.asarray(pairs["is_anchor"]), strict=True
            )
        ]


def best_of_each(pairs: pa.Table) -> pa.Table:
    """One row for each pair of terms, whatever order they came in."""
    order = [("left", "ascending"), ("right", "ascending"), ("text", "descending")]
    pairs = pairs.sort_by([*order, ("left_name", "ascending"), ("right_name", "ascending")])
    keys = np.asarray(pairs["left"]) << 32 | np.asarray(pairs["right"])
    return pairs.filter(np.diff(keys, prepend=-1) > 0)


def _blocks(size: int) -> Iterator[slice]:
    return (slice(start, start + _PAIRS_AT_ONCE) for start in range(0, size, _PAIRS_AT_ONCE))
