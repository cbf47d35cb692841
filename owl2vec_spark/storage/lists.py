"""Lists of terms and of pairs, as people save them from editors and spreadsheets."""

import csv
import io
import re
from collections.abc import Callable
from typing import NamedTuple

from owl2vec_spark.errors import InputError
from owl2vec_spark.storage.location import Location
from owl2vec_spark.storage.outputs import read_output

_IDENTIFIER = re.compile(r"<?([A-Za-z][\w.+-]*)?:[^\s]+|[A-Za-z]+_\d+")
_HEADING = re.compile(
    r"(seed|term|entit(y|ie)|class(e)?|iri|uri|curie|id(entifier)?|name|label|head|tail|child"
    r"|parent|sub|super|subject|object|individual|instance|type|source|target|go|[\s_-])+s?",
    re.IGNORECASE,
)
_TITLE = re.compile(
    r"\b(terms?|seeds?|ids?|classes|entities|pairs|list|export(ed)?|report|table|sheet\d*)\b|:$"
    r"|^sep=",
    re.IGNORECASE,
)
_QUOTED = re.compile(r'"\s*[^"\s`]([^"]|"")*"')
_UPPER_END = re.compile(r"tail|parent|super|object|type|target", re.IGNORECASE)


class Copy(NamedTuple):
    """A file's content under its name, for a task that cannot open the file."""

    name: str
    content: bytes

    @classmethod
    def of(cls, place: Location) -> "Copy":
        return cls(str(place), read_text(place).encode())

    def __str__(self) -> str:
        return self.name


def read_rows(
    place: Location | Copy, knows: Callable[[str], bool], width: int = 1
) -> list[list[str]]:
    """The rows of a file whose first `width` cells name terms.

    Blank rows, `#` comments, a title and a header are passed over. A header holds usual column
    names. A title stands above a header, or above identifiers and has a word such as "terms" or
    "list". So a misspelt first term is reported, never skipped. Single terms may also follow one
    another on a line. Pairs come head first, also where the header says `parent, child`.
    """
    text = read_text(place)

    def readable(row: list[str]) -> bool:
        return len(row) >= width and all(_IDENTIFIER.fullmatch(c) or knows(c) for c in row[:width])

    def fit(rows: list[list[str]]) -> tuple[int, int]:
        sample = [row for row in rows[:200] if len(row) >= width]
        known = sum(all(map(knows, row[:width])) for row in sample)
        return known, sum(len(row) > 1 for row in sample if readable(row))

    # The separator is the one under which most rows name terms. Labels may hold any of them, so
    # whole lines get the first try.
    splits = [_split(text, separator) for separator in "\0\t,;| "]
    if width == 1:  # The first word of a misspelt label may be another term.
        splits[-1] = [
            row if _IDENTIFIER.fullmatch(row[0]) else [" ".join(row)] for row in splits[-1]
        ]
        splits += [rows for separator in "\t,;" if (rows := _named_column(text, separator))]
    rows = max(splits, key=fit)
    first = next((at for at, row in enumerate(rows) if readable(row)), len(rows))
    if first + 1 < len(rows) and _is_header(rows[first]) and _IDENTIFIER.fullmatch(rows[-1][0]):
        first += 1  # An ontology may have a term called "name" or "identifier".
    by_id = first < len(rows) and _IDENTIFIER.fullmatch(rows[first][0])

    def is_heading(row: list[str]) -> bool:
        if not by_id or any(_IDENTIFIER.fullmatch(cell) for cell in row):
            return _is_header(row[:width])
        # Beside each other, names that are no terms are those of columns.
        return _is_header(row) or any(map(_TITLE.search, row)) or sum(not knows(c) for c in row) > 1

    start = max((at + 1 for at in range(first) if is_heading(rows[at])), default=0)
    header = [cell for cell in rows[start - 1][:2] if _HEADING.fullmatch(cell)] if start else []
    has_columns, rows = start and len(rows[start - 1]) > 1, rows[start:]
    if width == 1 and not has_columns and _run_on(rows, lambda cell: readable([cell])):
        rows = [[cell] for row in rows for cell in row]
    if width == 2 and [bool(_UPPER_END.search(name)) for name in header] == [True, False]:
        rows = [[*row[1::-1], *row[2:]] for row in rows]
    if not rows:
        raise InputError(f"{place} lists no terms.")
    if short := next((row for row in rows if len(row) < width), None):
        raise InputError(f"{place}: the row {short} should hold {width} terms.")
    return rows


