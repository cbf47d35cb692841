"""The graph as a GraphFrame, and its profile."""

from __future__ import annotations

import html
from dataclasses import dataclass
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data.arrays import Ints
from owl2vec_spark.data.graph import OntologyGraph
from owl2vec_spark.errors import OWL2VecError
from owl2vec_spark.spark.session import Session
from owl2vec_spark.spark.shipping import to_dataframe
from owl2vec_spark.storage.hadoop import is_connect

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_JAR_HELP = (
    "GraphFrames needs its jar, which Databricks ML runtimes include. Elsewhere start Spark with "
    "--packages io.graphframes:graphframes-{spark}:{version}."
)
_PLUGIN_HELP = (
    "Under Spark Connect, GraphFrames needs its plugin on the server. Start the server with "
    "--packages io.graphframes:graphframes-connect-{spark}:{version} --conf "
    "spark.connect.extensions.relation.classes=org.apache.spark.sql.graphframes.GraphFramesConnect"
    " (serverless cannot load it)."
)
# GraphFrames 0.10 and 0.11 mean this for their default, but stop after 31 steps.
_UNLIMITED_STEPS = 2**31 - 2


def graph_frames(
    spark: Session, graph: OntologyGraph, vectors: pa.ChunkedArray, rows: Ints
) -> tuple[DataFrame, DataFrame]:
    """Vertices (`id, label, kind, vector`) and edges (`src, dst, predicate`)."""
    linked = np.union1d(graph.edges["subject"], graph.edges["object"])
    nodes = np.union1d(linked, np.flatnonzero(rows >= 0)).astype(int)
    # A literal may be spelt like an IRI, and a GraphFrame's ids must be distinct. The IRI stays.
    nodes = nodes[
        np.argsort(np.array(pc.equal(graph.nodes["kind"], "literal"))[nodes], kind="stable")
    ]
    names = graph.nodes["name"].take(nodes).combine_chunks()
    nodes = nodes[np.unique(pc.index_in(names, names))]
    vertices = graph.nodes.select(["name", "label", "kind"]).take(nodes)
    own = vectors.take(pa.array(rows[nodes], mask=rows[nodes] < 0))
    vertices = vertices.rename_columns(["id", "label", "kind"]).append_column("vector", own)
    edges = graph.named_edges().select(["subject", "object", "predicate"])
    return (
        to_dataframe(spark, vertices),
        to_dataframe(spark, edges.rename_columns(["src", "dst", "predicate"])),
    )


def to_graphframe(vertices: DataFrame, edges: DataFrame) -> Any:
    from graphframes import GraphFrame

    try:
        graph = GraphFrame(vertices, edges)
        if is_connect(vertices):
            # Only a plan that the plugin must resolve shows whether the server has it.
            graph.find("(a)").schema  # noqa: B018
    except Exception as error:  # py4j, Spark Connect and Databricks each raise their own.
        advice = (_PLUGIN_HELP if is_connect(vertices) else _JAR_HELP).format(
            spark="spark3_2.12" if vertices.sparkSession.version < "4" else "spark4_2.13",
            version=version("graphframes-py"),
        )
        raise OWL2VecError(f"{advice} `graph_frames()` needs no jar.") from error
    return graph


@dataclass(frozen=True)
class GraphProfile:
    vertices: int
    edges: int
    degrees: dict[str, int]  # percentiles of edges in and out
    hubs: list[tuple[str, str, int]]  # id, label, degree
    components: int
    largest_components: list[int]

    def _repr_html_(self) -> str:
        rows = {
            "Vertices": f"{self.vertices:,}",
            "Edges": f"{self.edges:,}",
            "Degree": ", ".join(f"{name} {degree:,}" for name, degree in self.degrees.items()),
            "Hubs": ", ".join(f"{label or name} ({degree:,})" for name, label, degree in self.hubs),
            "Connected components": f"{self.components:,}",
            "Largest": ", ".join(f"{size:,}" for size in self.largest_components),
        }
        cells = (
            f"<tr><th>{name}</th><td>{html.escape(text)}</td></tr>" for name, text in rows.items()
        )
        return f"<table>{''.join(cells)}</table>"


def graph_profile(graph: Any, top: int = 10) -> GraphProfile:
    """Degrees, hubs and connected components of a GraphFrame, or of (vertices, edges).

    A GraphFrame finds its components on the cluster. For a pair of DataFrames, which needs no
    jar, the driver does, at 16 bytes an edge.
    """
    from pyspark.sql import functions as sql

    vertices, edges = graph if isinstance(graph, tuple) else (graph.vertices, graph.edges)
    label = sql.col("label") if "label" in vertices.columns else sql.lit("")
    ends = edges.select(sql.explode(sql.array("src", "dst")).alias("id"))
    degrees = vertices.join(ends.groupBy("id").count(), "id", "left").select(
        "id", label.alias("label"), sql.coalesce("count", sql.lit(0)).alias("degree")
    )
    shares = {"minimum": 0.0, "median": 0.5, "90%": 0.9, "99%": 0.99, "maximum": 1.0}
    spread = sql.percentile("degree", list(shares.values()))
    count, percentiles = degrees.agg(sql.count("id"), spread).collect()[0]
    hubs = degrees.orderBy(sql.desc("degree"), "id").limit(top).collect()
    sizes = _sizes_on_driver(edges, count) if isinstance(graph, tuple) else _sizes_on_cluster(graph)
    return GraphProfile(
        count,
        edges.count(),
        {name: round(degree) for name, degree in zip(shares, percentiles or [], strict=False)},
        [(hub["id"], hub["label"], hub["degree"]) for hub in hubs],
        len(sizes),
        sorted(sizes, reverse=True)[:top],
    )


def _sizes_on_cluster(graph: Any) -> list[int]:
    # The GraphX algorithm is the one that needs no checkpoint folder.
    components = graph.connectedComponents(algorithm="graphx", max_iter=_UNLIMITED_STEPS)
    return [row["count"] for row in components.groupBy("component").count().collect()]


def _sizes_on_driver(edges: DataFrame, vertices: int) -> list[int]:
    from pyspark.sql import functions as sql
    from scipy.sparse.csgraph import connected_components

    from owl2vec_spark.data.hierarchy import adjacency
    from owl2vec_spark.spark.shipping import collect

    hashed = edges.select(*(sql.xxhash64(end).alias(end) for end in ("src", "dst")))
    table = collect(hashed, pa.schema([("src", pa.int64()), ("dst", pa.int64())]))
    linked, numbers = np.unique(np.concatenate(table.columns), return_inverse=True)
    matrix = adjacency(numbers.reshape(2, -1).T, max(vertices, len(linked)))
    return np.bincount(connected_components(matrix, directed=False)[1]).tolist()
