"""CSV and TSV files, as people and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data import schemas
from owl2vec_spark.ontology.content import Content, lines_of
from owl2vec_spark.ontology.document import Document, Unreadable
from owl2vec_spark.ontology.syntaxes import kgx, tabular

_MOST_ROWS_ABOVE = 200
_LONGEST_CELL = 2**24
Row = tuple[int, list[str]]  # with the number of its first line


def read(content: Content, document: Document) -> None:
    separator, names, above = _layout(content.head.decode(errors="replace"))
    rows = _rows(islice(lines_of(content.text_blocks()), above, None), separator, names, above)
    by_id = None
    while True:
        # One flat list, since the garbage collector would visit a list for each row.
        lines, cells = [], []
        for line, row in islice(rows, tabular.BATCH_ROWS):
            lines.append(line)
            cells += row
        if not lines:
            return
        columns = [pa.array(cells[at :: len(names)], pa.string()) for at in range(len(names))]
        table = pa.table(columns, names)
        if kgx.are_nodes(names):
            kgx.add_nodes(table, document)
            continue
        by_id = tabular.has_ids(table) if by_id is None else by_id
        if by_id:
            _refuse_mistyped_ids(table[tabular.find_columns(names)["subject"]], lines)
        tabular.add_table(table, document, by_id, lines)


def _layout(head: str) -> tuple[str, list[str], int]:
    """The separator, the columns' names, and how many lines come before the first triple."""
    lines = [line[: 2**16] for line in islice(io.StringIO(head, None), _MOST_ROWS_ABOVE)]
    widest: list[str] = []
    for at, line in enumerate(lines):
        for separator in "\t,;|":
            names = [name.strip() for name in next(_reader([line], separator), [])]
            filled = [name for name in names if name]
            if tabular.has_columns(names) or kgx.are_nodes(names):
                return separator, names, at + 1
            # A title has fewer cells than a triple.
            if len(widest) < 3 == len(filled) and re.match(tabular.IDENTIFIER, filled[0]):
                roles = iter(schemas.EDGES.names)
                return separator, [name and next(roles) for name in names], at
            widest = max(widest, filled, key=len) if not line.startswith("#") else widest
    raise tabular.lacks_columns(widest)


def _reader(lines: Iterable[str], separator: str) -> Any:
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    return csv.reader(lines, delimiter=separator)


def _rows(lines: Iterator[str], separator: str, names: list[str], above: int) -> Iterator[Row]:
    """The rows that are not blank, each as wide as the header."""
    ended: list[None] = []
    reader = _reader(chain(lines, iter(partial(ended.append, None), None)), separator)
    mark, width, line = re.escape(separator), len(names), above + 1
    another_row = rf"\n[^\n{mark}]*{mark}( ?[^\s{mark}]*[:_]|[A-Za-z])[^\s{mark}]*{mark}"
    stray = "has a quotation mark that is not closed. Close it, or remove it"
    try:
        for row in reader:
            after = above + reader.line_num + 1
            if ended or (after > line + 1 and any(re.search(another_row, cell) for cell in row)):
                raise Unreadable(f"line {line} {stray}")
            if len(row) != width:
                if any(cell.strip() for cell in row[width:]):
                    raise Unreadable(f"line {line} has {len(row)} cells, where others have {width}")
                is_remark = len(row) == 1 and row[0].startswith(("#", "```"))
                row = names if is_remark else (row + [""] * width)[:width]
            if row != names:  # Files that were joined end to end also repeat the header.
                yield line, row
            line = after
    except csv.Error as error:
        raise Unreadable(f"line {line} {stray} ({error})") from error


def _refuse_mistyped_ids(subjects: pa.ChunkedArray, lines: list[int]) -> None:
    """`EX 4` among `EX:1` and `EX:2` would be another entity than the one that was meant."""
    subjects = pc.utf8_trim_whitespace(subjects)
    is_id = pc.match_substring_regex(subjects, tabular.IDENTIFIER)
    if pc.all(is_id).as_py():
        return
    starts = pc.replace_substring_regex(
        subjects, r"(?s)^([A-Za-z]+)\W.*|^([A-Za-z]+)_\d+$", r"\1\2"
    )
    is_like_id = pc.and_not(pc.is_in(starts, starts.filter(is_id).unique()), is_id)
    is_mistyped = pc.and_(
        is_like_id, pc.match_substring_regex(subjects, r"^[A-Za-z]+[\W_]+\w*\d\w*$")
    )
    if (at := pc.index(is_mistyped, True).as_py()) >= 0:
        raise Unreadable(
            f"the subject {subjects[at].as_py()!r} at line {lines[at]} looks like a mistyped CURIE"
        )
