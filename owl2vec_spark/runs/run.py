"""A run: the folder that holds one ontology's graph, corpus and vectors."""

from __future__ import annotations

import dataclasses
import os
from typing import Any

from owl2vec_spark.data import schemas
from owl2vec_spark.data.graph import GRAPH_TABLES
from owl2vec_spark.errors import InputError
from owl2vec_spark.spark.corpora import Corpus
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Dataset
from owl2vec_spark.spark.graphs import GraphParts
from owl2vec_spark.spark.session import Session
from owl2vec_spark.storage.location import Location

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
# Written before anything else, this file marks a folder as ours and records its finished stages.
LEDGER = "owl2vec-stages.json"
# The tables between steps, while a command runs.
SCRATCH = "owl2vec-scratch"

# What each stage writes. Nothing else in a run's folder is ever deleted.
OUTPUTS = {
    "project": ("triples", "graph", "edges"),
    "walk": ("walks",),
    "corpus": ("corpus", "vocabulary"),
    "encoder": ("encoder",),
    "train": ("tokens", "rounds"),
    "vectors": ("embeddings", "names", "space"),
    "evaluate": ("metrics.json", "ranks", "split"),
    "changes": ("changes",),
}
_SCHEMAS = {
    **{f"graph/{name}": getattr(schemas, name.upper()) for name in GRAPH_TABLES},
    **{
        n: getattr(schemas, n.upper())
        for n in ("triples", "corpus", "vocabulary", "tokens", "embeddings")
    },
    **{n: getattr(schemas, n.upper()) for n in ("encoder", "names", "space")},
    "graph/edges": schemas.NODE_EDGES,
    "edges": schemas.EDGES,
}


def check_format(record: Any, place: object) -> None:
    version = record.get("format_version") if isinstance(record, dict) else None
    if not isinstance(version, int):
        raise InputError(f"{place} was not written by owl2vec-spark.")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{place} has format version {version}, and this owl2vec-spark reads up to "
            f"{FORMAT_VERSION}. Upgrade owl2vec-spark."
        )


class Run:
    def __init__(self, place: str | os.PathLike[str] | Location, spark: Session | None = None):
        self.place = Location.of(place, spark)

    def __truediv__(self, name: str) -> Location:
        return self.place / name

    def manifest(self) -> dict[str, Any]:
        """The manifest of a finished run."""
        if not self.place.exists():
            raise InputError(f"{self.place} does not exist.")
        if not (self / MANIFEST).exists():
            state = "did not finish; run it again" if (self / LEDGER).exists() else "is not a run"
            raise InputError(f"{self.place} {state}: it has no {MANIFEST}.")
        try:
            manifest = (self / MANIFEST).read_json()
        except ValueError as error:
            raise InputError(f"{self / MANIFEST} is damaged: {error}") from error
        check_format(manifest, self.place)
        return manifest

    def ledger(self) -> dict[str, dict[str, Any]]:
        """The record of each stage that finished here."""
        try:
            ledger = (self / LEDGER).read_json()
        except (FileNotFoundError, ValueError):  # A kill can cut the file short.
            return {}
        check_format(ledger, self.place)
        return ledger["stages"]

    def write_ledger(self, stages: dict[str, dict[str, Any]]) -> None:
        (self / LEDGER).write_json({"format_version": FORMAT_VERSION, "stages": stages})

    def size_of(self, stage: str) -> int:
        """The bytes in a stage's output. A change shows that files were removed or cut short."""
        return sum((self / name).size() for name in OUTPUTS[stage])

    def copy_stage(self, stage: str, target: Run) -> None:
        for name in OUTPUTS[stage]:
            if (self / name).exists():
                (self / name).copy_to(target / name)

    def dataset(self, name: str) -> Dataset:
        return Dataset.stored(self / name, _SCHEMAS[name])

    def write_graph(self, flow: Flow, graph: GraphParts, triples: Dataset) -> GraphParts:
        """Write the project stage's tables, and return the graph as it is stored."""
        assert graph.named_edges
        tables = graph.tables() | {"triples": triples, "named": graph.named_edges}
        into = {name: self / "graph" / name for name in GRAPH_TABLES}
        saved = flow.save(tables, into | {"triples": self / "triples", "named": self / "edges"})
        flow.drop(*graph.tables().values(), graph.named_edges)
        (self / "graph/graph.json").write_json({"prefixes": graph.prefixes, "counts": graph.counts})
        (self / "graph/parts.json").write_json({"starts": graph.starts, "digest": graph.digest})
        return dataclasses.replace(graph, named_edges=None, **{n: saved[n] for n in GRAPH_TABLES})

    def corpus(self, counts: dict[str, Any]) -> Corpus:
        return Corpus(self.dataset("corpus"), self.dataset("vocabulary"), counts)

    def graph(self) -> GraphParts:
        tables: dict[str, Any] = {name: self.dataset(f"graph/{name}") for name in GRAPH_TABLES}
        if (self / "graph/parts.json").exists():
            parts = (self / "graph/parts.json").read_json()
        else:  # The first release wrote one partition, and no digest.
            parts = {"starts": [0, len((self / "graph/nodes").read_table(["seed"]))], "digest": ""}
        return GraphParts(**tables, **parts, **(self / "graph/graph.json").read_json())
