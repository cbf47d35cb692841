"""Joining vectors to a DataFrame's terms. No Python code runs for each row."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql
from pyspark.sql.types import ArrayType, StringType

from owl2vec_spark.data import hierarchy
from owl2vec_spark.data.arrays import Floats, Ints, Ragged, from_matrix
from owl2vec_spark.data.graph import OntologyGraph
from owl2vec_spark.data.terms import TermIndex
from owl2vec_spark.errors import InputError
from owl2vec_spark.progress import log
from owl2vec_spark.spark.shipping import collect, to_dataframe
from owl2vec_spark.spark.tasks import map_batches
from owl2vec_spark.text.weighting import presence

_KEY, _VECTOR = "_owl2vec_key", "_owl2vec_vector"
_LARGEST_BROADCAST = 200 * 2**20
_KEYED = pa.schema([(_KEY, pa.string()), (_VECTOR, pa.list_(pa.float32()))])
# Spark joins on one string several times as fast as on an array of them.
_BETWEEN_TERMS = "\0"


@dataclass(frozen=True)
class Lookup:
    graph: OntologyGraph
    terms: TermIndex
    rows: Ints  # each node's row of `vectors`, or -1
    vectors: Floats

    def known(self, terms: list[str], strict: bool) -> tuple[pa.Array, Ints]:
        """The terms that have a vector, and their nodes."""
        found = {term: self.terms.find(term, labels=False) for term in terms}
        usable = {term: n for term, n in found.items() if n is not None and self.rows[n] >= 0}
        if (missing := sorted(found.keys() - usable.keys())) and not strict:
            shown = ", ".join(map(repr, missing[:10]))
            log.warning(
                "%d of %d distinct terms have no vector: %s", len(missing), len(found), shown
            )
        elif missing:
            node = found[missing[0]]
            reason = "" if node is None else f"{self.terms.why_no_vector(node)} "
            raise self.terms.unknown(missing, f'{reason}Pass unknown="null" to get nulls instead.')
        return pa.array(list(usable), pa.string()), np.array(list(usable.values()), int)

    def information_content(self, nodes: Ints) -> Floats:
        """-log of the share of the entities that lie at or below each node."""
        graph, everyone = self.graph, np.flatnonzero(self.graph.nodes["selected"])
        above = hierarchy.ancestors(graph, everyone)
        below = np.bincount(above.indices, minlength=graph.nodes.num_rows)[nodes] + 1
        # One more in the total leaves a root some weight, so an array of roots has a vector.
        return np.log((len(everyone) + 1) / np.minimum(below, len(everyone))).astype(np.float32)


def transform(
    lookup: Lookup,
    frame: DataFrame,
    input_col: str,
    output_col: str,
    pooling: str,
    unknown: str,
    ml_vectors: bool,
) -> DataFrame:
    is_array = _check(frame, input_col, output_col, pooling, unknown)
    given = sql.col(_quoted(input_col))
    each = frame.select((sql.explode(given) if is_array else given).alias(_KEY)).dropna().distinct()
    terms = collect(each, _KEYED.remove(1))[_KEY].to_pylist()
    names, nodes = lookup.known(terms, strict=unknown == "error")

    keyed = frame.withColumn(_KEY, sql.concat_ws(_BETWEEN_TERMS, given) if is_array else given)
    if is_array:
        nodes, rows = np.unique(nodes, return_inverse=True)
        weights = (
            lookup.information_content(nodes) if pooling == "ic" else np.ones(len(nodes), "f4")
        )
        members = _Members(names, rows, weights, lookup.vectors[lookup.rows[nodes]])
        vectors = map_batches(keyed.select(_KEY).distinct(), _weighted_means, members, _KEYED)
    else:
        table = pa.table([names, from_matrix(lookup.vectors[lookup.rows[nodes]])], schema=_KEYED)
        vectors = to_dataframe(frame.sparkSession, table)
        if table.nbytes < _LARGEST_BROADCAST:
            vectors = vectors.hint("broadcast")
    if ml_vectors:
        from pyspark.ml.functions import array_to_vector

        vectors = vectors.withColumn(_VECTOR, array_to_vector(sql.col(_VECTOR)))
    own = [sql.col(_quoted(name)) for name in frame.columns]
    return keyed.join(vectors, _KEY, "left").select(*own, sql.col(_VECTOR).alias(output_col))


def _quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def _check(frame: DataFrame, input_col: str, output_col: str, pooling: str, unknown: str) -> bool:
    """Whether the input column holds arrays."""
    if pooling not in ("mean", "ic"):
        raise InputError(f'pooling is "mean" or "ic", not {pooling!r}.')
    if unknown not in ("error", "null"):
        raise InputError(f'unknown is "error" or "null", not {unknown!r}.')
    if input_col not in frame.columns:
        raise InputError(f"There is no column {input_col!r}, only {', '.join(frame.columns)}.")
    if output_col.lower() in (name.lower() for name in frame.columns):
        raise InputError(f"The column {output_col!r} exists already. Give another output_col.")
    kind = frame.schema[input_col].dataType
    if not isinstance(kind.elementType if isinstance(kind, ArrayType) else kind, StringType):
        raise InputError(f"{input_col} holds {kind.simpleString()}, not strings or arrays of them.")
    return isinstance(kind, ArrayType)


class _Members(NamedTuple):
    names: pa.Array
    rows: Ints  # each name's row of the weights and vectors
    weights: Floats
    vectors: Floats


def _weighted_means(members: _Members, batch: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
    """A vector for each key with a known term. A term counts once, under however many names."""
    terms = pc.split_pattern(batch[_KEY], _BETWEEN_TERMS)
    found = np.array(pc.index_in(terms.flatten(), members.names).fill_null(-1))
    bounds, known = Ragged.of(np.array(terms.value_lengths()), found).where(found >= 0)
    usable = np.flatnonzero(np.diff(bounds))
    if len(usable):
        # Its rows are sorted, which fixes the order of the sum: a set always gets the same bits.
        sets = presence(Ragged(bounds, members.rows[known]), len(members.weights))[usable]
        sets.data = members.weights[sets.indices]
        means = sets @ members.vectors / np.asarray(sets.sum(axis=1))
        keys = batch[_KEY].take(usable).cast(pa.string())
        yield from pa.table([keys, from_matrix(means)], schema=_KEYED).to_batches()
