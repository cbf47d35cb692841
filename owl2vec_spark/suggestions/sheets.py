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
from owl2vec_spark.storage import sheets
from owl2vec_spark.storage.lists import read_records
from owl2vec_spark.storage.location import Location
from owl2vec_spark.storage.outputs import check_output, write_outputs

Place = str | os.PathLike[str] | Location

_TEMPLATE_HEADER = [["ID", "Label", "Type", "Parent"], ["ID", "LABEL", "TYPE", "SC %"]]
_REQUIRED = ("term", "suggestion", "relation", "accept")
_YES = {"y", "yes", "x", "1", "true", "ok", "accept", "accepted", "✓"}
_NO = {"", "n", "no", "0", "false", "reject", "rejected", "-"}
_IRI = re.compile(r"[A-Za-z][\w.+-]*://\S+|urn:\S+")


def check_sheet(place: Location, inputs: Iterable[object] = ()) -> None:
    """Refuse any existing file but a sheet that is still as `write_sheet` left it."""
    kind = "an untouched sheet of suggestions (perhaps it has decisions)"
    sheets.check_sheet(place, kind, _are_our_columns, inputs)


def _are_our_columns(names: list[str]) -> bool:
    once = len(set(names)) == len(names)
    return once and set(_REQUIRED) <= set(names) <= set(schemas.SUGGESTIONS.names)


def write_sheet(suggestions: pa.Table, path: Place, spark: Session | None = None) -> None:
    """Parquet, TSV or CSV, by the name. In the last two, text stays text in a spreadsheet."""
    place = Location.of(path, spark or LazySession())
    check_sheet(place)
    sheets.write_table(suggestions, place)


def _write(place: Location, rows: Iterable[Sequence[object]]) -> None:
    text = io.StringIO()
    csv.writer(text, delimiter=sheets.separator_of(place)).writerows(rows)
    write_outputs((place, [text.getvalue().encode()]))


def read_sheet(path: Place) -> list[dict[str, str]]:
    """What write_sheet wrote, as text, even after a spreadsheet has saved it again."""
    place = Location.of(path)
    if sheets.is_parquet(place):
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
    rows = list(sheets.read_as_written(place))
    return rows[:2] == _TEMPLATE_HEADER and all(
        len(row) == 4 and bool(row[0]) != bool(row[1]) and _IRI.fullmatch(row[3] or row[2])
        for row in rows[2:]
    )
