"""The `distributed` trainer: the same kernel on executors, one Spark job a round."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from owl2vec_spark.config import Settings
from owl2vec_spark.data.arrays import Ragged
from owl2vec_spark.data.sentences import Sentences
from owl2vec_spark.progress import log
from owl2vec_spark.spark.session import Session, resolve
from owl2vec_spark.spark.shipping import default_partitions, spark_schema, write_blocks
from owl2vec_spark.storage.location import Location
from owl2vec_spark.training import rounds
from owl2vec_spark.training.rounds import MESSAGES, Kind, Message, Round
from owl2vec_spark.training.schedule import plan_rounds
from owl2vec_spark.training.stream import CorpusStream
from owl2vec_spark.training.weights import Weights

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_DONE = "_DONE"


@dataclass(frozen=True)
class Cluster:
    """`folder` is where each round leaves the weights. A later attempt carries on from there."""

    spark: Session
    folder: Location

    def train(
        self,
        corpus: CorpusStream,
        weights: Weights,
        settings: Settings,
        advance: Callable[[int], object],
    ) -> None:
        plans = list(plan_rounds(corpus, weights, settings))
        finished = [int(it.name) for it in self.folder.children() if (it / _DONE).exists()]
        if done := max(finished, default=0):
            log.info("Training resumes after round %d of %d.", done, len(plans))
        else:
            self._state(0).write_table(_table(scatter(weights, plans[0].parts)), rows_in_a_group=1)
        text = resolve(self.spark).read.parquet(corpus.folder.pattern)
        tasks = settings.partitions or default_partitions(self.spark)
        seats = [_seats(self.spark, min(n, tasks)) for n in (plans[0].parts, settings.shards)]
        for plan in plans:
            if plan.number > done:
                self._run(plan, text, *seats)
            share = plan.span[1] - plan.span[0]
            advance(round(share * plan.corpus_tokens * corpus.epochs(settings)))
        gather(
            weights, (Message(**row) for row in self._state(len(plans)).read_table().to_pylist())
        )

    def _state(self, number: int) -> Location:
        return self.folder / str(number)

    def _run(self, plan: Round, corpus: DataFrame, parts: list[int], shards: list[int]) -> None:
        before, after = self._state(plan.number - 1), self._state(plan.number)
        state = resolve(self.spark).read.schema(spark_schema(MESSAGES)).parquet(before.pattern)
        corpus = corpus.where(corpus["block"].isin(list(plan.deals)))
        rows = _step(rounds.serve, plan, _cut(plan, corpus, Kind.REQUEST).union(state), parts)
        changes = _step(rounds.learn, plan, _cut(plan, corpus, Kind.TEXT).union(rows), shards)
        merged = _step(rounds.merge, plan, changes.union(state), parts)
        write_blocks(merged, after, MESSAGES, shared=True)
        (after / _DONE).write_bytes(b"")
        before.delete()


def scatter(weights: Weights, parts: int) -> Iterator[Message]:
    tokens = np.flatnonzero(weights.rows >= 0)
    groups = Ragged.grouped(tokens % parts, parts)
    for part in range(parts):
        own = tokens[groups.row(part)]
        rows = weights.rows[own]
        values = np.stack(
            [m[rows, : weights.size] for m in (weights.vectors, weights.contexts)], axis=1
        )
        yield Message.of(part, Kind.STATE, 0, own, weights.counts[rows], values)


def gather(weights: Weights, state: Iterable[Message]) -> None:
    for message in state:
        tokens, _, values = message.rows(weights.size)
        weights.vectors[weights.rows[tokens], : weights.size] = values[:, 0]
        weights.contexts[weights.rows[tokens], : weights.size] = values[:, 1]


def _table(messages: Iterable[Message]) -> pa.Table:
    return pa.Table.from_pylist([message._asdict() for message in messages], MESSAGES)


def _cut(plan: Round, corpus: DataFrame, kind: Kind) -> DataFrame:
    def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            for at, block in enumerate(batch["block"].to_pylist()):
                sentences = Sentences.unpack(batch.slice(at, 1))
                yield from _table(rounds.cut(plan, block, sentences, kind)).to_batches()

    return corpus.mapInArrow(run, spark_schema(MESSAGES))


def _step(
    step: Callable[[Round, list[Message]], Iterable[Message]],
    plan: Round,
    messages: DataFrame,
    seats: list[int],
) -> DataFrame:
    # pandas, because Spark 3.5 has no grouped Arrow function.
    def run(inbox):  # type: ignore[no-untyped-def]  # Spark would read annotations as a UDF type.
        import pandas as pd

        received: list[Any] = [
            Message(*row) for row in inbox[MESSAGES.names].itertuples(index=False)
        ]
        return pd.DataFrame(list(step(plan, received)), columns=MESSAGES.names)

    from pyspark.sql import functions as sql

    # Spark sizes tasks by their bytes, and would put groups with little input and much work in one.
    keys = sql.array(*(sql.lit(key).cast("long") for key in seats))
    seated = messages.withColumn("seat", keys[sql.col("to") % len(seats)])
    groups = seated.repartition(len(seats), "seat").groupBy("seat", "to")
    return groups.applyInPandas(run, spark_schema(MESSAGES))


def _seats(spark: Session, tasks: int) -> list[int]:
    """A key that Spark hashes to each task. Plain numbers would collide, and leave tasks idle."""
    from pyspark.sql import functions as sql

    keys = resolve(spark).range(0, 64 * tasks, 1, 1)
    firsts = keys.groupBy(sql.pmod(sql.hash("id"), sql.lit(tasks))).agg(sql.min("id"))
    return sorted(row[1] for row in firsts.collect())
