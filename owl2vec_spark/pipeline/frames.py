"""The stages one at a time, with DataFrames in and out.

Each takes an Ontology, a DataFrame of triples, or the edges that `project` returns, and any
settings as keywords.
"""

from __future__ import annotations

import tempfile
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.config import Settings
from owl2vec_spark.corpus.build import build_sentences, build_walks, spell_out
from owl2vec_spark.data import schemas
from owl2vec_spark.data.arrays import contiguous
from owl2vec_spark.data.graph import OntologyGraph
from owl2vec_spark.data.sentences import Sentences
from owl2vec_spark.errors import InputError
from owl2vec_spark.ontology import read_ontology
from owl2vec_spark.pipeline.embedding import Place, graph_of, session_of
from owl2vec_spark.runs.store import find_run
from owl2vec_spark.spark.session import Session, resolve
from owl2vec_spark.spark.shipping import collect, is_local, spark_schema, to_dataframe, write_blocks
from owl2vec_spark.storage.location import Location
from owl2vec_spark.training.pretrained import Pretrained
from owl2vec_spark.training.stream import CorpusStream
from owl2vec_spark.training.train import train_tokens

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_SENTENCES_IN_A_BLOCK = 30_000


def _graph(source: Any, options: dict[str, Any]) -> tuple[Session, OntologyGraph, Settings]:
    settings = Settings.of(**options)
    spark = session_of(source, settings)
    ontology = read_ontology(spark, source, format=settings.format, imports=settings.imports)
    return spark, graph_of(ontology, settings), settings


def project(ontology: Any, **options: Any) -> DataFrame:
    """The graph: `subject, predicate, object`."""
    spark, graph, _ = _graph(ontology, options)
    return to_dataframe(spark, graph.named_edges())


def walk(ontology: Any, **options: Any) -> DataFrame:
    """The walks, and with `walker="wl"` their relabelled copies: `tokens`."""
    return build_walks(*_graph(ontology, options))


def documents(ontology: Any, **options: Any) -> DataFrame:
    """The corpus: `document, tokens, count`."""
    return build_sentences(*_graph(ontology, options))


def read_corpus(spark: Session, run: Place) -> DataFrame:
    """A run's corpus: `document, tokens, count`."""
    found = find_run(run, spark)
    tokens = contiguous((found / "vocabulary").read_table(["token"])["token"])

    def spelt(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            yield from spell_out(batch, tokens)

    rows = resolve(spark).read.parquet((found / "corpus").pattern)
    return rows.mapInArrow(spelt, spark_schema(schemas.SENTENCES))


def train(sentences: DataFrame, **options: Any) -> DataFrame:
    """Word2Vec on a `tokens` column, and `count` if there is one: `token, count, vector`."""
    from pyspark.sql import functions as sql

    settings, spark = Settings.of(**options), sentences.sparkSession
    if "tokens" not in sentences.columns:
        raise InputError("train needs a column `tokens` that holds arrays of strings.")
    pretrained = Pretrained(settings.pretrained) if settings.pretrained else None
    count = sql.col("count") if "count" in sentences.columns else sql.lit(1)
    rows = sentences.where(sql.col("tokens").isNotNull()).select(
        sql.array_compact("tokens").alias("tokens"), count.cast("int").alias("count")
    )
    distinct = rows.select(sql.explode("tokens").alias("token")).distinct()
    tokens = contiguous(collect(distinct, pa.schema([("token", pa.string())]))["token"]).sort()
    if not len(tokens):
        raise InputError("There are no tokens to train on.")
    vocabulary = pa.table(
        [tokens, pa.repeat("word", len(tokens)), tokens], schema=schemas.VOCABULARY
    )

    def pack(block: Any) -> Any:
        block = pa.Table.from_pandas(block.sort_values(["hash", "count"]))
        words = contiguous(block["tokens"]).cast(pa.list_(pa.string()))
        arrays = pc.index_in(words.flatten(), tokens), words.value_lengths(), block["count"]
        return Sentences(*map(np.array, arrays)).pack(block["block"][0].as_py(), "").to_pandas()

    blocks = rows.count() // _SENTENCES_IN_A_BLOCK + 1
    dealt = rows.withColumn("hash", sql.xxhash64("tokens"))
    dealt = dealt.withColumn("block", sql.pmod("hash", sql.lit(blocks)))
    packed = dealt.groupBy("block").applyInPandas(pack, spark_schema(schemas.CORPUS))
    with tempfile.TemporaryDirectory(prefix="owl2vec-") as folder:
        corpus = Location.of(folder) / "corpus"
        write_blocks(packed, corpus, schemas.CORPUS, is_local(spark))
        if pretrained:
            settings = settings.replace(vector_size=pretrained.size)
        start = pretrained.rows(vocabulary) if pretrained else None
        trained = train_tokens(CorpusStream(corpus), vocabulary, settings, start)
    return to_dataframe(spark, trained.select(["token", "count", "vector"]))
