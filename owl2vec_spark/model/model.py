"""A trained model: vectors to look up, join, save and export."""

from __future__ import annotations

import dataclasses
import html
import os
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa

from owl2vec_spark.config import Settings
from owl2vec_spark.data import schemas
from owl2vec_spark.data.arrays import Floats, Ints, to_matrix, unit_rows
from owl2vec_spark.data.graph import GRAPH_TABLES, OntologyGraph
from owl2vec_spark.data.namespaces import contract
from owl2vec_spark.data.terms import TermIndex
from owl2vec_spark.errors import InputError, OWL2VecError
from owl2vec_spark.model.export import export, keyed_vectors
from owl2vec_spark.runs.run import MANIFEST, Run
from owl2vec_spark.runs.stages import Stages
from owl2vec_spark.runs.store import find_run
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Dataset
from owl2vec_spark.spark.packing import open_mapped
from owl2vec_spark.spark.session import LazySession, Session, resolve
from owl2vec_spark.storage.location import Location
from owl2vec_spark.storage.outputs import inputs_of

if TYPE_CHECKING:
    from gensim.models import KeyedVectors
    from pyspark.sql import DataFrame

# Above this size, `embeddings` is read by the executors rather than sent from the driver.
_LARGEST_SENT = 256 * 2**20


class Neighbour(NamedTuple):
    iri: str
    curie: str
    label: str
    similarity: float


def _held(dataset: Dataset, opener: Callable[[Location], pa.NativeFile]) -> Dataset:
    """A stored Dataset whose files are read or mapped as bytes. No row is decoded yet."""
    pieces = []
    for piece in dataset.sources[0]:
        with opener(piece.rows) as source:
            pieces.append(piece._replace(rows=source.read_buffer()))
    return dataclasses.replace(dataset, sources=(pieces,))


