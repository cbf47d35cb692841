"""The tables that pass between the steps of this stage, and masks over their columns.

A term in them is spelt as in `expressions`: literals and keywords stand behind their marks.
"""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data import schemas
from owl2vec_spark.data.arrays import Ints, contiguous
from owl2vec_spark.graph.expressions import UNNAMED

Column: TypeAlias = pa.Array | pa.ChunkedArray


class Reading(IntEnum):
    """What a row (x r y) claims, which decides whether it can be inverted or chained."""

    NO_EDGE = 0  # it is only a link
    VERBATIM = 1  # a triple, to be walked as it stands
    LOOSE = 2  # x and y are related somehow, as under `only` or in a union
    SOME = 3  # every x has an r to some y
    SIGNATURE = 4  # x is r's domain, and y its range
    ASSERTION = 5  # r(x, y)


# `via` is that of schemas.LINKS, or empty for a row that is no link.
EDGES = pa.schema([*schemas.EDGES, ("via", pa.string()), ("reading", pa.int8())])
Edge = tuple[str, str, str, str, Reading]

# Rows with one `key` are one axiom, and a row with none has no copy. `unprojected` is the form of
# an axiom that gives no edge.
SENTENCES = pa.schema(
    [("tokens", pa.list_(pa.string())), *((n, pa.string()) for n in ("kind", "key", "unprojected"))]
)

FACTS = pa.schema([("name", pa.string()), ("flags", pa.int16())])


class Is:
    """The bits of `flags`: what some partition knows of a term."""

    CLASS, INDIVIDUAL, DEPRECATED, ENTITY, LEFT_OUT = 1, 2, 4, 8, 16
    RELATED = 32  # an end of a property assertion
    DECLARED = 64  # a class or individual that has a type
    TYPED = 128  # anything that has one
    PART = 256  # of an annotation, such as a synonym's node


def facts_of(names: Column | Iterable[str], flags: int) -> pa.Table:
    names = strings(names).unique()
    return pa.table([names, np.full(len(names), flags, np.int16)], schema=FACTS)


def has(facts: pa.Table, flags: int) -> np.ndarray:
    return np.asarray(facts["flags"]) & flags > 0


def strings(values: Column | Iterable[str]) -> Column:
    return values if isinstance(values, Column) else pa.array(list(values), pa.string())


def stacked(*columns: Column) -> pa.ChunkedArray:
    chunks = (c.chunks if isinstance(c, pa.ChunkedArray) else [c] for c in columns)
    return pa.chunked_array([chunk for column in chunks for chunk in column], pa.string())


def unstacked(values: Ints, columns: list[Column]) -> list[Ints]:
    """A value for each row of some `stacked` columns, column by column."""
    return np.split(values, np.cumsum([len(column) for column in columns])[:-1])


def among(column: Column, values: Column | Iterable[str]) -> np.ndarray:
    if not len(values := strings(values)):
        return np.zeros(len(column), bool)
    if len(values) == 1:
        return _mask(pc.equal(column, values[0]))
    return _mask(pc.is_in(column, contiguous(values)))


def begins(column: Column, *prefixes: str) -> np.ndarray:
    return np.any([_mask(pc.starts_with(column, prefix)) for prefix in prefixes], axis=0)


def are_named(column: Column) -> np.ndarray:
    return ~begins(column, *UNNAMED)


def are_literals(triples: pa.Table) -> np.ndarray:
    return _mask(pc.is_valid(triples["datatype"]))


def _mask(values: Column) -> np.ndarray:
    return np.array(values, bool)


def encoded(column: Column) -> tuple[pa.Array, Ints]:
    """A column's distinct values, and where each row's is among them."""
    codes = contiguous(pc.dictionary_encode(column))
    return codes.dictionary, np.asarray(codes.indices)


def where(table: pa.Table, mask: np.ndarray) -> pa.Table:
    """`table.filter`, without the copy where every row stays."""
    return table if mask.all() else table.filter(mask)


@contextmanager
def no_garbage_collection() -> Iterator[None]:
    """Millions of tuples that all stay alive would be scanned again and again for cycles."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def rows_of(table: pa.Table) -> Iterator[Any]:
    return zip(*(column.to_pylist() for column in table.columns), strict=True)


def table_of(rows: Iterable[tuple[Any, ...]], schema: pa.Schema) -> pa.Table:
    rows = list(rows)
    columns = [pa.array([row[at] for row in rows], f.type) for at, f in enumerate(schema)]
    return pa.table(columns, schema=schema)


def filled(schema: pa.Schema, *columns: Any) -> pa.Table:
    """A table of columns, the first whole and any other perhaps one value for all rows."""
    whole = [
        c if isinstance(c, Column) else pa.repeat(pa.scalar(c, field.type), len(columns[0]))
        for c, field in zip(columns, schema, strict=True)
    ]
    return pa.table(whole, schema=schema)


def distinct(table: pa.Table) -> pa.Table:
    return table.group_by(table.column_names, use_threads=False).aggregate([]).cast(table.schema)


def in_order(table: pa.Table, *first: str) -> pa.Table:
    return table.sort_by([(name, "ascending") for name in (*first, *table.column_names)])
