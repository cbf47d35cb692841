"""A trained model: vectors to look up, join, save and export."""

from __future__ import annotations

import dataclasses
import html
import os
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa

from owl2vec_spark.config import Settings
from owl2vec_spark.data import schemas
from owl2vec_spark.data.arrays import Floats, Ints, row_lengths, to_matrix, unit_rows, with_columns
from owl2vec_spark.data.graph import GRAPH_TABLES, OntologyGraph
from owl2vec_spark.data.namespaces import contract, contract_all
from owl2vec_spark.data.terms import TermIndex
from owl2vec_spark.encoder.encoder import Encoder
from owl2vec_spark.errors import InputError, OWL2VecError
from owl2vec_spark.model.export import export, keyed_vectors
from owl2vec_spark.model.local import transform_here
from owl2vec_spark.model.lookup import Ids
from owl2vec_spark.model.neighbours import check_top, largest
from owl2vec_spark.model.search import Names, as_texts
from owl2vec_spark.model.space import Space
from owl2vec_spark.runs.run import MANIFEST, Run
from owl2vec_spark.runs.stages import Stages
from owl2vec_spark.runs.store import find_run
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Dataset
from owl2vec_spark.spark.packing import open_mapped
from owl2vec_spark.spark.session import LazySession, Session, cores, is_frame, resolve
from owl2vec_spark.storage.location import Location
from owl2vec_spark.storage.outputs import inputs_of
from owl2vec_spark.storage.parquet import read_matrix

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


class _Keys(dict[str, int]):
    """gensim's index of keys. It lists only the IRIs, and is pickled as a plain dict of them."""

    def __init__(self, rows: dict[str, int], ids: Ids) -> None:
        super().__init__(rows)
        self._ids = ids

    def get(self, key: Any, default: Any = None) -> Any:
        if key in self or not isinstance(key, str):
            return super().get(key, default)
        return default if (row := int(self._ids(pa.array([key]))[0])) < 0 else row

    def __reduce__(self) -> Any:
        return dict, (dict(self),)


