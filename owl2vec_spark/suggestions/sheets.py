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
from owl2vec_spark.storage.lists import read_records
from owl2vec_spark.storage.location import Location

Place = str | os.PathLike[str] | Location

# What a spreadsheet would take for a formula, a number, a date or a truth value.
_NOT_TEXT_TO_A_SPREADSHEET = re.compile(
    r"\s*([=+\-@\t\r'].*|[\d.,/:%e+\-\s]+|true|false"
    r"|(\d+[ -]?)?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(ch|t|il|e|y)?[ -]?\d+)",
    re.IGNORECASE | re.DOTALL,
)
_YES = {"y", "yes", "x", "1", "true", "ok", "accept", "accepted", "✓"}
_NO = {"", "n", "no", "0", "false", "reject", "rejected", "-"}
_IRI = re.compile(r"[A-Za-z][\w.+-]*://\S+|urn:\S+")


def check_output(place: Location) -> None:
    """Refuse a folder, and a sheet in which a curator has made decisions."""
    if place.is_folder():
        raise InputError(f"{place} is a folder. Give the name of a file.")
    try:
        decided = place.exists() and any(row["accept"] for row in read_sheet(place))
    except InputError:
        return
    if decided:
        raise InputError(f"{place} has decisions in its `accept` column, so it is left alone.")


def write_sheet(suggestions: pa.Table, path: Place) -> None:
    """Parquet, TSV or CSV, by the name. In the last two, text stays text in a spreadsheet."""
    place = Location.of(path)
    check_output(place)
    if place.name.lower().endswith(".parquet"):
        with place.create() as sink:
            pq.write_table(suggestions, sink)
        return
    columns = [
        [_as_text(cell) for cell in column.to_pylist()]
        if column.type == pa.string()
        else column.to_pylist()
        for column in suggestions.columns
    ]
    _write(place, [suggestions.column_names, *zip(*columns, strict=True)])


def _as_text(cell: str) -> str:
    return "'" + cell if _NOT_TEXT_TO_A_SPREADSHEET.fullmatch(cell) else cell


def _write(place: Location, rows: Iterable[Sequence[object]]) -> None:
    text = io.StringIO()
    csv.writer(text, delimiter="\t" if place.name.lower().endswith(".tsv") else ",").writerows(rows)
    place.write_bytes(text.getvalue().encode())


def read_sheet(path: Place) -> list[dict[str, str]]:
    """What write_sheet wrote, as text, even after a spreadsheet has saved it again."""
    place = Location.of(path)
    if place.name.lower().endswith(".parquet"):
        try:
            with place.open() as source:
                rows = pq.read_table(source, columns=schemas.SUGGESTIONS.names).to_pylist()
        except (OSError, pa.ArrowException) as error:
            raise InputError(f"Cannot read suggestions from {place}: {error}") from error
        return [
            {name: "" if cell is None else str(cell) for name, cell in row.items()} for row in rows
        ]
    records = read_records(place, ("term", "suggestion", "relation", "accept"))
    return [{name: cell.removeprefix("'") for name, cell in row.items()} for row in records]


def write_template(suggestions: Place, output: Place) -> int:
    """Write a ROBOT template of the rows marked in `accept`, and say how many there were."""
    source, target = Location.of(suggestions), Location.of(output)
    if source.is_same(target):
        raise InputError("The template would overwrite the suggestions. Give it another name.")
    rows = [["ID", "Label", "Type", "Parent"], ["ID", "LABEL", "TYPE", "SC %"]]
    for row in read_sheet(source):
        if (mark := row["accept"].lower()) not in _YES | _NO:
            raise InputError(
                f"{source}: accept is yes, no or empty, not {mark!r} (at {row['term']})."
            )
        if mark in _YES:
            # A new term has no id yet. ROBOT asks the curator for one.
            term = [row["term"], ""] if _IRI.fullmatch(row["term"]) else ["", _as_text(row["term"])]
            is_type = row["relation"] == "type"
            rows.append(
                [*term, *([row["suggestion"], ""] if is_type else ["class", row["suggestion"]])]
            )
    if len(rows) == 2:
        raise InputError(f"{source} has no row with yes in its `accept` column.")
    _write(target, rows)
    return len(rows) - 2