def _named_column(text: str, separator: str) -> list[list[str]]:
    """The column that a header calls `term`, `iri`, `curie` or `id`, where it is not the first."""
    rows = _cells(text, separator)
    for at, row in enumerate(rows[:20]):
        named = [n for n, cell in enumerate(row) if cell.lower() in ("term", "iri", "curie", "id")]
        if named and named[0]:
            return [cell for row in rows[at + 1 :] if any(cell := row[named[0] : named[0] + 1])]
    return []


def _is_header(row: list[str]) -> bool:
    return all(_HEADING.fullmatch(cell) for cell in row)


def _run_on(rows: list[list[str]], is_term: Callable[[str], bool]) -> bool:
    """Whether rows are terms one after another, and not a table with terms in its first column."""
    if len(rows) == 1:
        return not _IDENTIFIER.fullmatch(rows[0][0]) or any(map(is_term, rows[0][1:]))
    is_ragged = len({len(row) for row in rows}) > 1
    return is_ragged and all(_IDENTIFIER.fullmatch(cell) for row in rows for cell in row)


def read_records(place: Location | Copy, required: tuple[str, ...]) -> list[dict[str, str]]:
    """The rows below the header that names some columns, by lower-cased column name."""
    text = read_text(place)
    # Under a header of one column, a comma is part of the text.
    for separator in "\t;,":
        rows = _cells(text, separator)
        for at, row in enumerate(rows[:20]):
            names = [cell.lower() for cell in row]
            if set(required) <= set(names):
                padded = (cells + [""] * len(names) for cells in rows[at + 1 :])
                return [dict(zip(names, cells, strict=False)) for cells in padded]
    raise InputError(f"{place} needs a header row with the columns {', '.join(required)}.")


def read_texts(place: Location) -> list[str]:
    """A text for each line that is not blank, or the column that a header calls `text`."""
    lines = [line.strip() for line in io.StringIO(read_text(place), newline=None)]
    lines = [line for line in lines if line.strip(",;")]
    if lines and "text" in re.split(r'["\s]*(?:[\t,;]|^|$)["\s]*', lines[0].lower()):
        lines = [row["text"] for row in read_records(place, ("text",)) if row["text"]]
    else:  # A spreadsheet puts quotation marks around a text with a comma.
        lines = [_cells(it, "\0")[0][0] if _QUOTED.fullmatch(it) else it for it in lines]
    if not lines:
        raise InputError(f"{place} holds no text.")
    return lines


def read_text(place: Location | Copy) -> str:
    """A file's text. One whose name ends in .gz is unzipped."""
    try:
        content = place.content if isinstance(place, Copy) else read_output(place)
        text = content.decode("utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise InputError(f"Cannot read {place} as UTF-8 text: {error}") from error
    if "\0" in text:
        raise InputError(f"{place} is not UTF-8 text. Save it as UTF-8.")
    return text


def _cells(text: str, separator: str) -> list[list[str]]:
    lines = io.StringIO(text, newline=None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")
    try:
        rows = ([cell.strip() for cell in row] for row in reader)
        return [cells for cells in rows if any(cells) and not cells[0].startswith("```")]
    except csv.Error:  # A quotation mark that this separator leaves open.
        return []


def _split(text: str, separator: str) -> list[list[str]]:
    rows = ([cell for cell in row if cell] for row in _cells(text, separator))
    return [row for row in rows if not row[0].startswith("#")]
