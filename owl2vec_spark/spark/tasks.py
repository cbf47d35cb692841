"""Running our functions on executors, each with a payload from the driver.

Only DataFrame calls are used, so all of this works under Spark Connect and on serverless, where
RDDs, broadcast variables and the sparkContext are forbidden.
"""

from __future__ import annotations

import importlib
import pickle
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING, TypeVar

import pyarrow as pa

from owl2vec_spark.spark.session import LazySession, Session, resolve
from owl2vec_spark.spark.shipping import (
    PACKED,
    ROW_BYTES,
    collect,
    default_partitions,
    is_local,
    spark_schema,
    to_dataframe,
)

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

Payload = TypeVar("Payload")

# Spark Connect refuses a message of over 128 MB, so a larger payload travels as rows.
CLOSURE_BYTES = 48 * 2**20


def distribute(
    session: Session,
    task: Callable[[Payload, int], Iterable[pa.RecordBatch]],
    payload: Payload,
    items: int,
    schema: pa.Schema,
    partitions: int | None = None,
) -> DataFrame:
    """The rows of `task(payload, i)` for each i below `items`, computed on executors.

    A partition receives the payload once and runs its share of the items. `task` must be a
    module-level function, so that its kernels load from numba's cache, and must depend on its
    arguments alone, since Spark may run it twice.
    """
    spark = resolve(session)
    partitions = max(1, min(items, partitions or default_partitions(spark)))
    data = pickle.dumps(payload, pickle.HIGHEST_PROTOCOL)
    shares = spark.range(0, partitions, 1, partitions)
    in_closure = data if len(data) <= CLOSURE_BYTES else None
    if in_closure is None:
        shares = _with_pieces(shares, data)

    def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        if not (received := [batch for batch in batches if batch.num_rows]):
            return
        rows = pa.Table.from_batches(received)
        own_shares = rows["id"].unique().to_pylist()
        own_payload = pickle.loads(in_closure or _join_pieces(rows))
        del received, rows
        for share in own_shares:
            for item in range(share, items, partitions):
                yield from task(own_payload, item)

    return shares.mapInArrow(run, spark_schema(schema))


def map_batches(
    frame: DataFrame,
    task: Callable[[Payload, pa.RecordBatch], Iterable[pa.RecordBatch]],
    payload: Payload,
    schema: pa.Schema,
) -> DataFrame:
    """The rows of `task(payload, batch)` for each batch of a DataFrame, as in `distribute`."""
    from pyspark.sql import functions as sql

    data, spark = pickle.dumps(payload, pickle.HIGHEST_PROTOCOL), frame.sparkSession
    in_closure = data if len(data) <= CLOSURE_BYTES else None
    if in_closure is None:
        partitions = default_partitions(spark)
        dealt = frame.withColumn("id", sql.pmod(sql.xxhash64(*frame.columns), sql.lit(partitions)))
        both = dealt.unionByName(_with_pieces(spark.range(partitions), data), True)
        frame = both.repartition(partitions, "id").sortWithinPartitions(sql.asc_nulls_last("start"))

    def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        pieces: list[pa.RecordBatch] = []
        unpacked = cache(
            lambda: pickle.loads(in_closure or _join_pieces(pa.Table.from_batches(pieces)))
        )
        for batch in batches:
            if in_closure is None:
                count = batch.num_rows - batch["start"].null_count
                pieces += [batch.slice(0, count)] if count else []
                batch = batch.slice(count)
            if batch.num_rows:
                yield from task(unpacked(), batch)

    return frame.mapInArrow(run, spark_schema(schema))


def _with_pieces(shares: DataFrame, data: bytes) -> DataFrame:
    starts = range(0, len(data), ROW_BYTES)
    pieces = pa.table({"start": starts, "piece": [data[at : at + ROW_BYTES] for at in starts]})
    return shares.crossJoin(to_dataframe(shares.sparkSession, pieces).hint("broadcast"))


def _join_pieces(rows: pa.Table) -> bytes:
    pieces = dict(zip(rows["start"].to_pylist(), rows["piece"], strict=True))
    return b"".join(pieces[start].as_buffer() for start in sorted(pieces))


def prepare(session: Session, module: str) -> None:
    """Say that tasks from a module will come soon. A session's first job takes seconds longer."""

    def rehearse(spark: SparkSession) -> None:
        if is_local(spark):
            collect(distribute(spark, _load, module, default_partitions(spark), PACKED), PACKED)

    if isinstance(session, LazySession) and session.spark is None:
        session.start_in_background(rehearse)


def _load(module: str, _: int) -> Iterator[pa.RecordBatch]:
    importlib.import_module(module)
    yield pa.record_batch([[b""]], schema=PACKED)
