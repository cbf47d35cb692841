"""Tables: Parquet, CSV and TSV files, and what is collected from a DataFrame.

A table with a `datatype` column holds an ontology's triples. One without holds edges that were
projected elsewhere.
"""

import csv
import io
import re
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from owl2vec_spark.data import schemas
from owl2vec_spark.data.namespaces import SUBCLASS_OF, TYPE, expand
from owl2vec_spark.ontology.document import Document, Skipped, Unreadable
from owl2vec_spark.ontology.terms import STRING

_NAMES = {
    "subject": ("subject", "src", "head", "s", "source"),
    "predicate": ("predicate", "relationship", "relation", "rel", "p"),
    "object": ("object", "dst", "tail", "o", "target"),
    "datatype": ("datatype",),
    "language": ("language",),
}
_NAMED = r"^<?([A-Za-z][\w+.-]*|_):\S+$"
_BARE_PREDICATES = {"is_a": SUBCLASS_OF, "subClassOf": SUBCLASS_OF, "type": TYPE}


def read_parquet(data: bytes, base: str) -> Document:
    try:
        return from_table(pq.ParquetFile(pa.BufferReader(data)).read())
    except (pa.ArrowException, OSError) as error:
        raise Unreadable(f"it is cut off, or is not a Parquet table of triples: {error}") from error


def read_csv(data: bytes, base: str) -> Document:
    """The separator is whichever of tab, comma and semicolon makes most columns of line 1."""
    first_line = data.lstrip(b"\r\n")[: 2**16].splitlines()[0].decode(errors="replace")
    rows = {mark: next(csv.reader([first_line], delimiter=mark)) for mark in "\t,;"}
    separator = max(rows, key=lambda mark: len(rows[mark]))
    names = rows[separator]
    headless = len(names) == 3 and re.match(_NAMED, names[0].strip())
    try:
        table = pyarrow.csv.read_csv(
            io.BytesIO(data),
            pyarrow.csv.ReadOptions(column_names=schemas.EDGES.names if headless else None),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                invalid_row_handler=lambda row: "error" if row.text.strip() else "skip",
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys([*names, *schemas.EDGES.names], pa.string())
            ),
        )
    except pa.ArrowException as error:
        raise Unreadable(f"it is not a table of triples: {error}") from error
    return from_table(table)


def find_columns(names: Sequence[str]) -> dict[str, str]:
    """Which of a table's columns is which column of `schemas.TRIPLES`."""
    known = {name.strip().lower(): name for name in names}
    found = {}
    for role, spellings in _NAMES.items():
        if spelling := next((spelling for spelling in spellings if spelling in known), None):
            found[role] = known[spelling]
    if not found.keys() >= set(schemas.EDGES.names) or any(
        names.count(name) > 1 for name in found.values()
    ):
        raise Unreadable(
            f"it needs one column each named subject, predicate and object, and has {list(names)}"
        )
    return found


def from_table(table: pa.Table) -> Document:
    found = find_columns(table.column_names)
    table = pa.table({role: table[name].cast(pa.string()) for role, name in found.items()})
    projected = "datatype" not in found
    cells = {role: _trimmed(table[role]) for role in found}
    if not projected:  # A literal keeps its white space, and may be empty.
        cells["object"] = pc.if_else(cells["datatype"].is_valid(), table["object"], cells["object"])
    table = pa.table({role: cells.get(role, pa.nulls(len(table), pa.string())) for role in _NAMES})

    present = [table[role].is_valid() for role in schemas.EDGES.names]
    whole = pc.and_(pc.and_(present[0], present[1]), present[2])
    partial = pc.and_not(pc.or_(pc.or_(present[0], present[1]), present[2]), whole)
    skipped = Skipped()
    skipped.add("rows with an empty cell", count=pc.sum(partial).as_py() or 0)
    table = table.filter(whole)
    return Document(_edges(table) if projected else table, skipped=skipped, projected=projected)


def _trimmed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    column = pc.utf8_trim_whitespace(column)
    return pc.if_else(pc.equal(column, ""), None, column)


def _edges(table: pa.Table) -> pa.Table:
    """Where nodes have IRIs or CURIEs, an object that is neither is a literal."""
    subject, value = table["subject"], table["object"]
    is_node = pc.match_substring_regex(value, _NAMED)
    if not pc.all(pc.match_substring_regex(subject, _NAMED)).as_py():
        is_node = pc.is_valid(value)
    columns = [
        as_iris(subject),
        as_iris(table["predicate"], _BARE_PREDICATES),
        pc.if_else(is_node, as_iris(value), value),
        pc.if_else(is_node, pa.scalar(None, pa.string()), STRING),
        pa.nulls(len(table), pa.string()),
    ]
    return pa.table(columns, schema=schemas.TRIPLES)


def as_iris(names: pa.ChunkedArray, known: dict[str, str] | None = None) -> pa.ChunkedArray:
    """CURIEs expanded and angle brackets dropped. Other names stay as they are."""

    def iri(name: str) -> str:
        if name[0] + name[-1] == "<>":
            return name[1:-1]
        is_curie = re.fullmatch(r"[A-Za-z][\w.-]*:[^\s/@]+", name)
        return expand(name, {}) if is_curie else (known or {}).get(name, name)

    distinct = names.unique()
    iris = pa.array([iri(name) for name in distinct.to_pylist()], pa.string())
    return pc.take(iris, pc.index_in(names, distinct))
