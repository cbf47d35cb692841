"""From Oxigraph's parsers to Arrow, with no Python code run for each triple.

Oxigraph writes what it parses as canonical N-Triples, and each block of that is cut into columns
at the positions of its spaces and quotes.
"""

import json
import re
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyoxigraph

from owl2vec_spark.data import schemas
from owl2vec_spark.ontology.content import Stream
from owl2vec_spark.ontology.document import Document, Skipped, Unreadable
from owl2vec_spark.ontology.terms import LANG_STRING, STRING, relabel, text_bytes

Sink = Callable[[pa.RecordBatch], None]

# Small enough to stay in the processor's cache through the passes over it.
_BLOCK_BYTES = 2**21
_END = b" .\n"
_NODE = rb"<(.*?)>|(_:\S+)"
_STATEMENT = (
    rb'(?s)(?:%b) <(.*?)> (?:(<<\(.*?\)>>)|%b|"((?:[^"\\]|\\.)*)"(?:@(.*?)|\^\^<(.*?)>)?) \.\n'
    % (_NODE, _NODE)
)


def read(
    source: bytes | Stream, syntax: pyoxigraph.RdfFormat, base: str, document: Document
) -> None:
    """Read a syntax in which a blank node may have no label."""
    numbering = _Numbering()

    def add(batch: pa.RecordBatch) -> None:
        document.add(relabel(batch, numbering.rename))

    document.prefixes = parse(source, syntax, base, add, document.skipped)


def parse(
    source: Any, syntax: pyoxigraph.RdfFormat, base: str | None, add: Sink, skipped: Skipped
) -> dict[str, str]:
    """Give `add` the triples of all the graphs in a document, and return its prefixes."""
    try:
        # Published ontologies hold IRIs and language tags that a strict parser refuses.
        parser = pyoxigraph.parse(source, syntax, base_iri=base, lenient=True)
        columns = _Columns(add, skipped)
        triples: Iterable[Any] = parser
        if syntax.supports_datasets:
            triples = map(pyoxigraph.Quad.triple.__get__, parser)  # type: ignore[attr-defined]
        pyoxigraph.serialize(triples, columns, pyoxigraph.RdfFormat.N_TRIPLES)  # type: ignore[arg-type]
    except SyntaxError as error:
        raise Unreadable(f"it is not valid {syntax.name}: {error.msg}") from error
    columns.cut(len(columns.pending))
    return dict(sorted(parser.prefixes.items()))


class _Numbering:
    """Oxigraph draws labels at random. These become numbers, in the order in which they come."""

    def __init__(self) -> None:
        self._count = 0
        # Sorted labels with their numbers. Each run is under half as long as the one before.
        self._runs: list[tuple[np.ndarray, np.ndarray]] = []

    def rename(self, labels: pa.Array) -> pa.Array:
        is_drawn = pc.match_substring_regex(labels, "^_:[0-9a-f]{20,32}$")
        if not pc.any(is_drawn).as_py():
            return labels
        drawn = labels.filter(is_drawn).dictionary_encode()
        numbers = pa.array(self._numbers(np.array(drawn.dictionary.to_pylist(), "S34")))
        # No syntax allows a label that begins with a hyphen, so these are nobody's own.
        renamed = pc.binary_join_element_wise("_:-", numbers.cast(pa.string()), "")
        return pc.replace_with_mask(labels, is_drawn, renamed.take(drawn.indices))

    def _numbers(self, labels: np.ndarray) -> np.ndarray:
        numbers = np.full(len(labels), -1)
        for known, theirs in self._runs:
            at = np.minimum(np.searchsorted(known, labels), len(known) - 1)
            numbers = np.where(known[at] == labels, theirs[at], numbers)
        if len(new := np.flatnonzero(numbers < 0)):
            numbers[new] = self._count + np.arange(len(new))
            self._count += len(new)
            run = [labels[new], numbers[new]]
            while self._runs and len(self._runs[-1][0]) <= 2 * len(run[0]):
                run = [np.concatenate(pair) for pair in zip(self._runs.pop(), run, strict=True)]
            order = np.argsort(run[0], kind="stable")
            self._runs.append((run[0][order], run[1][order]))
        return numbers


class _Columns:
    """A file to write N-Triples to."""

    def __init__(self, add: Sink, skipped: Skipped) -> None:
        self.pending, self.add, self.skipped = bytearray(), add, skipped

    def write(self, data: bytes) -> int:
        self.pending += data
        if len(self.pending) >= _BLOCK_BYTES and _END in data:
            self.cut(self.pending.rfind(_END) + len(_END))
        return len(data)

    def flush(self) -> None:
        """Blocks are cut by size alone."""

    def cut(self, size: int) -> None:
        if size:
            block, self.pending = self.pending, self.pending[size:]
            del block[size:]
            batch = _split(block)
            self.add(_match(block, self.skipped) if batch is None else batch)