class _LazyGraph:
    """An OntologyGraph's tables, each read when it is first used."""

    def __init__(self, load: Callable[[str], pa.Table], prefixes: dict[str, str]) -> None:
        self._load, self.prefixes = load, prefixes

    def __getattr__(self, name: str) -> pa.Table:
        if name not in GRAPH_TABLES:
            raise AttributeError(name)
        setattr(self, name, table := self._load(name))
        return table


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
        if "encoder" in self.manifest["stages"]:
            self._tables |= {name: run.dataset(name) for name in ("encoder", "names", "space")}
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
    def _lazy_graph(self) -> Any:
        return _LazyGraph(self._load, self.parts.prefixes)

    @cached_property
    def graph(self) -> OntologyGraph:
        tables = {name: getattr(self._lazy_graph, name) for name in GRAPH_TABLES}
        return OntologyGraph(**tables, prefixes=self.parts.prefixes, counts=self.parts.counts)

    @cached_property
    def table(self) -> pa.Table:
        """`embeddings` in Arrow."""
        return self._load("embeddings")

    @cached_property
    def nodes(self) -> Ints:
        """The node of each row."""
        return np.flatnonzero(self._lazy_graph.nodes["seed"])

    @cached_property
    def rows(self) -> Ints:
        """The row of each node, or -1."""
        seeds = np.asarray(self._lazy_graph.nodes["seed"])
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
        return TermIndex(self._lazy_graph, lambda: self.read("triples"))

    @cached_property
    def _names(self) -> pa.Table:
        return self._load("embeddings", "iri", "label", "kind")

    @cached_property
    def _size(self) -> int:
        return self.settings.vector_size * (1 + (self.settings.vector == "both"))

    @cached_property
    def vectors(self) -> Floats:
        pieces = sorted(self._tables["embeddings"].sources[0], key=lambda piece: piece[:2])
        if self._is_held:
            files = [partial(pa.BufferReader, piece.rows) for piece in pieces]
        else:
            self._check_unchanged()
            files = [piece.rows.open for piece in pieces]
        return read_matrix(files, "vector", cores() if self._is_held else 1)

    @cached_property
    def embeddings(self) -> DataFrame:
        """`iri, kind, label, iri_vector, word_vector, vector, curie, source`."""
        from owl2vec_spark.spark.shipping import to_dataframe

        if self.temporary or (self.run / "embeddings").size() < _LARGEST_SENT:
            return to_dataframe(self.spark, self.table)
        self._check_unchanged()
        return resolve(self.spark).read.parquet((self.run / "embeddings").pattern)

    @cached_property
    def wv(self) -> KeyedVectors:
        """Each entity's `vector`, by IRI. A CURIE or an alternative id finds it too."""
        vectors = keyed_vectors(self._names["iri"].to_pylist(), self.vectors)
        vectors.key_to_index = _Keys(vectors.key_to_index, Ids.of(self))
        return vectors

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

    def __getitem__(self, term: str | Iterable[str]) -> Floats:
        """The vector of an IRI, CURIE, alternative id or label, or a row for each of several."""
        if isinstance(term, str):
            return self.vectors[self.row_of(term)].copy()
        return self.vectors[[self.row_of(it) for it in term]]

    def __contains__(self, term: str) -> bool:
        node = self.terms.find(term)
        return node is not None and bool(self.rows[node] >= 0)

    def __len__(self) -> int:
        return self.manifest["counts"]["entities"]

    def similar(self, term: str | Sequence[str] | Floats, top: int = 10) -> list[Neighbour]:
        """The entities nearest by cosine to a term, to the mean of several, or to a vector."""
        check_top(top)
        terms = np.atleast_1d(np.asarray(list(term) if isinstance(term, set) else term))
        if terms.dtype.kind in "UO" and all(isinstance(it, str) for it in terms):
            given = list(dict.fromkeys(map(self.row_of, terms.tolist())))
            vector = unit_rows(self.vectors[given]).sum(axis=0)
        else:
            given, vector = [], terms.reshape(-1)
            if vector.dtype.kind not in "fiu" or len(vector) != self._size:
                raise InputError(f"similar takes terms, or one vector of {self._size} numbers.")
            if not vector.any() or not np.isfinite(vector).all():
                raise InputError("This vector has no direction: it is zero, or is not finite.")
        products = self.vectors @ unit_rows(vector.astype(np.float32)[None])[0]
        count = min(top + len(given), len(products))
        (rows,), (cosines,) = largest((products / self._lengths)[None], count)
        named = self._lazy_graph.nodes.select(["name", "label"]).take(self.nodes[rows])
        found = zip(named.to_pylist(), rows, cosines.tolist(), strict=True)
        return [
            Neighbour(it["name"], contract(it["name"], self.parts.prefixes), it["label"], cosine)
            for it, row, cosine in found
            if row not in given
        ][:top]

    @cached_property
    def encoder(self) -> Encoder:
        if "encoder" not in self._tables:
            raise InputError(
                f"{self.run.place} has no text encoder, as its vector is `{self.settings.vector}`. "
                "Run `embed` with the default vector, or `refresh --new-space` on a store."
            )
        return Encoder.from_table(self._load("encoder"), self.settings.sentence_model)

    @cached_property
    def space(self) -> Space:
        return Space.from_table(self._load("space"))

    def encode(self, texts: str | Iterable[str]) -> Floats:
        """A row for each text, in the space of `vector`. A text with no word gives zeros."""
        encoded = self.encoder.encode(as_texts(texts))
        return self.space.of_texts(encoded)

    @cached_property
    def names(self) -> Names:
        return Names.of(self.encoder, self._load("names"), self._load("links"))

    def search(self, texts: str | Iterable[str], top: int = 10) -> pa.Table:
        """schemas.FOUND: for each text, the terms whose label or synonym is most like it."""
        check_top(top)
        found = self.names.search(asked := as_texts(texts), top)
        iris, labels = self._node_names.take(found["node"]).columns
        curies = [contract(iri, self.parts.prefixes) for iri in iris.to_pylist()]
        columns = asked.take(found["query"]), iris, found["rank"], found["score"]
        return pa.table([*columns, curies, labels, found["name"]], schema=schemas.FOUND)

    @cached_property
    def _node_names(self) -> pa.Table:
        return self._load("nodes", "name", "label").combine_chunks()

    @cached_property
    def _lengths(self) -> Floats:
        return row_lengths(self.vectors)

    def transform(
        self,
        frame: Any,
        input_col: str = "iri",
        output_col: str = "vector",
        *,
        pooling: str = "mean",
        unknown: str = "error",
        ml_vectors: bool = False,
    ) -> Any:
        """Add the vector of the IRI or CURIE in each row, or pool those in an array.

        `frame` is a Spark, pandas or Arrow table, and the result is of the same kind.
        `pooling` is "mean" or "ic" (weighted by information content). `unknown` is "error" or
        "null", which also passes over unknown members of an array.
        """
        if not is_frame(frame):
            if ml_vectors:
                raise InputError("ml_vectors is for Spark DataFrames.")
            return transform_here(self, frame, input_col, output_col, pooling, unknown)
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
        """Write one of export.FORMATS, by default as the name suggests.

        `vector` is a column of `embeddings`, or "tokens" for Word2Vec's own vectors.
        """
        if vector == "tokens":
            table = self.read("tokens")
            names = table.select(["token", "type"])
        elif vector in schemas.VECTOR_COLUMNS:
            table, source = self._load("embeddings", vector), self._load("embeddings", "source")
            curies = contract_all(self._names["iri"], self.parts.prefixes)
            names = with_columns(self._names, curie=curies, source=source["source"])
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


def search(model: OWL2VecModel, texts: str | Iterable[str], top: int = 10) -> pa.Table:
    """`model.search`, as a function like those of the other commands."""
    return model.search(texts, top)
