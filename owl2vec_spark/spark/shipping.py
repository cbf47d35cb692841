"""Moving Arrow tables between the driver and executors."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache, reduce
from itertools import count
from typing import TYPE_CHECKING

import pyarrow as pa

from owl2vec_spark.errors import InputError, OWL2VecError
from owl2vec_spark.spark.session import Session, cores, master_of, resolve
from owl2vec_spark.storage.hadoop import is_connect, lacks_filesystem
from owl2vec_spark.storage.location import Location

if TYPE_CHECKING:
    from pyspark.sql import DataFrame
    from pyspark.sql.types import StructType

ROW_BYTES = 8 * 2**20
_ROWS_IN_A_TASK = 4
_CLUSTER_PARTITIONS = 64
PACKED = pa.schema([("packed", pa.binary())])


def is_local(session: Session) -> bool:
    """Whether the executors are threads on this machine, and so see the driver's disk.

    A Connect client cannot tell: a server at localhost may be in a container or behind a tunnel.
    """
    spark = resolve(session)
    return not is_connect(spark) and _local_threads(spark) is not None


def default_partitions(session: Session) -> int:
    """One partition a core on local Spark; on a cluster, enough to fill a middling one."""
    return _local_threads(resolve(session)) or _CLUSTER_PARTITIONS


def _local_threads(session: Session) -> int | None:
    master = master_of(session) or ""
    if master != "local" and not master.startswith("local["):
        return None
    threads = master.removeprefix("local").strip("[]").split(",")[0] or "1"
    return int(threads) if threads.isdigit() else cores()


def spark_schema(schema: pa.Schema) -> StructType:
    from pyspark.sql.pandas.types import from_arrow_schema

    return from_arrow_schema(schema)


def _speaks_arrow() -> bool:
    """Spark 3.5 converts only through pandas. That mangles nulls, and refuses arrays unless the
    session has Arrow switched on, so there tables cross as rows of packed Arrow batches."""
    import pyspark

    # Databricks' 15.4 client has `toArrow`, and yet cannot make a DataFrame of an Arrow table.
    return int(pyspark.__version__.partition(".")[0]) >= 4


def to_dataframe(session: Session, table: pa.Table) -> DataFrame:
    spark, schema = resolve(session), spark_schema(table.schema)
    if not table.num_rows:
        return spark.createDataFrame([], schema)
    # A batch travels inside a task, and a cluster refuses a task of over 128 MB.
    rows = max(1, ROW_BYTES * table.num_rows // max(1, table.nbytes))
    batches = table.to_batches(rows)
    if _speaks_arrow():
        return spark.createDataFrame(pa.Table.from_batches(batches), schema)

    arrow_schema = table.schema

    def unpack(received: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in received:
            for cell in batch["packed"]:
                yield pa.ipc.read_record_batch(cell.as_buffer(), arrow_schema)

    packed = [(batch.serialize().to_pybytes(),) for batch in batches]
    if is_connect(spark):
        return spark.createDataFrame(packed, spark_schema(PACKED)).mapInArrow(unpack, schema)
    tasks = (
        spark.createDataFrame(packed[at : at + _ROWS_IN_A_TASK], spark_schema(PACKED)).coalesce(1)
        for at in range(0, len(packed), _ROWS_IN_A_TASK)
    )
    return reduce(lambda left, right: left.union(right), tasks).mapInArrow(unpack, schema)


def collect(frame: DataFrame, schema: pa.Schema) -> pa.Table:
    """The columns of a DataFrame that `schema` names, on the driver."""
    frame = frame.select(*schema.names)
    if _speaks_arrow():
        return frame.toArrow().cast(schema)

    def pack(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            for cast in pa.Table.from_batches([batch]).cast(schema).to_batches():
                yield pa.record_batch([[cast.serialize().to_pybytes()]], schema=PACKED)

    rows = frame.mapInArrow(pack, spark_schema(PACKED)).collect()
    batches = [pa.ipc.read_record_batch(pa.py_buffer(row[0]), schema) for row in rows]
    return pa.Table.from_batches(batches, schema)


def write_frame(frame: DataFrame, folder: Location, by: str | None = None) -> None:
    """Add a DataFrame to a folder of Parquet, in a subfolder for each value of `by`."""
    # A row of packed arrays is large, so these keep few of them in the JVM at once.
    options = {
        "parquet.block.size": str(2**22),
        "parquet.page.size.row.check.min": "1",
        "parquet.enable.dictionary": "false",
        "parquet.statistics.truncate.length": "16",
    }
    with explaining():
        frame.write.options(**options).parquet(folder.uri, mode="append", partitionBy=by)


_WRONG_PYTHON = re.compile(
    r"ModuleNotFoundError: [^\n]*|PYTHON_VERSION_MISMATCH|Cannot run program \"[^\"]*python[^\"]*\""
)


@contextmanager
def explaining() -> Iterator[None]:
    """Say what to do where a job fails for the way that Spark is set up."""
    try:
        yield
    except OWL2VecError:
        raise
    except Exception as error:  # py4j and Spark Connect each raise their own.
        if cause := _WRONG_PYTHON.search(str(error)):
            raise OWL2VecError(
                f"Spark's workers run another Python than this program does ({cause[0]}). Before "
                "the session starts, set PYSPARK_PYTHON to a Python that has owl2vec-spark on "
                f"every node. On this machine that is {sys.executable}."
            ) from error
        if lacks_filesystem(error):
            raise InputError("Spark has no connector for the output's file system.") from error
        raise


def in_tasks(frame: DataFrame, tasks: int) -> DataFrame:
    """Shuffle each row to the partition that its column `task` names, and drop that column."""
    from pyspark.sql import functions as sql

    keys = sql.expr(f"array({', '.join(map(str, _keys_of_partitions(tasks)))})[task]")
    return frame.repartition(tasks, keys).drop("task")


@cache
def _keys_of_partitions(partitions: int) -> list[int]:
    """An integer that Spark hashes to each partition. Plain numbers would collide."""
    keys: dict[int, int] = {}
    for key in count():
        keys.setdefault(_murmur3(key) % partitions, key)
        if len(keys) == partitions:
            break
    return [keys[partition] for partition in range(partitions)]


def _murmur3(key: int) -> int:
    """Spark's `hash` of an integer, which its bucketed tables keep from changing."""

    def turned(value: int, bits: int) -> int:
        return (value << bits | value % 2**32 >> 32 - bits) % 2**32

    state = (
        turned(42 ^ turned(key * 0xCC9E2D51, 15) * 0x1B873593, 13) * 5 + 0xE6546B64
    ) % 2**32 ^ 4
    for shift, factor in (16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1):
        state = (state ^ state >> shift) * factor % 2**32
    return state - (state >> 31 << 32)