def _split(block: bytearray) -> pa.RecordBatch | None:
    """The columns of a block, or None if it holds an IRI with white space, or a triple term."""
    text = np.frombuffer(block, np.uint8)
    gaps = np.flatnonzero(text <= ord(" "))
    newlines = np.flatnonzero(text[gaps] == ord("\n"))
    if np.diff(newlines, prepend=-1).min() < 4:
        return None
    firsts = np.concatenate(([0], newlines[:-1] + 1))
    start = np.concatenate(([0], gaps[newlines[:-1]] + 1))
    after_subject, after_predicate, end = gaps[firsts], gaps[firsts + 1], gaps[newlines] - 2
    named = text[start] == ord("<")
    opening = text[after_predicate + 1]
    literal, named_value = opening == ord('"'), opening == ord("<")
    regular = (
        (~named | (text[after_subject - 1] == ord(">")))
        & (text[after_subject + 1] == ord("<"))
        & (text[after_predicate - 1] == ord(">"))
        & (literal | (newlines - firsts == 3))
        & (text[end + 1] == ord("."))
    )
    if not regular.all():
        return None

    value_end = end - named_value
    quotes = np.flatnonzero(text == ord('"'))
    value_end[literal] = quotes[np.searchsorted(quotes, end[literal]) - 1]
    tagged = literal & (text[value_end + 1] == ord("@"))
    typed = literal & (text[value_end + 1] == ord("^"))
    bounds = [
        *(start + named, after_subject - named),
        *(after_subject + 2, after_predicate - 1),
        *(after_predicate + 1 + (literal | named_value), value_end),
        *(np.select([tagged, typed], [value_end + 2, value_end + 4], end), end - typed),
    ]
    # The block as an array of strings: each wanted piece, then the punctuation that follows it.
    offsets = np.column_stack(bounds).astype(np.int32).ravel()
    pieces = pa.StringArray.from_buffers(
        len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(block)
    )
    rows = np.arange(0, len(offsets), len(bounds))
    subject, predicate, value = (pieces.take(rows + column) for column in (0, 2, 4))
    language = pieces.take(pa.array(rows + 6, mask=~tagged))
    implied = pa.array([STRING, LANG_STRING]).take(pa.array(tagged.view(np.int8), mask=~literal))
    datatype = pc.coalesce(pieces.take(pa.array(rows + 6, mask=~typed)), implied)
    columns = [subject, predicate, _unescape(value, literal), datatype, language]
    return pa.RecordBatch.from_arrays(columns, schema=schemas.TRIPLES)


def _unescape(values: pa.StringArray, literal: np.ndarray) -> pa.StringArray:
    backslashes = np.flatnonzero(text_bytes(values) == ord("\\"))
    if not len(backslashes):
        return values
    offsets = np.frombuffer(values.buffers()[1], np.int32)[: len(values) + 1]
    escaped = np.zeros(len(values), bool)
    escaped[np.searchsorted(offsets, backslashes, "right") - 1] = True
    mask = pa.array(escaped & literal)
    # The escapes of canonical N-Triples are those of JSON.
    texts = json.loads(
        "[" + ",".join(f'"{text}"' for text in values.filter(mask).to_pylist()) + "]"
    )
    return pc.replace_with_mask(values, mask, pa.array(texts, pa.string()))


def _match(block: bytearray, skipped: Skipped) -> pa.RecordBatch:
    """The slow way, for a block that `_split` cannot take."""
    rows: list[tuple[str | None, ...]] = []
    for statement in re.finditer(_STATEMENT, block):
        iri, blank, predicate, term, value_iri, value_blank, text, language, datatype = (
            None if group is None else group.decode() for group in statement.groups()
        )
        if term is not None:
            skipped.add("RDF 1.2 triple terms")
        elif text is None:
            rows.append((blank or iri, predicate, value_blank or value_iri, None, None))
        else:
            datatype = datatype or (STRING if language is None else LANG_STRING)
            rows.append((blank or iri, predicate, json.loads(f'"{text}"'), datatype, language))
    columns = list(zip(*rows, strict=True)) or [()] * len(schemas.TRIPLES)
    return pa.RecordBatch.from_arrays(
        [pa.array(column, pa.string()) for column in columns], schema=schemas.TRIPLES
    )
