"""Applies a step to each partition: by plain calls, or by Spark.

A step is a pure, module-level function from Arrow tables to named outputs:

    def count_children(part: Part, links: pa.Table, least: int) -> dict[str, Any]:
        counts = links.group_by("object").aggregate([([], "count_all")])
        return {"counts": part.by_key(counts, "object"), "links": links.num_rows}

    out = flow.step(count_children, {"links": links}, least=2)

It is called for every partition, the empty ones too, and returns the same names each time.

    The step returns       The driver gets
    a table                a Dataset, in which the rows stay in this partition
    a Routed (see Part)    a Dataset, in which they have gone where they were sent
    Mapped(value)          a handle to give to a later step; one partition returns it
    anything else          a list of these values, by partition; they must be small

A step may log, and raise our own errors. Both reach the driver.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from owl2vec_spark.spark import packing
from owl2vec_spark.spark.datasets import Dataset, Mapped, Part, Piece, Routed
from owl2vec_spark.spark.session import Session, cores, uses_spark
from owl2vec_spark.storage.location import Location
from owl2vec_spark.storage.parquet import write_part

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

    from owl2vec_spark.spark.jobs import Jobs

Step = Callable[..., dict[str, Any]]
# A task then needs under 1 GB. One partition takes twice as many, as it spares the shuffles.
TRIPLES_IN_A_PARTITION = 500_000


class Flow:
    """Runs steps on Spark, or in this process if `spark` is None or a session that is not needed.

    `scratch` is a folder for the tables between steps, on storage that the executors share. With
    none, local Spark uses a temporary folder, and a cluster passes them through the driver.
    `partitions` is how many partitions keys spread over.
    """

    def __init__(
        self, spark: Session | None = None, scratch: Location | None = None, partitions: int = 1
    ) -> None:
        self.spark, self.scratch, self.partitions = spark, scratch, partitions

    @property
    def on_spark(self) -> bool:
        return self.spark is not None and uses_spark(self.spark)

    @cached_property
    def jobs(self) -> Jobs:
        from owl2vec_spark.spark.jobs import Jobs

        assert self.spark is not None
        return Jobs(self.spark, self.scratch)

    @property
    def slots(self) -> int:
        """About how many partitions can run at once."""
        return self.jobs.slots if self.on_spark else cores()

    def size_for(self, triples: int, partitions: int | None = None) -> None:
        """Choose the number of partitions for an ontology, unless the user has."""
        wanted = -(-triples // TRIPLES_IN_A_PARTITION) if self.on_spark else 1
        self.partitions = partitions or (1 if wanted <= 2 else wanted + wanted % 2)

    def opens(self, file: Location) -> bool:
        """Whether a step can open this very file, as `Location.of(file.uri)`."""
        return not self.on_spark or self.jobs.opens(file)

    def step(
        self,
        function: Step,
        inputs: Mapping[str, Dataset] | None = None,
        /,
        *,
        parts: Iterable[int] | None = None,
        into: Mapping[str, Location] | None = None,
        through_files: bool = False,
        **constants: Any,
    ) -> dict[str, Any]:
        """Call `function(part, **inputs, **constants)` for each partition, or for those in `parts`.

        The tables named in `into` are written there, as a Parquet file for each partition; the
        caller has emptied those folders. Other tables go through Spark's shuffle. With
        `through_files` the tasks write them to scratch files where they can, which suits vectors,
        and makes a quicker job of a step that returns no table to shuffle.
        """
        inputs, into = inputs or {}, into or {}
        most = max((dataset.partitions for dataset in inputs.values()), default=self.partitions)
        numbers = list(range(most) if parts is None else parts)
        if self.on_spark:
            arguments = inputs, numbers, into, through_files, constants
            return self.jobs.run(function, self.partitions, *arguments)
        given = {name: c.value if isinstance(c, Mapped) else c for name, c in constants.items()}
        readers = {name: self._reader(dataset) for name, dataset in inputs.items()}

        def call(number: int) -> dict[str, Any]:
            tables = {name: read(number) for name, read in readers.items()}
            outputs = function(Part(number, self.partitions), **tables, **given)
            with ThreadPoolExecutor(cores()) as writers:
                list(writers.map(lambda it: write_part(into[it], outputs[it], number), into))
            return outputs

        if len(numbers) == 1:
            return _gathered(numbers, [call(numbers[0])])
        with ThreadPoolExecutor(cores()) as threads:
            return _gathered(numbers, list(threads.map(call, numbers)))

    def stage(
        self,
        function: Step,
        inputs: Mapping[str, Dataset],
        /,
        *,
        into: Mapping[str, Location] | None = None,
        **constants: Any,
    ) -> dict[str, Any]:
        """Call `function(flow, into, **inputs, **constants)`, which runs steps.

        It returns Datasets, handles and small values by name, and passes `into` to the step that
        makes those tables. With one partition on Spark, one task runs all of it by plain calls,
        which spares a job for each step. So it must not open files.
        """
        if not self.on_spark or max(self.partitions, *(d.partitions for d in inputs.values())) > 1:
            return function(self, into or {}, **inputs, **constants)
        large: dict[str, Any] = {name: c for name, c in constants.items() if isinstance(c, Mapped)}
        small = {name: c for name, c in constants.items() if name not in large}
        whole: dict[str, Any] = {"stage": function, "small": small, "tables": list(inputs)}
        outputs = self.step(_whole_stage, inputs, into=into, through_files=True, **whole, **large)
        return {name: out[0] if isinstance(out, list) else out for name, out in outputs.items()}

    def save(self, tables: Mapping[str, Dataset], into: Mapping[str, Location]) -> dict[str, Any]:
        """Write Datasets to empty folders in one step, and return them as they are there."""
        if not self.on_spark or not all(dataset.is_on_driver for dataset in tables.values()):
            return self.step(_unchanged, tables, into=into, through_files=True)
        Flow().save(tables, into)
        return {name: Dataset.stored(into[name], it.schema, it.rows) for name, it in tables.items()}

    def mapped(self, value: Any) -> Mapped:
        """A handle for a large object that the driver has."""
        return self.jobs.mapped(value) if self.on_spark else Mapped(value)

    def collect(self, dataset: Dataset) -> pa.Table:
        """All of a Dataset on the driver, in the order of its partitions."""
        return pa.concat_tables(self.partitions_of(dataset))

    def partitions_of(self, dataset: Dataset) -> Iterator[pa.Table]:
        return map(self._reader(dataset), range(dataset.partitions))

    def _reader(self, dataset: Dataset) -> Callable[[int], pa.Table]:
        pieces = defaultdict(list)
        for source in dataset.sources:
            listed = source if isinstance(source, list) else self.jobs.collect(source)
            for piece in sorted(listed, key=lambda piece: piece.order):
                pieces[piece.part].append(piece.rows)
        return lambda part: packing.unpack(pieces.get(part, []), dataset.schema)

    def from_frame(self, frame: DataFrame, schema: pa.Schema) -> Dataset:
        """A DataFrame's columns of this schema, in no fixed order. It is computed once, now."""
        return self.jobs.from_frame(frame, schema, self.slots)

    def frame(self, dataset: Dataset) -> DataFrame:
        """A Dataset as an ordinary DataFrame, which is valid for as long as the Dataset is."""
        return self.jobs.frame(dataset)

    def drop(self, *datasets: Dataset) -> None:
        """Free the scratch space of Datasets that will not be read again."""
        for dataset in datasets:
            for folder in dataset.scratch:
                folder.delete()


def _gathered(numbers: list[int], outputs: list[dict[str, Any]]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for name in outputs[0]:
        values = [output[name] for output in outputs]
        if not isinstance(values[0], pa.Table | Routed):
            result[name] = values[0] if isinstance(values[0], Mapped) else values
            continue
        sent = [
            value if isinstance(value, Routed) else Routed(value, number, number + 1)
            for number, value in zip(numbers, values, strict=True)
        ]
        pieces = [Piece(to, at, rows) for at, one in enumerate(sent) for to, rows in one.split()]
        sizes = max(one.partitions for one in sent), (pieces,), sum(len(one.table) for one in sent)
        result[name] = Dataset(sent[0].table.schema, *sizes)
    return result


def _unchanged(part: Part, **tables: pa.Table) -> dict[str, Any]:
    return tables


def _whole_stage(
    part: Part, stage: Step, small: dict[str, Any], tables: list[str], **given: Any
) -> dict[str, Any]:
    flow = Flow()
    wrapped = {name: (Dataset.of if name in tables else Mapped)(it) for name, it in given.items()}
    outputs = stage(flow, {}, **wrapped, **small)
    return {name: flow.collect(v) if isinstance(v, Dataset) else v for name, v in outputs.items()}
