"""DataFrames and GraphFrames, whose rows are turned into triples on executors."""

from __future__ import annotations

import math
import pickle
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, cast

import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data import schemas
from owl2vec_spark.data.namespaces import OWL, RDFS, TYPE
from owl2vec_spark.ontology.document import Document, Unreadable
from owl2vec_spark.ontology.spool import Frame, Spool
from owl2vec_spark.ontology.syntaxes import tabular
from owl2vec_spark.spark import shipping

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

Convert = Callable[[pa.Table, Document], None]
_KINDS = {"class": "Class", "individual": "NamedIndividual", "property": "ObjectProperty"}


def read_table_frame(frame: DataFrame, document: Document) -> None:
    """A DataFrame of triples or of edges."""
    from pyspark.sql import functions as sql

    frame = _as_strings(frame, tabular.find_columns(frame.columns))
    by_id, has_restrictions = True, False
    if "datatype" not in frame.columns:
        subject, predicate = (sql.trim(frame[name]) for name in ("subject", "predicate"))
        is_id = sql.when(subject != "", subject.rlike(tabular.IDENTIFIER).cast("int"))
        restricts = predicate.isin(OWL + "onProperty", f"<{OWL}onProperty>", "owl:onProperty")
        share, has_restrictions = frame.agg(sql.avg(is_id), sql.max(restricts)).collect()[0]
        by_id = (share or 0) > 0.5
    read_frame(frame, partial(tabular.add_table, by_id=by_id), document)
    # Three columns are edges, unless they spell out restrictions, which need projecting.
    document.projected = "datatype" not in frame.columns and not has_restrictions


def read_graph_frame(graph: Any, document: Document) -> None:
    read_table_frame(graph.edges, document)
    names = {name: name for name in ("id", "label", "kind") if name in graph.vertices.columns}
    read_frame(_as_strings(graph.vertices, names), _add_vertices, document)


def read_frame(frame: DataFrame, convert: Convert, document: Document) -> None:
    """Give a document the triples that `convert` makes of each batch of a DataFrame.

    One job finds their number and the ontology's header. The triples stay in Spark.
    """
    task = partial(_converted, convert, document.scope)
    rows = frame.mapInArrow(lambda batches: _summary(task, batches), "summary binary")
    with shipping.explaining():
        summaries = [pickle.loads(row.summary) for row in rows.collect()]
    for summary in summaries:
        if isinstance(summary, Unreadable):
            raise summary
        document.absorb(summary)

    def triples(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            for chunk in task(batch).chunks:
                yield from cast(pa.Table, chunk.content).to_batches()

    content = frame.mapInArrow(triples, shipping.spark_schema(schemas.TRIPLES))
    document.chunks.append(Frame(sum(summary.rows for summary in summaries), content))


def _converted(convert: Convert, scope: str, batch: pa.RecordBatch) -> Document:
    convert(pa.Table.from_batches([batch]), document := Document("", scope, Spool(math.inf)))
    return document.finish()


def _summary(
    task: Callable[[pa.RecordBatch], Document], batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """All that a partition's document holds but its triples, or what is wrong with it."""
    total, fault = Document("", "", Spool(0)), None
    for batch in batches:
        try:
            if fault is None:
                total.absorb(task(batch))
                total.chunks.clear()
        except Unreadable as error:
            fault = error
    yield pa.record_batch([[pickle.dumps(fault or total)]], ["summary"])


def _as_strings(frame: DataFrame, columns: dict[str, str]) -> DataFrame:
    return frame.select(*(frame[f"`{c}`"].cast("string").alias(to) for to, c in columns.items()))


def _add_vertices(vertices: pa.Table, document: Document) -> None:
    vertices = vertices.filter(pc.field("id") != "")
    iris = tabular.as_iris(vertices["id"].cast(pa.string())).to_pylist()
    for iri, vertex in zip(iris, vertices.to_pylist(), strict=True):
        if vertex.get("kind") in ("literal", "blank"):
            continue
        if vertex.get("kind") in _KINDS:
            document.triples.add(iri, TYPE, OWL + _KINDS[vertex["kind"]])
        if vertex.get("label"):
            document.triples.text(iri, RDFS + "label", vertex["label"])
