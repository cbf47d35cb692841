"""Tables in partitions, and what a step may return."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from owl2vec_spark.data.arrays import Ints, Ragged, hash_rows
from owl2vec_spark.errors import InputError
from owl2vec_spark.storage.location import Location


class Piece(NamedTuple):
    """Some rows of a partition: a table, a Parquet file, or bytes from `packing`."""

    part: int
    order: int
    rows: pa.Table | Location | bytes


@dataclass(frozen=True)
class Dataset:
    """A table in partitions 0 to `partitions` - 1, any of which may be empty.

    A source is a list of pieces, or pieces that Spark holds: a DataFrame of packing.PIECES, or
    the folder that it wrote them to. A partition's rows come in the order of the sources, then
    of the partitions that sent them, then as they were sent.
    """

    schema: pa.Schema
    partitions: int = 1
    sources: tuple[Any, ...] = ()
    rows: int | None = None  # None where counting would take a job
    scratch: tuple[Location, ...] = ()  # what `Flow.drop` deletes

    @classmethod
    def of(cls, *tables: pa.Table) -> Dataset:
        """Tables on the driver, a partition each."""
        pieces = [Piece(part, 0, table) for part, table in enumerate(tables)]
        return cls(tables[0].schema, len(tables), (pieces,), sum(map(len, tables)))

    @classmethod
    def stored(cls, folder: Location, schema: pa.Schema, rows: int | None = None) -> Dataset:
        """A folder of Parquet, in which `part-00003…` is partition 3. A missing column is null."""
        if not (files := folder.parts()):
            raise InputError(f"{folder} is missing or empty.")
        pieces = [Piece(part_number(file.name), at, file) for at, file in enumerate(files)]
        return cls(schema, max(piece.part for piece in pieces) + 1, (pieces,), rows)

    def select(self, *names: str) -> Dataset:
        """Only these columns are read from Parquet."""
        return dataclasses.replace(self, schema=pa.schema(map(self.schema.field, names)))

    @property
    def files(self) -> list[Location]:
        """Its Parquet files, if it is stored."""
        pieces = (piece for source in self.sources if isinstance(source, list) for piece in source)
        return [piece.rows for piece in pieces if isinstance(piece.rows, Location)]

    @property
    def is_on_driver(self) -> bool:
        return all(
            isinstance(source, list) and all(isinstance(piece.rows, pa.Table) for piece in source)
            for source in self.sources
        )

    def to_json(self) -> list[Any]:
        """For a step's output in shared scratch files, so that another job can go on from it."""
        sources = [
            [(*piece[:2], piece.rows.decode()) for piece in it] if isinstance(it, list) else it.uri
            for it in self.sources
        ]
        schema, scratch = self.schema.serialize().hex().decode(), [it.uri for it in self.scratch]
        return [schema, self.partitions, sources, self.rows, scratch]

    @classmethod
    def from_json(cls, noted: list[Any], spark: Any) -> Dataset:
        schema, partitions, sources, rows, scratch = noted
        sources = tuple(
            Location.of(it, spark)
            if isinstance(it, str)
            else [Piece(part, order, rows.encode()) for part, order, rows in it]
            for it in sources
        )
        schema = pa.ipc.read_schema(pa.py_buffer(bytes.fromhex(schema)))
        return cls(
            schema, partitions, sources, rows, tuple(Location.of(it, spark) for it in scratch)
        )

    def __add__(self, other: Dataset) -> Dataset:
        """The rows of both, partition by partition."""
        rows = None if self.rows is None or other.rows is None else self.rows + other.rows
        partitions = max(self.partitions, other.partitions)
        sources, scratch = self.sources + other.sources, self.scratch + other.scratch
        return Dataset(self.schema, partitions, sources, rows, scratch)


def part_number(name: str) -> int:
    return int(match[1]) if (match := re.match(r"part-(\d+)", name)) else 0


class Routed(NamedTuple):
    """A step's output in which row i goes to partition `to[i]` of `partitions`."""

    table: pa.Table
    to: Ints | int
    partitions: int

    def split(self) -> Iterator[tuple[int, pa.Table]]:
        if isinstance(self.to, int) or self.partitions == 1:
            yield self.to if isinstance(self.to, int) else 0, self.table
            return
        groups = Ragged.grouped(self.to.astype(np.int64), self.partitions)
        is_sorted = (self.to[1:] >= self.to[:-1]).all()
        for part in np.flatnonzero(groups.lengths).tolist():
            rows = groups.row(part)
            yield part, self.table.slice(rows[0], len(rows)) if is_sorted else self.table.take(rows)


@dataclass(frozen=True)
class Mapped:
    """A large object that every task of a step needs, such as the graph's CSR arrays.

    A step returns `Mapped(value)`, or the driver calls `Flow.mapped(value)`. Passed to a later
    step as a constant, it arrives as the value. Its numpy and Arrow buffers travel as a file
    that is mapped into memory, so the tasks of a machine share one copy.
    """

    value: Any


class Part(NamedTuple):
    """The partition that a step is called for, and how many partitions its keys spread over."""

    number: int
    partitions: int

    def by_key(self, table: pa.Table, *columns: str) -> Routed:
        """Rows with equal strings or integers in these columns meet, in any step of one flow."""
        if self.partitions == 1:
            return Routed(table, 0, 1)
        hashes = hash_rows(table.select(columns))
        return Routed(table, hashes % np.uint64(self.partitions), self.partitions)

    def to(self, table: pa.Table, parts: Ints | int) -> Routed:
        return Routed(table, parts, self.partitions)

    def by_range(self, table: pa.Table, column: str, starts: Iterable[int]) -> Routed:
        """Partition i gets the numbers from starts[i] to below starts[i + 1]."""
        bounds = np.asarray(starts)
        parts = np.searchsorted(bounds, np.asarray(table[column]), "right") - 1
        return Routed(table, parts, len(bounds) - 1)
