"""An ontology's graph in partitions."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from owl2vec_spark.data.arrays import Ragged
from owl2vec_spark.data.graph import GRAPH_TABLES, OntologyGraph
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Dataset


@dataclass(frozen=True)
class GraphParts:
    """The tables of an OntologyGraph, cut by ranges of node ids.

    Partition i holds the nodes from starts[i] to below starts[i + 1], the edges and links of
    which they are the subject, the axioms that begin with them, and their text and aliases.
    `digest` is the same however the graph is cut.
    """

    nodes: Dataset
    edges: Dataset
    axioms: Dataset
    annotations: Dataset
    links: Dataset
    aliases: Dataset
    starts: list[int]
    prefixes: dict[str, str]
    counts: dict[str, Any]
    digest: str
    named_edges: Dataset | None = None  # schemas.EDGES, in the order of `edges`; None if stored

    @property
    def entities(self) -> int:
        """About how many classes and individuals there are."""
        return self.counts.get("classes", 0) + self.counts.get("individuals", 0)

    def tables(self, *names: str) -> dict[str, Dataset]:
        return {name: getattr(self, name) for name in names or GRAPH_TABLES}

    def collect(self, flow: Flow) -> OntologyGraph:
        """The whole graph on the driver."""
        tables = {name: flow.collect(dataset) for name, dataset in self.tables().items()}
        return OntologyGraph(**tables, prefixes=self.prefixes, counts=self.counts)

    @classmethod
    def of(cls, graph: OntologyGraph, partitions: int = 1) -> GraphParts:
        """A graph that the driver holds."""
        starts = [len(graph.nodes) * part // partitions for part in range(partitions + 1)]
        sentences = Ragged.from_arrow(graph.axioms["tokens"])
        owners: Mapping[str, Any] = {
            "nodes": np.arange(starts[-1]),
            "axioms": sentences.values[sentences.bounds[:-1]],
            **{name: getattr(graph, name)["subject"] for name in ("edges", "links")},
            **{name: getattr(graph, name)["node"] for name in ("annotations", "aliases")},
        }

        def cut(table: pa.Table, nodes: Any) -> Dataset:
            parts = np.searchsorted(starts, np.asarray(nodes), "right") - 1
            cuts = (table.filter(parts == part) for part in range(partitions))
            return Dataset.of(table) if partitions == 1 else Dataset.of(*cuts)

        tables = [cut(getattr(graph, name), owners[name]) for name in GRAPH_TABLES]
        named = cut(graph.named_edges(), owners["edges"])
        return cls(*tables, starts, graph.prefixes, graph.counts, graph.digest, named)  # type: ignore[call-arg, arg-type]
