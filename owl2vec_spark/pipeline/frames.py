"""The stages one at a time, with DataFrames in and out.

Each takes an Ontology, a DataFrame of triples, or the edges that `project` returns, and any
settings as keywords.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from owl2vec_spark.config import Settings
from owl2vec_spark.corpus.build import build_corpus, build_walks, spell_out
from owl2vec_spark.corpus.given import corpus_of
from owl2vec_spark.data import schemas
from owl2vec_spark.errors import InputError
from owl2vec_spark.pipeline.embedding import Place, graph_of
from owl2vec_spark.pipeline.placement import place_work, session_of
from owl2vec_spark.runs.store import find_run
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.graphs import GraphParts
from owl2vec_spark.spark.session import Session, resolve
from owl2vec_spark.storage.location import Location
from owl2vec_spark.training.pretrained import Pretrained
from owl2vec_spark.training.train import train_tokens

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


def _graph(source: Any, options: dict[str, Any]) -> tuple[Flow, GraphParts, Settings]:
    settings = Settings.of(**options)
    flow = Flow(resolve(session_of(source, settings)))
    return flow, graph_of(flow, place_work(flow, source, settings), settings), settings


def project(ontology: Any, **options: Any) -> DataFrame:
    """The graph: `subject, predicate, object`."""
    flow, graph, _ = _graph(ontology, options)
    assert graph.named_edges
    return flow.frame(graph.named_edges)


def walk(ontology: Any, **options: Any) -> DataFrame:
    """The walks, and with `walker="wl"` their relabelled copies: `tokens`."""
    flow, graph, settings = _graph(ontology, options)
    return flow.frame(build_walks(flow, graph, settings))


def documents(ontology: Any, **options: Any) -> DataFrame:
    """The corpus: `document, tokens, count`."""
    flow, graph, settings = _graph(ontology, options)
    return flow.frame(spell_out(flow, build_corpus(flow, graph, settings)))


def read_corpus(spark: Session, run: Place) -> DataFrame:
    """A run's corpus: `document, tokens, count`."""
    flow, found = Flow(resolve(spark)), find_run(run, spark)
    return flow.frame(spell_out(flow, found.corpus({})))


def train(sentences: DataFrame, **options: Any) -> DataFrame:
    """Word2Vec on a `tokens` column, and `count` if there is one: `token, count, vector`."""
    from pyspark.sql import functions as sql

    settings, flow = Settings.of(**options), Flow(sentences.sparkSession)
    if dict(sentences.dtypes).get("tokens") != "array<string>":
        raise InputError("train needs a column `tokens` that holds arrays of strings.")
    pretrained = settings.pretrained and Pretrained(Location.of(settings.pretrained, flow.spark))
    count = sql.col("count") if "count" in sentences.columns else sql.lit(1)
    rows = sentences.select(
        sql.array_compact("tokens").alias("tokens"), count.cast("int").alias("count")
    )
    rows = rows.where((sql.size("tokens") > 0) & (sql.col("count") > 0))
    if not (tokens := rows.agg(sql.sum(sql.size("tokens"))).collect()[0][0]):
        raise InputError("There are no tokens to train on.")
    corpus = corpus_of(flow, flow.from_frame(rows, schemas.SENTENCES.remove(0)), tokens)
    start = None
    if pretrained:
        settings = settings.replace(vector_size=pretrained.size)
        start = pretrained.rows(flow.partitions_of(corpus.vocabulary))
    return flow.frame(
        train_tokens(flow, corpus, settings, start).select("token", "count", "vector")
    )
