"""Tables for people, as CSV, TSV or Parquet. Text stays text in a spreadsheet."""

import csv
import functools
import io
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from owl2vec_spark.data.arrays import contiguous, utf8
from owl2vec_spark.errors import InputError
from owl2vec_spark.storage.location import Location
from owl2vec_spark.storage.outputs import check_output, read_output, write_outputs

# What a spreadsheet would take for a formula, an error or a truth value, and our own escape.
_SPECIAL = re.compile(r"[\t\r]|\s*([=+\-@#']|(true|false)\s*$)", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]+")
# The only words that a number, a date or a time can hold.
_NUMERIC_WORDS = re.compile(
    r"jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    r"|oct(ober)?|(nov|dec)(ember)?|[ap]m?|[etz]",
    re.IGNORECASE,
)
# None of those starts with a single letter, as the accession P04637 does.
_ACCESSION = re.compile(r"[^\W\d_][\W\d]")
# A number in these columns is an id that programs join on, and a spreadsheet keeps it whole.
_ID_COLUMNS, _PLAIN_NUMBER = ("left", "right", "query", "item"), re.compile(r"[1-9]\d{0,10}")
_ROWS_IN_A_BATCH = 2**15


def check_sheet(
    place: Location, kind: str, is_ours: Callable[[list[str]], bool], inputs: Iterable[object] = ()
) -> None:
    """Refuse any existing file but one with our columns, and with no decision under `accept`."""
    if place.name.lower().endswith(".gz"):
        raise InputError(f"{place}: a sheet is not compressed. Give a .csv, .tsv or .parquet name.")
    check_output(place, kind, partial(_is_untouched, is_ours), inputs)


def _is_untouched(is_ours: Callable[[list[str]], bool], place: Location) -> bool:
    if is_parquet(place):
        with place.open() as source:
            file = pq.ParquetFile(source)
            names, marks = file.schema_arrow.names, file.read(["accept"]).to_pydict().get("accept")
        return is_ours(names) and not any(mark not in (None, "") for mark in marks or ())
    rows = read_as_written(place)
    names = next(rows, [])
    mark = names.index("accept") if "accept" in names else None
    return is_ours(names) and not any(
        len(row) != len(names) or (mark is not None and row[mark]) for row in rows
    )


def is_parquet(place: Location) -> bool:
    return place.name.lower().endswith(".parquet")


def separator_of(place: Location) -> str:
    return "\t" if place.name.lower().endswith(".tsv") else ","


def write_table(table: pa.Table, place: Location) -> None:
    """Parquet, TSV or CSV, by the name."""
    if is_parquet(place):
        pq.write_table(table, sink := pa.BufferOutputStream())
        return write_outputs((place, [sink.getvalue()]))
    write_outputs((place, as_lines(table, separator_of(place))))


def as_lines(
    table: pa.Table, separator: str, end: str = "\r\n", ready: pa.Array | None = None
) -> Iterator[bytes]:
    """The header, and then the rows, as the csv module would write them.

    `ready` is text to end each row with. A sheet repeats its cells, so each is prepared once.
    """
    needs_quotes = re.compile(f'["\r\n{separator}]').search

    @functools.lru_cache(_ROWS_IN_A_BATCH * 8, typed=True)
    def written(cell: object, is_id: bool = False) -> str:
        is_text = isinstance(cell, str) and not (is_id and _PLAIN_NUMBER.fullmatch(cell))
        text = _as_text(str(cell)) if is_text else "" if cell is None else str(cell)
        return '"' + text.replace('"', '""') + '"' if needs_quotes(text) else text

    def cells(name: str, column: pa.ChunkedArray) -> pa.Array:
        coded = contiguous(column).dictionary_encode(null_encoding="encode")
        texts = (written(cell, name in _ID_COLUMNS) for cell in coded.dictionary.to_pylist())
        return pa.array(texts, pa.string()).take(coded.indices)

    yield (separator.join(map(written, table.column_names)) + end).encode()
    for start in range(0, len(table), _ROWS_IN_A_BATCH):
        columns = table.slice(start, _ROWS_IN_A_BATCH).columns
        more = [] if ready is None else [ready.slice(start, _ROWS_IN_A_BATCH)]
        rows = pc.binary_join_element_wise(
            *map(cells, table.column_names, columns), *more, separator
        )
        yield utf8(pc.binary_join_element_wise(rows, end, "")).values.tobytes()


def _as_text(cell: str) -> str:
    words = (word[0] for word in _WORD.finditer(cell))
    is_number = all(map(_NUMERIC_WORDS.fullmatch, words)) and re.search(r"\d", cell)
    return (
        "'" + cell if (is_number and not _ACCESSION.match(cell)) or _SPECIAL.match(cell) else cell
    )


def unescaped(cells: pa.Array) -> pa.Array:
    """Text without the mark that `write_table` puts before what looks like a formula or number."""
    return pc.replace_substring_regex(cells, "^'", "")


def read_as_written(place: Location) -> Iterator[list[str]]:
    """The rows of a file that we wrote, with no allowance for what a spreadsheet does."""
    text = io.TextIOWrapper(io.BytesIO(read_output(place)), "utf-8", newline="")
    try:
        yield from csv.reader(text, delimiter=separator_of(place), strict=True)
    except csv.Error as error:
        raise ValueError(error) from error