class OWL2VecModel:
    """Made by `OWL2Vec.fit` or `load`. Only the DataFrame methods use Spark."""

    def __init__(self, run: Run, spark: Session | None = None) -> None:
        self.run, self.spark = run, spark or LazySession()
        self.temporary = False
        self.manifest = run.manifest()
        if "vectors" not in self.manifest["stages"]:
            raise InputError(f"{run.place} stopped before training. Run `embed` to finish it.")
        self.parts = run.graph()
        self._tables = {"embeddings": run.dataset("embeddings")} | self.parts.tables()
        # A refresh may prune this version while the model is in use, so it holds on to its files.
        is_small = (run / "embeddings").size() < _LARGEST_SENT
        self._is_held = is_small or run.place.uri.startswith("file:")
        if self._is_held:
            opener = Location.open if is_small else open_mapped
            self._tables = {name: _held(it, opener) for name, it in self._tables.items()}

    def _load(self, name: str, *columns: str) -> pa.Table:
        if not self._is_held:
            self._check_unchanged()
        dataset = self._tables[name]
        return Flow().collect(dataset.select(*columns) if columns else dataset)

    @cached_property
    def graph(self) -> OntologyGraph:
        tables = {name: self._load(name) for name in GRAPH_TABLES}
        return OntologyGraph(**tables, prefixes=self.parts.prefixes, counts=self.parts.counts)

    @cached_property
    def table(self) -> pa.Table:
        """`embeddings` in Arrow."""
        return self._load("embeddings")

    @cached_property
    def nodes(self) -> Ints:
        """The node of each row."""
        return np.flatnonzero(self.graph.nodes["seed"])

    @cached_property
    def rows(self) -> Ints:
        """The row of each node, or -1."""
        seeds = np.asarray(self.graph.nodes["seed"])
        return np.where(seeds, np.cumsum(seeds) - 1, -1)

    @classmethod
    def load(
        cls, path: str | os.PathLike[str] | Location, spark: Session | None = None
    ) -> OWL2VecModel:
        """Open a run, a store's latest version, or `STORE@version`."""
        run = find_run(path, spark)
        try:
            return cls(run, spark)
        except (InputError, OSError):
            # A refresh may have published a newer version, and pruned this one as we read it.
            if find_run(path, spark).place.is_same(run.place):
                raise
            return cls.load(path, spark)

    def save(self, path: str | os.PathLike[str] | Location) -> None:
        """Write a run without the corpus. It holds Parquet and JSON only."""
        target = Run(path, self.spark)
        self._check_unchanged()
        if not target.place.is_same(self.run.place):
            with Stages(target, inputs=self.run.place) as stages:
                stages.copy_run(self.run, leave_out=("walk", "corpus"))

    def dataset(self, name: str) -> Dataset:
        """One of the run's tables, in partitions."""
        self._check_unchanged()
        return self.run.dataset(name)

    def read(self, name: str) -> pa.Table:
        """One of the run's other tables, such as `tokens` or `triples`."""
        self._check_unchanged()
        return (self.run / name).read_table()

    def _check_unchanged(self) -> None:
        def keys(manifest: dict[str, Any]) -> list[str]:
            return [manifest["stages"].get(name, {}).get("key") for name in ("project", "vectors")]

        if not (self.run / MANIFEST).exists() or keys(self.run.manifest()) != keys(self.manifest):
            raise OWL2VecError(f"{self.run.place} has changed since this model was loaded from it.")

    @cached_property
    def settings(self) -> Settings:
        known = {field.name for field in dataclasses.fields(Settings)}
        return Settings(**{k: v for k, v in self.manifest["settings"].items() if k in known})

    @cached_property
    def terms(self) -> TermIndex:
        return TermIndex(self.graph, lambda: self.read("triples"))

    @cached_property
    def _names(self) -> pa.Table:
        return self._load("embeddings", "iri", "label", "kind")

    @cached_property
    def _size(self) -> int:
        return self.settings.vector_size * (1 + (self.settings.vector == "both"))

    @cached_property
    def vectors(self) -> Floats:
        return to_matrix(self._load("embeddings", "vector")["vector"])

    @cached_property
    def embeddings(self) -> DataFrame:
        """A row for each entity: `iri, kind, label, iri_vector, word_vector, vector`."""
        from owl2vec_spark.spark.shipping import to_dataframe

        if self.temporary or (self.run / "embeddings").size() < _LARGEST_SENT:
            return to_dataframe(self.spark, self.table)
        self._check_unchanged()
        return resolve(self.spark).read.parquet((self.run / "embeddings").pattern)

    @cached_property
    def wv(self) -> KeyedVectors:
        """Each entity's `vector`, by IRI."""
        return keyed_vectors(self._names["iri"].to_pylist(), self.vectors)

    @cached_property
    def tokens(self) -> KeyedVectors:
        """Word2Vec's own vectors: words, IRIs of properties too, and WL labels."""
        table = self.read("tokens")
        return keyed_vectors(table["token"].to_pylist(), to_matrix(table["vector"]))

    def row_of(self, term: str) -> int:
        node = self.terms.resolve(term)
        if self.rows[node] < 0:
            raise self.terms.why_no_vector(node)
        return int(self.rows[node])

    def __getitem__(self, term: str) -> Floats:
        """The vector of an IRI, CURIE, alternative id or label."""
        return self.vectors[self.row_of(term)].copy()

    def __contains__(self, term: str) -> bool:
        node = self.terms.find(term)
        return node is not None and bool(self.rows[node] >= 0)

    def __len__(self) -> int:
        return self.manifest["counts"]["entities"]

    def similar(self, term: str, top: int = 10) -> list[Neighbour]:
        """The entities nearest to a term, by cosine."""
        if top < 1:
            raise InputError(f"top must be at least 1, not {top}.")
        row = self.row_of(term)
        cosines = self._directions @ self._directions[row]
        nearest = [at for at in np.argsort(-cosines, kind="stable")[: top + 1] if at != row][:top]
        found = self._names.take(np.array(nearest, int)).to_pylist()
        return [
            Neighbour(
                it["iri"], contract(it["iri"], self.graph.prefixes), it["label"], float(cosine)
            )
            for it, cosine in zip(found, cosines[nearest], strict=True)
        ]

    @cached_property
    def _directions(self) -> Floats:
        return unit_rows(self.vectors)

    def transform(
        self,
        frame: DataFrame,
        input_col: str = "iri",
        output_col: str = "vector",
        *,
        pooling: str = "mean",
        unknown: str = "error",
        ml_vectors: bool = False,
    ) -> DataFrame:
        """Add the vector of the IRI or CURIE in each row, or pool those in an array.

        `pooling` is "mean" or "ic" (weighted by information content). `unknown` is "error" or
        "null", which also passes over unknown members of an array.
        """
        from owl2vec_spark.model.transform import transform

        return transform(self, frame, input_col, output_col, pooling, unknown, ml_vectors)

    def graph_frames(self) -> tuple[DataFrame, DataFrame]:
        """Vertices (`id, label, kind, vector`) and edges (`src, dst, predicate`)."""
        from owl2vec_spark.model.graphframe import graph_frames

        return graph_frames(self.spark, self.graph, self.table["vector"], self.rows)

    def graphframe(self) -> Any:
        """The same as a GraphFrame, which needs GraphFrames' jar."""
        from owl2vec_spark.model.graphframe import to_graphframe

        return to_graphframe(*self.graph_frames())

    def export(
        self, path: str | os.PathLike[str], format: str | None = None, vector: str = "vector"
    ) -> None:
        """Write text, binary, keyedvectors or projector files; by default as the name suggests.

        `vector` is a column of `embeddings`, or "tokens" for Word2Vec's own vectors.
        """
        if vector == "tokens":
            table = self.read("tokens")
            names = table.select(["token", "type"])
        elif vector in schemas.EMBEDDINGS.names[3:]:
            table, names = self._load("embeddings", vector), self._names
        else:
            raise InputError(
                f"vector is vector, iri_vector, word_vector or tokens, not {vector!r}."
            )
        matrix = to_matrix(table["vector" if vector == "tokens" else vector])
        export(
            names, matrix, Location.of(path, self.spark), format, inputs=inputs_of(self.manifest)
        )

    def _repr_html_(self) -> str:
        counts, ontology = self.manifest["counts"], self.manifest["ontology"]
        rows = {
            "Ontology": ontology["release"] or ontology["iri"] or "unnamed",
            "Vectors": f"{len(self):,} of {self._size} dimensions",
            **{
                name.title(): f"{counts[name]:,}"
                for name in ("classes", "individuals", "edges", "tokens")
            },
            "Settings": self.settings.describe() or "the defaults",
        }
        cells = (
            f"<tr><th>{name}</th><td>{html.escape(text)}</td></tr>" for name, text in rows.items()
        )
        return f"<table><caption>OWL2Vec* model</caption>{''.join(cells)}</table>"

    def __repr__(self) -> str:
        return f"<OWL2VecModel of {len(self):,} entities in {self._size} dimensions>"
