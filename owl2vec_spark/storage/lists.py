"""Lists of terms and of pairs, as people save them from editors and spreadsheets."""

import csv
import io
import re
from collections.abc import Callable

from owl2vec_spark.errors import InputError
from owl2vec_spark.storage.location import Location

_IDENTIFIER = re.compile(r"<?([A-Za-z][\w.+-]*)?:[^\s]+|[A-Za-z]+_\d+")
_HEADING = re.compile(
    r"(seed|term|entit(y|ie)|class(e)?|iri|uri|curie|id(entifier)?|name|label|head|tail|child"
    r"|parent|sub|super|subject|object|individual|instance|type|source|target|go|[\s_-])+s?",
    re.IGNORECASE,
)
_UPPER_END = re.compile(r"tail|parent|super|object|type|target", re.IGNORECASE)


def read_rows(place: Location, knows: Callable[[str], bool], width: int = 1) -> list[list[str]]:
    """The rows of a file whose first `width` cells name terms.

    Blank rows, `#` comments, a title and a header are passed over. A row is a title or header
    only if it comes before the first term, and it either is a usual column name or stands
    above identifiers without holding one. So a misspelt first term is reported, never skipped.
    Pairs come head first, also where the header says `parent, child`.
    """
    text = _text(place)

    def readable(row: list[str]) -> bool:
        return len(row) >= width and all(_IDENTIFIER.fullmatch(c) or knows(c) for c in row[:width])

    def fit(rows: list[list[str]]) -> tuple[int, int]:
        sample = [row for row in rows[:200] if len(row) >= width]
        known = sum(all(map(knows, row[:width])) for row in sample)
        return known, sum(len(row) > 1 for row in sample if readable(row))

    # The separator is the one under which most rows name terms. Labels may hold any of them, so
    # whole lines get the first try.
    rows = max((_split(text, separator) for separator in "\0\t,;| "), key=fit)
    first = next((at for at, row in enumerate(rows) if readable(row)), len(rows))
    by_id = first < len(rows) and _IDENTIFIER.fullmatch(rows[first][0])

    def is_heading(row: list[str]) -> bool:
        if by_id:
            return not any(_IDENTIFIER.fullmatch(cell) for cell in row)
        return all(_HEADING.fullmatch(cell) for cell in row[:width])

    header = [cell for cell in rows[first - 1][:2] if _HEADING.fullmatch(cell)] if first else []
    rows = [row for row in rows[:first] if not is_heading(row)] + rows[first:]
    if width == 2 and [bool(_UPPER_END.search(name)) for name in header] == [True, False]:
        rows = [[*row[1::-1], *row[2:]] for row in rows]
    if not rows:
        raise InputError(f"{place} lists no terms.")
    if short := next((row for row in rows if len(row) < width), None):
        raise InputError(f"{place}: the row {short} should hold {width} terms.")
    return rows


def read_records(place: Location, required: tuple[str, ...]) -> list[dict[str, str]]:
    """The rows below the header that names some columns, by lower-cased column name."""
    text = _text(place)
    # Under a header of one column, a comma is part of the text.
    for separator in "\t;,":
        rows = _cells(text, separator)
        for at, row in enumerate(rows[:20]):
            names = [cell.lower() for cell in row]
            if set(required) <= set(names):
                padded = (cells + [""] * len(names) for cells in rows[at + 1 :])
                return [dict(zip(names, cells, strict=False)) for cells in padded]
    raise InputError(f"{place} needs a header row with the columns {', '.join(required)}.")


def _text(place: Location) -> str:
    try:
        text = place.read_bytes().decode("utf-8-sig")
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
