"""What a syntax's reader fills: the triples of one file, and what else is known of it."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import pyarrow as pa

from owl2vec_spark.data import schemas
from owl2vec_spark.ontology.header import Header, header_rows
from owl2vec_spark.ontology.spool import Chunk, Frame, Spool
from owl2vec_spark.ontology.syntaxes.mapping import Triples
from owl2vec_spark.ontology.terms import normalise

CHUNK_ROWS = 2**18


class Unreadable(Exception):
    """Why some bytes are not an ontology. The caller, who knows the file's name, adds it."""


@dataclass
class Skipped:
    """How often each kind of thing was left out, and the line of the first, where known."""

    kinds: dict[str, tuple[int, int | None]] = field(default_factory=dict)

    def add(self, what: str, line: int | None = None, count: int = 1) -> None:
        if count:
            earlier, first_line = self.kinds.get(what, (0, line))
            self.kinds[what] = (earlier + count, first_line)

    def absorb(self, other: Skipped) -> None:
        for what, (count, line) in other.kinds.items():
            self.add(what, line, count)


class Document:
    """Takes triples in batches, tidies them, and passes them on to a spool in chunks.

    `scope` goes into the label of each blank node, so that no other document has that node.
    """

    def __init__(self, name: str, scope: str, spool: Spool) -> None:
        self.name, self.scope, self._spool = name, scope, spool
        self.restart()

    def restart(self) -> None:
        """Forget what has been read, so that another parser can try."""
        self.triples = Triples(self.add)  # for the readers that write them one by one
        self.prefixes: dict[str, str] = {}
        self.skipped = Skipped()
        self.projected = False
        self.rows = 0
        self.chunks: list[Chunk | Frame] = []
        self._pending: list[pa.RecordBatch] = []
        self._header_rows: list[tuple[str, str, str]] = []

    def add(self, batch: pa.RecordBatch) -> None:
        """Add triples in `schemas.TRIPLES`."""
        if len(batch):
            self._pending.append(batch := normalise(batch, self.scope))
            self._header_rows += header_rows(batch)
            self.rows += len(batch)
        if sum(map(len, self._pending)) >= CHUNK_ROWS:
            self._flush()

    def finish(self) -> Document:
        self.triples.finish()
        self._flush()
        return self

    def absorb(self, later: Document) -> None:
        """Add a later portion of the same file or DataFrame."""
        self.rows += later.rows
        self.chunks += later.chunks
        self._header_rows += later._header_rows
        self.skipped.absorb(later.skipped)
        self.projected |= later.projected

    @cached_property
    def header(self) -> Header:
        return Header.of(self._header_rows)

    def _flush(self) -> None:
        if self._pending:
            table = pa.Table.from_batches(self._pending, schemas.TRIPLES)
            self.chunks.append(self._spool.keep(table))
            self._pending = []
