"""Terms as integers, in an order that depends on the terms alone."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import count
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data import schemas
from owl2vec_spark.data.arrays import Ints, offsets
from owl2vec_spark.graph.expressions import BLANK, KEYWORD, LITERAL
from owl2vec_spark.text.tokenizers import name_as_label


class Numbering:
    """`numbers` has an array for each of the given runs of terms."""

    def __init__(self, *runs: Iterable[str]) -> None:
        seen: dict[str, int] = defaultdict(count().__next__)
        firsts = [np.fromiter(map(seen.__getitem__, run), np.int32) for run in runs]
        self._terms = list(seen)
        self._unsorted = pa.array(self._terms, pa.string())
        self._order = np.array(pc.sort_indices(self._unsorted))
        self._names = self._unsorted.take(self._order)
        ranks = np.argsort(self._order).astype(np.int32)
        self.numbers = [ranks[run] for run in firsts]

    def nodes(
        self,
        kinds: Mapping[str, str],
        labels: pa.Table,
        declared: set[str],
        deprecated: set[str],
        live: set[str],
    ) -> pa.Table:
        # Python visits the terms in the order of their making, which is kinder to the cache.
        terms = self._terms
        labels = labels.filter(pc.invert(pc.starts_with(labels["subject"], BLANK)))
        given = labels["object"].take(pc.index_in(self._unsorted, labels["subject"]))
        described = list(map(_describe, terms, map(kinds.get, terms), given.to_pylist()))
        columns = [list(map(itemgetter(at), described)) for at in range(3)]
        flags = [list(map(them.__contains__, terms)) for them in (declared, deprecated, live)]
        table = pa.table([*columns, pc.is_valid(given), *flags, flags[-1]], schema=schemas.NODES)
        return table.take(self._order)

    def aliases(self, rows: Collection[tuple[str, str, str]]) -> pa.Table:
        alias, iri, relation = (pa.array([row[at] for row in rows], pa.string()) for at in range(3))
        return distinct_rows([alias, pc.index_in(iri, self._names), relation], schemas.ALIASES)

    def annotations(self, texts: pa.Table, nodes: pa.Table, left_out: set[str]) -> pa.Table:
        """The text of each node, but for its label."""
        texts = texts.filter(pc.invert(pc.starts_with(texts["subject"], BLANK)))
        node = pc.index_in(texts["subject"], self._names)
        rows = pa.table(
            [node, texts["role"], texts["object"], texts["exact"]], schema=schemas.ANNOTATIONS
        )
        is_label = pc.equal(pc.utf8_trim_whitespace(rows["text"]), nodes["label"].take(node))
        dropped = pc.or_(is_label, pc.is_in(texts["subject"], pa.array(left_out, pa.string())))
        keys = ["node", "role", "text"]
        rows = rows.filter(pc.invert(dropped)).group_by(keys).aggregate([("exact", "any")])
        return distinct_rows(rows.select([*keys, "exact_any"]).columns, schemas.ANNOTATIONS)


def distinct_rows(columns: Iterable[Any], schema: pa.Schema) -> pa.Table:
    rows = pa.table(list(columns), schema=schema).group_by(schema.names).aggregate([])
    return rows.select(schema.names).sort_by([(name, "ascending") for name in schema.names])


def sorted_sentences(lengths: Iterable[int], tokens: Ints) -> pa.Table:
    bounds = offsets(np.fromiter(lengths, np.int64))
    # As big-endian bytes, lists of numbers sort as strings do.
    buffers = [None, pa.py_buffer(4 * bounds), pa.py_buffer(tokens.astype(">i4").tobytes())]
    order = pc.sort_indices(pa.Array.from_buffers(pa.large_binary(), len(bounds) - 1, buffers))
    lists = pa.ListArray.from_arrays(bounds.astype(np.int32), tokens)
    return pa.table([lists.take(order)], schema=schemas.AXIOMS)


def _describe(term: str, kind: str | None, label: str | None) -> tuple[str, str, str]:
    """Name, kind and label."""
    if term.startswith(LITERAL):
        return term[1:], "literal", term[1:]
    if term.startswith(KEYWORD):
        return term[1:], "keyword", name_as_label(term[1:])
    if term.startswith(BLANK):
        return term, "blank", ""
    return term, kind or "other", label.strip() if label else name_as_label(term)
