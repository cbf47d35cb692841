"""The vectors of a batch of terms, or of sets of terms."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data import hierarchy
from owl2vec_spark.data.arrays import Floats, Ints, Ragged, from_matrix
from owl2vec_spark.data.graph import GRAPH_TABLES, OntologyGraph
from owl2vec_spark.data.terms import TermIndex
from owl2vec_spark.errors import InputError, OWL2VecError
from owl2vec_spark.text.weighting import presence

if TYPE_CHECKING:
    from owl2vec_spark.model.model import OWL2VecModel

# A set travels as one string, on which Spark joins several times as fast as on an array.
BETWEEN_TERMS = "\0"
CHANGED = "The DataFrame has new terms since `transform` was called on it. Call it again."


def check_request(
    columns: list[str], input_col: str, output_col: str, pooling: str, unknown: str
) -> None:
    """Refuse what `transform` cannot do, on any kind of table."""
    if pooling not in ("mean", "ic"):
        raise InputError(f'pooling is "mean" or "ic", not {pooling!r}.')
    if unknown not in ("error", "null"):
        raise InputError(f'unknown is "error" or "null", not {unknown!r}.')
    if input_col not in columns:
        raise InputError(f"There is no column {input_col!r}, only {', '.join(columns)}.")
    if output_col.lower() in (name.lower() for name in columns):
        raise InputError(f"The column {output_col!r} exists already. Give another output_col.")


@dataclass(frozen=True)
class Lookup:
    find: Callable[[pa.Array], Ints]  # each term's row of the other two, or -1
    weights: Floats
    vectors: Floats

    @classmethod
    def of(cls, model: OWL2VecModel, pooling: str) -> Lookup:
        graph = model.graph
        weights = _information_content(graph) if pooling == "ic" else np.ones(len(model.rows))
        return cls(Ids.of(model), weights[model.rows >= 0].astype(np.float32), model.vectors)

    def narrowed(self, terms: pa.Array, rows: Ints) -> Lookup:
        """A small Lookup that knows only these terms, whose rows have been found."""
        used = np.unique(rows[rows >= 0])
        renumbered = np.where(rows >= 0, np.searchsorted(used, rows), -1)
        return Lookup(partial(_among, terms, renumbered), self.weights[used], self.vectors[used])

    def pooled(self, keys: pa.Array, are_sets: bool) -> tuple[pa.ChunkedArray, pa.Array]:
        """Each key's vector or null, and the distinct terms that have no vector.

        A set's vector is its terms' weighted mean. A term counts once, under however many names.
        """
        if are_sets:
            lists = pc.split_pattern(keys, BETWEEN_TERMS)
            lengths, keys = np.array(lists.value_lengths().fill_null(0)), lists.flatten()
            # An empty set is one empty string.
            keys = pc.if_else(pc.equal(keys, ""), None, keys)
        terms = keys.dictionary_encode()
        rows = self.find(terms.dictionary)
        unknown = pc.filter(terms.dictionary, rows < 0)
        rows = np.append(rows, -1)[np.array(terms.indices.fill_null(-1))]
        if are_sets:
            members = Ragged.of(lengths, rows).where(rows >= 0)
            known = members.lengths > 0
            # Sorted rows fix the order of the sum, so a set always gets the same bits.
            sets = presence(members, len(self.weights))[np.flatnonzero(known)]
            sets.data = self.weights[sets.indices]
            vectors = (
                sets @ self.vectors / np.asarray(sets.sum(axis=1))
                if known.any()
                else self.vectors[:0]
            )
        else:
            known = rows >= 0
            vectors = self.vectors[rows[known]]
        return from_matrix(vectors).take(pa.array(np.cumsum(known) - 1, mask=~known)), unknown


@dataclass(frozen=True)
class Ids:
    """Finds the rows of IRIs, CURIEs and alternative ids. A task builds the index for itself."""

    graph: OntologyGraph
    rows: Ints  # of each node

    @classmethod
    def of(cls, model: OWL2VecModel) -> Ids:
        graph = model.graph
        tables = {name: getattr(graph, name).schema.empty_table() for name in GRAPH_TABLES}
        tables |= {"nodes": graph.nodes, "aliases": graph.aliases}
        return cls(OntologyGraph(**tables, prefixes=graph.prefixes), model.rows)

    @cached_property
    def _index(self) -> TermIndex:
        return TermIndex(self.graph)

    def __getstate__(self) -> dict[str, object]:
        return {"graph": self.graph, "rows": self.rows}

    def __call__(self, terms: pa.Array) -> Ints:
        return np.fromiter(map(self._row, terms.to_pylist()), np.int64, len(terms))

    def _row(self, term: str) -> int:
        try:
            node = self._index.find(term, labels=False)
        except InputError:  # It could be either of two terms.
            return -1
        return -1 if node is None else self.rows[node]

    def refusal(self, terms: list[str], count: int) -> InputError:
        """The error for some of the `count` terms that have no row."""
        node = self._index.find(terms[0], labels=False)
        reason = "" if node is None else f"{self._index.why_no_vector(node)} "
        total = f"In all, {count:,} distinct terms have no vector. " * (count > len(terms))
        advice = f'{reason}{total}Pass unknown="null" to get nulls instead.'
        return self._index.unknown(terms, advice)


def _among(known: pa.Array, rows: Ints, terms: pa.Array) -> Ints:
    places = pc.index_in(terms.cast(known.type), known)
    if places.null_count:
        raise OWL2VecError(CHANGED)
    return rows[np.array(places)]


def _information_content(graph: OntologyGraph) -> np.ndarray:
    """For each node, -log of the share of the entities that lie at or below it."""
    everyone = np.flatnonzero(graph.nodes["selected"])
    above = hierarchy.ancestors(graph, everyone)
    below = np.bincount(above.indices, minlength=graph.nodes.num_rows) + 1
    # One more in the total leaves a root some weight, so an array of roots has a vector.
    return np.log((len(everyone) + 1) / np.minimum(below, len(everyone)))
