"""Suggestions as files for curators: CSV, TSV, Parquet, and a ROBOT template of accepted rows."""

import csv
import io
import os
import re
from collections.abc import Iterable, Sequence

import pyarrow as pa
import pyarrow.parquet as pq

from owl2vec_spark.data import schemas
from owl2vec_spark.errors import InputError
from owl2vec_spark.spark.session import LazySession, Session
from owl2vec_spark.storage.lists import read_records
from owl2vec_spark.storage.location import Location
from owl2vec_spark.storage.outputs import check_output, read_output, write_outputs

Place = str | os.PathLike[str] | Location

# What a spreadsheet would take for a formula, an error or a truth value, and our own escape.
_SPECIAL = re.compile(r"[\t\r]|\s*([=+\-@#']|(true|false)\s*$)", re.IGNORECASE)
# The only words that a number, a date or a time can hold.
_NUMERIC_WORDS = re.compile(
    r"jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    r"|oct(ober)?|(nov|dec)(ember)?|[ap]m?|[etz]",
    re.IGNORECASE,
)
_TEMPLATE_HEADER = [["ID", "Label", "Type", "Parent"], ["ID", "LABEL", "TYPE", "SC %"]]
_REQUIRED = ("term", "suggestion", "relation", "accept")
_YES = {"y", "yes", "x", "1", "true", "ok", "accept", "accepted", "✓"}
_NO = {"", "n", "no", "0", "false", "reject", "rejected", "-"}
_IRI = re.compile(r"[A-Za-z][\w.+-]*://\S+|urn:\S+")


def check_sheet(place: Location, inputs: Iterable[object] = ()) -> None:
    """Refuse any existing file but a sheet that is still as `write_sheet` left it."""
    if place.name.lower().endswith(".gz"):
        raise InputError(f"{place}: a sheet is not compressed. Give a .csv, .tsv or .parquet name.")
    check_output(
        place, "an untouched sheet of suggestions (perhaps it has decisions)", _is_blank, inputs
    )


def _is_blank(place: Location) -> bool:
    if _is_parquet(place):
        with place.open() as source:
            file = pq.ParquetFile(source)
            names, marks = file.schema_arrow.names, file.read(["accept"]).to_pydict().get("accept")
        return _are_our_columns(names) and not any(mark not in (None, "") for mark in marks)
    names, *rows = _read_as_written(place)
    return _are_our_columns(names) and not any(
        len(row) != len(names) or row[names.index("accept")] for row in rows
    )


def _are_our_columns(names: list[str]) -> bool:
    once = len(set(names)) == len(names)
    return once and set(_REQUIRED) <= set(names) <= set(schemas.SUGGESTIONS.names)


def _is_parquet(place: Location) -> bool:
    return place.name.lower().endswith(".parquet")


def write_sheet(suggestions: pa.Table, path: Place, spark: Session | None = None) -> None:
    """Parquet, TSV or CSV, by the name. In the last two, text stays text in a spreadsheet."""
    place = Location.of(path, spark or LazySession())
    check_sheet(place)
    if _is_parquet(place):
        pq.write_table(suggestions, sink := pa.BufferOutputStream())
        return write_outputs((place, [sink.getvalue()]))
    columns = [
        [_as_text(cell) if isinstance(cell, str) else cell for cell in column.to_pylist()]
        for column in suggestions.columns
    ]
    _write(place, [suggestions.column_names, *zip(*columns, strict=True)])


def _as_text(cell: str) -> str:
    words = (word[0] for word in re.finditer(r"[^\W\d_]+", cell))
    is_number = re.search(r"\d", cell) and all(map(_NUMERIC_WORDS.fullmatch, words))
    return "'" + cell if is_number or _SPECIAL.match(cell) else cell


def _separator(place: Location) -> str:
    return "\t" if place.name.lower().endswith(".tsv") else ","


def _write(place: Location, rows: Iterable[Sequence[object]]) -> None:
    text = io.StringIO()
    csv.writer(text, delimiter=_separator(place)).writerows(rows)
    write_outputs((place, [text.getvalue().encode()]))


def _read_as_written(place: Location) -> list[list[str]]:
    """The inverse of `_write`, with no allowance for what a spreadsheet does."""
    text = io.StringIO(read_output(place).decode(), newline="")
    try:
        return list(csv.reader(text, delimiter=_separator(place), strict=True))
    except csv.Error as error:
        raise ValueError(error) from error


def read_sheet(path: Place) -> list[dict[str, str]]:
    """What write_sheet wrote, as text, even after a spreadsheet has saved it again."""
    place = Location.of(path)
    if _is_parquet(place):
        try:
            with place.open() as source:
                rows = pq.read_table(source, columns=schemas.SUGGESTIONS.names).to_pylist()
        except (OSError, pa.ArrowException) as error:
            raise InputError(f"Cannot read suggestions from {place}: {error}") from error
        return [
            {name: "" if cell is None else str(cell) for name, cell in row.items()} for row in rows
        ]
    records = read_records(place, _REQUIRED)
    return [{name: cell.removeprefix("'") for name, cell in row.items()} for row in records]


def write_template(suggestions: Place, output: Place, spark: Session | None = None) -> int:
    """Write a ROBOT template of the rows marked in `accept`, and say how many there were."""
    spark = spark or LazySession()
    source, target = Location.of(suggestions, spark), Location.of(output, spark)
    check_output(target, "an earlier template that nobody has edited", _is_template, [source])
    rows = list(_TEMPLATE_HEADER)
    for row in read_sheet(source):
        if (mark := row["accept"].lower()) not in _YES | _NO:
            raise InputError(
                f"{source}: accept is yes, no or empty, not {mark!r} (at {row['term']})."
            )
        if mark in _YES:
            # A new term has no id yet. ROBOT asks the curator for one.
            term = [row["term"], ""] if _IRI.fullmatch(row["term"]) else ["", row["term"]]
            is_type = row["relation"] == "type"
            rows.append(
                [*term, *([row["suggestion"], ""] if is_type else ["class", row["suggestion"]])]
            )
    if len(rows) == 2:
        raise InputError(f"{source} has no row with yes in its `accept` column.")
    _write(target, rows)
    return len(rows) - 2


def _is_template(place: Location) -> bool:
    """A row with both an id and a label is a new term to which a curator has given its id."""
    rows = _read_as_written(place)
    return rows[:2] == _TEMPLATE_HEADER and all(
        len(row) == 4 and bool(row[0]) != bool(row[1]) and _IRI.fullmatch(row[3] or row[2])
        for row in rows[2:]
    )
