"""The driver's side of a step on Spark: one job, which shuffles each partition's rows to a task.

Only DataFrame calls are used, so this works under Spark Connect and on serverless, where RDDs,
broadcast variables and caches are forbidden.
"""

from __future__ import annotations

import atexit
import pickle
import shutil
import tempfile
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, partial, reduce
from itertools import chain
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from owl2vec_spark.errors import InputError
from owl2vec_spark.progress import log
from owl2vec_spark.spark import packing
from owl2vec_spark.spark.datasets import Dataset, Mapped, Piece
from owl2vec_spark.spark.packing import PIECES
from owl2vec_spark.spark.session import Session, resolve
from owl2vec_spark.spark.shipping import (
    collect,
    default_partitions,
    explaining,
    in_tasks,
    is_local,
    spark_schema,
    to_dataframe,
    write_frame,
)
from owl2vec_spark.spark.task import REPORT, Report, Row, Sent, Task
from owl2vec_spark.storage.location import Location
from owl2vec_spark.storage.parquet import write_part

# Pieces that the driver holds travel in the closure up to this size, and as rows beyond it.
CLOSURE_BYTES = 2**20


class Jobs:
    def __init__(self, session: Session, scratch: Location | None) -> None:
        self._spark = resolve(session)
        self.slots = default_partitions(self._spark)
        if scratch is None and is_local(self._spark):
            # A DataFrame that the caller keeps may read from here at any time.
            atexit.register(shutil.rmtree, folder := tempfile.mkdtemp(prefix="owl2vec-"), True)
            scratch = Location.of(folder)
        self.scratch = scratch
        self._opened: dict[str, bool] = {}

    def opens(self, file: Location) -> bool:
        if _needs_jvm(file):
            return False
        if file.uri.startswith("file:") and is_local(self._spark):
            return True
        probe = partial(_probe, file.uri, _sample(file))
        tasks = self._spark.range(0, 8, 1, min(8, self.slots)).mapInArrow(probe, "found boolean")
        with explaining():
            return all(row.found for row in tasks.collect())

    @cached_property
    def _has_files(self) -> bool:
        """Whether tasks can open the scratch folder. Otherwise Spark reads and writes for them."""
        if self.scratch is None:
            return False
        (mark := self.scratch / uuid.uuid4().hex).write_bytes(uuid.uuid4().bytes)
        found = self.opens(mark)
        mark.delete()
        if not found and mark.uri.startswith("file:"):
            raise _unshared(self.scratch.parent)
        return found

    def run(
        self,
        function: Any,
        partitions: int,
        inputs: Mapping[str, Dataset],
        parts: list[int],
        into: Mapping[str, Location],
        through_files: bool,
        constants: dict[str, Any],
    ) -> dict[str, Any]:
        """See Flow.step."""
        large = {name: c.value for name, c in constants.items() if isinstance(c, Mapped)}
        as_rows = {name: it for name, (_, it) in large.items() if isinstance(it, Dataset)}
        # A task receives such an object once, however many partitions it runs.
        tasks = min(len(parts), self.slots if as_rows else len(parts))
        frame, pieces = self._inbox(inputs, as_rows, parts, tasks)
        folder = self.scratch / uuid.uuid4().hex[:12] if self.scratch else None
        task = Task(
            *(function, partitions, parts, tasks),
            {name: dataset.schema for name, dataset in inputs.items()},
            pieces,
            {name: value for name, value in constants.items() if name not in large},
            {name: (it[0], None if name in as_rows else it[1]) for name, it in large.items()},
            folder.uri if folder and self._has_files else None,
            through_files,
            {name: place.uri for name, place in into.items()},
        )
        rows = frame.mapInArrow(lambda batches: task(batches), spark_schema(PIECES))
        sources = self._keep(rows, None if through_files and self._has_files else folder)
        reports: list[Report] = [pickle.loads(piece.rows) for piece in sorted(sources[REPORT])]
        for level, message in dict.fromkeys(said for it in reports for said in it.messages):
            log.log(level, "%s", message)
        if error := next((report.error for report in reports if report.error), None):
            raise error

        outputs: dict[str, Any] = {}
        for name in reports[0].outputs:
            values = [report.outputs[name] for report in reports]
            outputs[name] = values
            if isinstance(values[0], Sent):
                outputs[name] = _received(values, sources.get(name), name, folder)
            if name in into:
                outputs[name] = self._stored(outputs[name], parts, into[name])
        return outputs

    def _inbox(
        self,
        inputs: Mapping[str, Dataset],
        for_all: Mapping[str, Dataset],
        parts: list[int],
        tasks: int,
    ) -> tuple[DataFrame, dict[int, list[Row]]]:
        """A DataFrame with a partition for each task, and the pieces for the closure."""
        task_of = {part: at % tasks for at, part in enumerate(parts)}
        frames, held = self._sources({**inputs, **for_all}, {-1, *parts})
        pieces = defaultdict(list)
        if sum(len(row[3]) for row in held) > CLOSURE_BYTES:
            frames.append(self._as_frame(held))
        else:
            for row in held:
                pieces[row[1]].append(row)
        # Each task gets a row that tells it its number.
        cells = f"'{REPORT}' name", "-2 part", "id `order`", "binary('') `rows`", "int(id) task"
        inbox = self._spark.range(0, tasks, 1, tasks).selectExpr(*cells)
        if not frames:
            return inbox, dict(pieces)
        numbers = ", ".join(f"{part}, array({task})" for part, task in task_of.items())
        destinations = f"explode(map(-1, sequence(0, {tasks - 1}), {numbers})[part]) task"
        rows = _union(frames).where(sql.col("part").isin(-1, *parts))
        return in_tasks(inbox.union(rows.selectExpr("*", destinations)), tasks), dict(pieces)

    def _sources(
        self, datasets: Mapping[str, Dataset], parts: set[int]
    ) -> tuple[list[DataFrame], list[Row]]:
        """The pieces of some partitions: those that Spark can read, and those on the driver."""
        frames, held = [], []
        for name, dataset in datasets.items():
            for number, source in enumerate(dataset.sources):
                label = f"{name} {number:06}"
                if not isinstance(source, list):
                    frames.append(self._read(source).select(sql.lit(label), *PIECES.names[1:]))
                    continue
                unopened = defaultdict(list)
                for part, order, rows in (piece for piece in source if piece.part in parts):
                    if isinstance(rows, bytes):
                        held.append((label, part, order, rows))
                    elif not isinstance(rows, Location) or not self._reaches(rows):
                        packed = enumerate(packing.pack(packing.unpack([rows], dataset.schema)))
                        held += [(label, part, order << 32 | at, data) for at, data in packed]
                    elif self._has_files and not _needs_jvm(rows):
                        held.append((label, part, order << 32, packing.reference(rows.uri)))
                    else:
                        unopened[rows.parent.uri].append((rows, part, order << 32))
                frames += [self._whole_files(label, files) for files in unopened.values()]
        return [frame.toDF(*PIECES.names) for frame in frames], held

    def _whole_files(self, label: str, files: list[tuple[Location, int, int]]) -> DataFrame:
        """Some Parquet files of one folder, each as a piece with its partition and order."""
        places = [(sql.lit(file.name), sql.array(*map(sql.lit, place))) for file, *place in files]
        place = sql.create_map(*chain(*places))[sql.substring_index("path", "/", -1)]
        read = self._spark.read.format("binaryFile").load([file.pattern for file, *_ in files])
        return read.select(sql.lit(label), place[0].cast("int"), place[1].cast("long"), "content")

    def _reaches(self, file: Location) -> bool:
        """A file on the driver's own disk is out of a cluster's reach, unless it is mounted."""
        if self.scratch is None:
            return False
        if not file.uri.startswith("file:") or is_local(self._spark):
            return True
        # The scratch folder lies in the run, whose other tables are then shared too.
        return file.uri.startswith(self.scratch.parent.uri + "/") or self._opens_folder(file)

    def _opens_folder(self, file: Location) -> bool:
        if file.parent.uri not in self._opened:
            self._opened[file.parent.uri] = self._has_files and self.opens(file)
        return self._opened[file.parent.uri]

    def _as_frame(self, rows: list[Row]) -> DataFrame:
        table = pa.table(list(map(list, zip(*rows, strict=True))), schema=PIECES)
        if self.scratch is None:
            return to_dataframe(self._spark, table)
        # Through a file, since the driver's JVM would hold all the rows of a DataFrame.
        write_part(folder := self.scratch / uuid.uuid4().hex[:12], table, 0)
        return self._read(folder)

    def _read(self, source: Location | DataFrame) -> DataFrame:
        if not isinstance(source, Location):
            return source
        return self._spark.read.schema(spark_schema(PIECES)).parquet(source.pattern)

    def _keep(self, rows: DataFrame, folder: Location | None) -> dict[str, Any]:
        """Run the job. For each name: its pieces on the driver, or the folder that holds them."""
        sources: dict[str, Any] = defaultdict(list)
        with explaining():
            if folder is None:
                table = collect(rows, PIECES)
            else:
                write_frame(rows, folder / "rows", by="name")
                for child in (folder / "rows").parts():
                    sources[child.name.removeprefix("name=")] = child
                reports = sources.pop(REPORT, None)
                table = reports.read_table() if reports else PIECES.empty_table()
        for row in table.to_pylist():
            sources[row.pop("name", REPORT)].append(Piece(**row))
        return sources

    def _stored(self, dataset: Dataset, parts: list[int], folder: Location) -> Dataset:
        """See that a step's output is in its folder, where the tasks could not write it."""
        if self.scratch is None:
            for part in parts:
                rows = (piece.rows for piece in sorted(dataset.sources[0]) if piece.part == part)
                write_part(folder, packing.unpack(rows, dataset.schema), part)
        elif not self._has_files:
            write_frame(self.frame(dataset, ordered=True), folder)
        stored = Dataset.stored(folder, dataset.schema, dataset.rows)
        if self._has_files and not {piece.part for piece in stored.sources[0]} >= set(parts):
            raise _unshared(folder)
        return stored

    def mapped(self, value: Any) -> Mapped:
        layout, runs = packing.lay_out(value)
        if self.scratch is None or not self._has_files:
            pieces = [Piece(-1, at, data) for at, data in enumerate(packing.in_pieces(runs))]
            return Mapped((layout, Dataset(PIECES, sources=(pieces,))))
        with (file := self.scratch / uuid.uuid4().hex).create() as sink:
            sink.writelines(runs)
        return Mapped((layout, file.uri))

    def collect(self, source: Location | DataFrame) -> list[Piece]:
        names = PIECES.names[1:]
        if isinstance(source, Location):
            return [Piece(**row) for row in source.read_table(names).to_pylist()]
        return [Piece(**row) for row in collect(source, PIECES).select(names).to_pylist()]

    def from_frame(self, frame: DataFrame, schema: pa.Schema, partitions: int) -> Dataset:
        def pack(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            from pyspark import TaskContext

            task = context.partitionId() if (context := TaskContext.get()) else 0
            for at, batch in enumerate(batches):
                for more, data in enumerate(packing.pack(pa.Table.from_batches([batch]))):
                    row = "rows", (task + at) % partitions, task << 40 | at << 16 | more, data
                    yield pa.record_batch([[cell] for cell in row], schema=PIECES)

        rows = frame.select(*schema.names).mapInArrow(pack, spark_schema(PIECES))
        folder = self.scratch / uuid.uuid4().hex[:12] if self.scratch else None
        return Dataset(schema, partitions, (self._keep(rows, folder)["rows"],))

    def frame(self, dataset: Dataset, ordered: bool = False) -> DataFrame:
        """With `ordered`, each partition is Spark's partition of that number, in its own order."""
        frames, held = self._sources({"rows": dataset}, set(range(dataset.partitions)))
        schema = dataset.schema
        if held:
            frames.append(self._as_frame(held))
        if not frames:
            return to_dataframe(self._spark, schema.empty_table())

        def unpack(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for batch in batches:
                for cell in batch["rows"]:
                    yield from packing.unpack([cell.as_py()], schema).to_batches(10_000)

        rows = _union(frames).withColumn("task", sql.col("part"))
        rows = in_tasks(rows, dataset.partitions)
        rows = rows.sortWithinPartitions("name", "order") if ordered else rows
        return rows.mapInArrow(unpack, spark_schema(schema))


def _received(sent: list[Sent], source: Any, name: str, folder: Location | None) -> Any:
    """The Dataset or handle that the driver makes of what the partitions say that they sent."""
    references = [Piece(to, at, data) for at, it in enumerate(sent) for to, data in it.references]
    about, sources = sent[0].about, (source or references,)
    if isinstance(about, packing.Layout):
        return Mapped(
            (
                about,
                sent[0].references[0][1].decode() if references else Dataset(PIECES, 1, sources),
            )
        )
    scratch = (folder / "files" / name, folder / "rows" / f"name={name}") if folder else ()
    sizes = max(it.partitions for it in sent), sources, sum(it.rows for it in sent)
    return Dataset(about, *sizes, scratch)


def _union(frames: list[DataFrame]) -> DataFrame:
    # Before Spark 4, a DataFrame of Connect is no instance of the class that we import.
    return reduce(lambda left, right: left.union(right), frames)


def _needs_jvm(file: Location) -> bool:
    """Whether Python reaches a file only through the driver's JVM, which a task does not have."""
    return file.filesystem.type_name.startswith("py::")


def _sample(file: Location) -> tuple[int, bytes]:
    with file.open() as source:
        return source.size(), source.read(2**12)


def _probe(uri: str, sample: object, batches: Iterable[object]) -> Iterator[pa.RecordBatch]:
    list(batches)
    try:
        found = _sample(Location.of(uri)) == sample
    except (OSError, InputError):
        found = False
    yield pa.record_batch([[found]], ["found"])


def _unshared(folder: Location) -> InputError:
    return InputError(
        f"The executors cannot see {folder}. On a cluster, the output must be on a file system "
        "that they share with the driver."
    )
