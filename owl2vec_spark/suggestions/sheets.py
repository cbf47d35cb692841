"""Suggestions as files for curators: CSV, TSV or Parquet, and the decisions made in them."""

import os
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.parquet as pq

from owl2vec_spark.data import schemas
from owl2vec_spark.errors import InputError
from owl2vec_spark.spark.session import LazySession, Session
from owl2vec_spark.storage import sheets
from owl2vec_spark.storage.lists import read_records
from owl2vec_spark.storage.location import Location

Place = str | os.PathLike[str] | Location

# The `relation` of a row which says that a new term is in the ontology.
EXISTS = "already exists"
_REQUIRED = ("term", "suggestion", "relation", "accept")
_YES = {"y", "yes", "x", "1", "true", "ok", "accept", "accepted", "✓"}
_NO = {"n", "no", "0", "false", "reject", "rejected", "-"}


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


def read_sheet(path: Place) -> list[dict[str, str]]:
    """What write_sheet wrote, as text, even after a spreadsheet has saved it again."""
    place = Location.of(path)
    if not sheets.is_parquet(place):
        records = read_records(place, _REQUIRED)
        return [{name: cell.removeprefix("'") for name, cell in row.items()} for row in records]
    try:
        with place.open() as source:
            table = pq.read_table(source)
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"Cannot read suggestions from {place}: {error}") from error
    if not set(_REQUIRED) <= set(table.column_names):
        raise InputError(f"{place} needs the columns {', '.join(_REQUIRED)}.")
    rows = table.to_pylist()
    return [{name: "" if cell is None else str(cell) for name, cell in row.items()} for row in rows]


def read_decisions(place: Location) -> list[tuple[dict[str, str], bool]]:
    """The rows that a curator has marked, each with whether it was accepted."""
    decisions = []
    for row in read_sheet(place):
        if mark := row["accept"].strip().lower():
            if mark not in _YES | _NO:
                raise InputError(
                    f"{place}: accept is yes, no or empty, not {mark!r} (at {row['term']})."
                )
            decisions.append((row, mark in _YES))
    return decisions
