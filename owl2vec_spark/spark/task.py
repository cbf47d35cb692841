"""The executor's side of a step: unpack a partition's inputs, call the step, pack its outputs."""

import gc
import logging.handlers
import pickle
import sys
import uuid
import zipimport
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa

from owl2vec_spark.errors import OWL2VecError
from owl2vec_spark.progress import log
from owl2vec_spark.spark import packing
from owl2vec_spark.spark.datasets import Mapped, Part, Routed
from owl2vec_spark.storage.location import Location
from owl2vec_spark.storage.parquet import write_part

REPORT = "report"  # The name of the row that a partition sends to the driver.
Row = tuple[str, int, int, bytes]  # packing.PIECES


class Sent(NamedTuple):
    """What the driver learns of one partition's output table or large object."""

    about: pa.Schema | packing.Layout
    partitions: int = 1
    rows: int = 0
    references: tuple[tuple[int, bytes], ...] = ()


class Report(NamedTuple):
    outputs: dict[str, Any]
    messages: list[tuple[int, str]]
    error: OWL2VecError | None


@dataclass(frozen=True)
class Task:
    """All that travels in a closure. It holds no rows, beyond a few small pieces."""

    function: Callable[..., dict[str, Any]]
    partitions: int
    parts: list[int]
    tasks: int  # Task t of these runs parts[t::tasks].
    schemas: dict[str, pa.Schema]
    pieces: dict[int, list[Row]]
    constants: dict[str, Any]
    mapped: dict[str, tuple[packing.Layout, str | None]]  # with its file, unless it comes as rows
    scratch: str | None  # set where tasks can write files
    through_files: bool
    into: dict[str, str]

    def __call__(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        inbox, own = defaultdict(list, {part: [*rows] for part, rows in self.pieces.items()}), []
        for batch in batches:
            for row in zip(*(batch[n].to_pylist() for n in packing.PIECES.names), strict=True):
                if row[0] == REPORT:
                    own += self.parts[row[2] :: self.tasks]
                else:
                    inbox[row[1]].append(row)
        constants = self.constants | self._large_objects(inbox.pop(-1, [])) if own else {}
        for number in own:
            received = sorted(inbox.pop(number, []), key=_in_order)
            for row in self._run(Part(number, self.partitions), received, constants):
                yield pa.record_batch([[cell] for cell in row], schema=packing.PIECES)
        _prepare_for_the_next_task()

    def _large_objects(self, rows: list[Row]) -> dict[str, Any]:
        found = {}
        for name, (layout, uri) in self.mapped.items():
            own = (row[3] for row in sorted(rows, key=_in_order) if _input(row) == name)
            memory = packing.map_file(Location.of(uri)) if uri else bytearray().join(own)
            found[name] = packing.load(layout, memory)
        return found

    def _run(self, part: Part, received: list[Row], constants: dict[str, Any]) -> Iterator[Row]:
        outputs, error = {}, None
        log.addHandler(records := logging.handlers.BufferingHandler(sys.maxsize))
        log.setLevel(logging.INFO)
        try:
            tables = {
                name: packing.unpack((row[3] for row in received if _input(row) == name), schema)
                for name, schema in self.schemas.items()
            }
            received.clear()
            outputs = self.function(part, **tables, **constants)
            del tables
        except OWL2VecError as raised:  # Spark would try again, and then bury the message.
            error = raised
        finally:
            log.removeHandler(records)
        for name, value in outputs.items():
            if isinstance(value, Mapped):
                outputs[name] = yield from self._send_object(name, value.value)
            elif isinstance(value, pa.Table | Routed):
                outputs[name] = yield from self._send_table(name, part.number, value)
        messages = [(record.levelno, record.getMessage()) for record in records.buffer]
        yield REPORT, part.number, 0, pickle.dumps(Report(outputs, messages, error))

    def _new_file(self, name: str) -> Location:
        # A name of its own, since Spark may run a task twice at once.
        return Location.of(f"{self.scratch}/files/{name}/{uuid.uuid4().hex}")

    def _send_table(self, name: str, number: int, value: pa.Table | Routed) -> Any:
        routed = value if isinstance(value, Routed) else Routed(value, number, number + 1)
        references, order = [], number << 32
        if name in self.into and self.scratch:
            write_part(Location.of(self.into[name]), routed.table, number)
        elif self.through_files and self.scratch:
            with (file := self._new_file(name)).create() as sink:
                for part, rows in routed.split():
                    start = sink.tell()
                    packing.write_stream(rows, sink)
                    references.append(
                        (part, packing.reference(file.uri, start, sink.tell() - start))
                    )
        else:
            for part, rows in routed.split():
                for data in packing.pack(rows):
                    yield name, part, (order := order + 1), data
        return Sent(routed.table.schema, routed.partitions, len(routed.table), tuple(references))

    def _send_object(self, name: str, value: Any) -> Any:
        layout, runs = packing.lay_out(value)
        if self.scratch:
            with (file := self._new_file(name)).create() as sink:
                sink.writelines(runs)
            return Sent(layout, references=((-1, file.uri.encode()),))
        for order, data in enumerate(packing.in_pieces(runs)):
            yield name, -1, order, data
        return Sent(layout)


def _input(row: Row) -> str:
    """A row that comes in is named after its input and the number of its source."""
    return row[0].partition(" ")[0]


def _in_order(row: Row) -> tuple[str, int]:
    return row[0], row[2]


def _prepare_for_the_next_task() -> None:
    """Spark's worker does two things around each task that take longer than a short task.

    It collects garbage through all that numba and pandas have made, and has the importer of each
    package in its zips read that zip's whole directory again.
    """
    pa.default_memory_pool().release_unused()
    gc.collect()
    gc.freeze()
    for path, importer in list(sys.path_importer_cache.items()):
        if isinstance(importer, zipimport.zipimporter):
            del sys.path_importer_cache[path]
