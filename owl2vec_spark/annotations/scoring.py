"""How alike two sets of terms are: the weighted mean of each term's best match in the other."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from owl2vec_spark.annotations.profiles import Profiles, Vocabulary, information_content
from owl2vec_spark.data.arrays import Floats, Ints, Ragged
from owl2vec_spark.kernels import profiles as kernels
from owl2vec_spark.model.neighbours import largest
from owl2vec_spark.text.weighting import normalised

MEASURES = ("joined", "cosine", "resnik")
# With this many items, association weighs half as much as each of the other two parts.
_FEW_ITEMS = 100
_CELLS_AT_ONCE, _SHOWN = 2**23, 3


def _arrays(matrix: sparse.csr_matrix) -> Any:
    return matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32), matrix.data


class Scorer:
    """Scores any sets against the `known` ones, from which information content comes."""

    def __init__(self, vocabulary: Vocabulary, known: Profiles, measure: str) -> None:
        self.vocabulary, self.known, self._measure = vocabulary, known, measure
        above = vocabulary.above(known.terms)
        held = (known.weights > 0) @ above
        self.content = information_content(held, above)
        self._below, self._holders = above.T.tocsr(), held.T.tocsr()
        self._held = held[:, known.terms]
        self._most = self.content[known.terms].max()
        self._vectors = vocabulary.directions(known.terms)
        self._weights = self.weighted(known)

    def weighted(self, profiles: Profiles) -> sparse.csr_matrix:
        """Rows of sum 1, in which a rarer term weighs more, except for Resnik."""
        rarities = np.sqrt(self.content[profiles.terms]) ** (self._measure != "resnik")
        return normalised(profiles.weights @ sparse.diags(rarities), 1).astype(np.float32)

    def likeness(self, terms: Ints) -> Floats:
        """(terms, known terms), from 0 to 1."""
        if self._measure != "resnik":
            cosines = (self.vocabulary.directions(terms) @ self._vectors.T).clip(0, 1)
            if self._measure == "cosine":
                return cosines
        lists = _arrays(self.vocabulary.above(terms))[:2], _arrays(self._below)[:2]
        total = kernels.shared_content(*lists, self.content / self._most, len(self._vectors))
        if self._measure == "resnik":
            return total
        lists = _arrays(self._holders[terms])[:2], _arrays(self._held)[:2]
        trust = len(self.known.items) / (len(self.known.items) + _FEW_ITEMS)
        total += cosines
        total += trust * kernels.association(*lists, self._held.getnnz(axis=0).astype(np.float32))
        total /= 2 + trust
        # The power 3/4 lets a loose match count for more.
        return np.sqrt(total * np.sqrt(total))

    def pairs(self, asking: Profiles, pairs: Ints, lean: float) -> pa.Table:
        """`score` and `evidence` for rows of (one of `asking`, a known item), in their order.

        `lean` is the share of a score that comes from the asking side's terms.
        """
        by_asker, tables, places = (
            Ragged.grouped(pairs[:, 0], len(asking.items)),
            [],
            [pairs[:0, 0]],
        )
        for sets, weights, terms in self._blocks(asking, np.flatnonzero(by_asker.lengths)):
            own = by_asker.take(sets)
            local = np.stack([own.owners, pairs[own.values, 1]], axis=1)
            tables.append(self._explained(local, weights, terms, self.likeness(terms), lean))
            places.append(own.values)
        return pa.concat_tables([_EXPLAINED.empty_table(), *tables]).take(
            np.argsort(np.concatenate(places))
        )

    def best(self, asking: Profiles, top: int, lean: float, but_itself: bool) -> Iterator[pa.Table]:
        """`query`, `item`, `rank`, `score` and `evidence` for each set's best known items."""
        items = self.known.items
        top = min(top, len(items) - but_itself)
        for sets, weights, terms in self._blocks(asking, np.arange(len(asking.items) * (top > 0))):
            likeness = self.likeness(terms)
            ours = kernels.best_matches(_arrays(self._weights), np.ascontiguousarray(likeness.T))
            theirs = kernels.best_matches(_arrays(weights), likeness)
            scores = lean * (weights @ ours.T) + (1 - lean) * (self._weights @ theirs.T).T
            if but_itself:
                scores[np.arange(len(sets)), pc.index_in(asking.items.take(sets), items)] = -1
            found = largest(scores, top).rows.ravel()
            local = np.stack([np.arange(len(sets)).repeat(top), found], axis=1)
            columns = {"query": asking.items.take(sets[local[:, 0]]), "item": items.take(found)}
            columns["rank"] = np.tile(np.arange(1, top + 1, dtype=np.int32), len(sets))
            explained = self._explained(local, weights, terms, likeness, lean)
            yield pa.table(columns | dict(zip(_EXPLAINED.names, explained.columns, strict=True)))

    def _blocks(
        self, asking: Profiles, sets: Ints
    ) -> Iterator[tuple[Ints, sparse.csr_matrix, Ints]]:
        """Some sets at a time, with their weights over just their own terms, and those terms."""
        weights, most = self.weighted(asking), max(1, _CELLS_AT_ONCE // max(self._weights.shape))
        while len(sets):
            block = weights[sets[:most]]
            firsts = np.sort(np.unique(block.indices, return_index=True)[1])
            distinct = np.searchsorted(firsts, block.indptr[1:])
            block = block[: max(1, np.searchsorted(distinct, most, "right"))]
            used = np.unique(block.indices)
            yield sets[: block.shape[0]], block[:, used], asking.terms[used]
            sets = sets[block.shape[0] :]

    def _explained(
        self, pairs: Ints, weights: sparse.csr_matrix, terms: Ints, likeness: Floats, lean: float
    ) -> pa.Table:
        sets = _arrays(weights), _arrays(self._weights)
        sums, members = kernels.match_pairs(pairs.astype(np.int32), *sets, likeness, _SHOWN)
        is_shown, labels = members[:, :, 0] >= 0, self.vocabulary.ids.graph.nodes["label"]
        ours, theirs = terms[members[is_shown][:, 0]], self.known.terms[members[is_shown][:, 1]]
        both = pc.binary_join_element_wise(labels.take(ours), labels.take(theirs), " ~ ")
        said = pc.if_else(ours == theirs, labels.take(ours), both).combine_chunks()
        lists = pa.ListArray.from_arrays(
            np.append(0, is_shown.sum(axis=1).cumsum()).astype("i4"), said
        )
        scores = (sums @ [lean, 1 - lean]).clip(0, 1).round(5)
        return pa.table([scores, pc.binary_join(lists, "; ")], schema=_EXPLAINED)


_EXPLAINED = pa.schema({"score": pa.float64(), "evidence": pa.string()})
