"""A run: the folder that holds one ontology's graph, corpus and vectors."""

from __future__ import annotations

import os
from typing import Any

import pyarrow as pa

from owl2vec_spark.data.graph import GRAPH_TABLES, OntologyGraph
from owl2vec_spark.errors import InputError
from owl2vec_spark.spark.session import Session
from owl2vec_spark.storage.location import Location

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
# Written before anything else, this file marks a folder as ours and records its finished stages.
LEDGER = "owl2vec-stages.json"

# What each stage writes. Nothing else in a run's folder is ever deleted.
OUTPUTS = {
    "project": ("triples", "graph", "edges"),
    "walk": ("walks",),
    "corpus": ("corpus", "vocabulary"),
    "train": ("tokens", "rounds"),
    "vectors": ("embeddings",),
    "evaluate": ("metrics.json", "ranks", "split"),
    "changes": ("changes",),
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

    def check_writable(self) -> None:
        """Refuse a place that holds anything but a run that this version can read."""
        if (self / LEDGER).exists():
            self.ledger()
        elif not self.place.is_free():
            raise InputError(
                f"{self.place} exists and is not an owl2vec-spark run, so it is left alone. "
                "Give a new or empty folder."
            )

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

    def clear(self, stage: str) -> None:
        for name in OUTPUTS[stage]:
            (self / name).delete()

    def copy_stage(self, stage: str, target: Run) -> None:
        for name in OUTPUTS[stage]:
            if (self / name).exists():
                (self / name).copy_to(target / name)

    def become_copy_of(self, source: Run, leave_out: tuple[str, ...] = ()) -> None:
        self.check_writable()
        manifest = source.manifest()
        kept = {name: record for name, record in source.ledger().items() if name not in leave_out}
        self.write_ledger({})
        (self / MANIFEST).delete()
        for stage in OUTPUTS:
            self.clear(stage)
            if stage in kept:
                source.copy_stage(stage, self)
        self.write_ledger(kept)
        (self / MANIFEST).write_json(manifest)

    def write_graph(self, graph: OntologyGraph, triples: pa.Table) -> None:
        (self / "triples").write_table(triples)
        (self / "edges").write_table(graph.named_edges())
        for name in GRAPH_TABLES:
            (self / "graph" / name).write_table(getattr(graph, name))
        (self / "graph/graph.json").write_json({"prefixes": graph.prefixes, "counts": graph.counts})

    def read_graph(self) -> OntologyGraph:
        tables = {name: (self / "graph" / name).read_table() for name in GRAPH_TABLES}
        return OntologyGraph(**tables, **(self / "graph/graph.json").read_json())
