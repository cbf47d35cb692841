"""The stages of an embedding, in order."""

from __future__ import annotations

import datetime
import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any

import pyarrow as pa

from owl2vec_spark.config import Settings
from owl2vec_spark.config.corpus import CorpusSettings, WalkSettings
from owl2vec_spark.config.graph import GraphSettings
from owl2vec_spark.config.reading import ReasoningSettings
from owl2vec_spark.config.training import TrainingSettings
from owl2vec_spark.config.vectors import VectorSettings
from owl2vec_spark.corpus.build import build_corpus, build_walks
from owl2vec_spark.data import schemas
from owl2vec_spark.data.arrays import digest
from owl2vec_spark.data.graph import OntologyGraph
from owl2vec_spark.graph.build import whole_graph
from owl2vec_spark.model import OWL2VecModel
from owl2vec_spark.model.vectors import entity_vectors
from owl2vec_spark.ontology import Ontology, read_ontology
from owl2vec_spark.progress import log
from owl2vec_spark.runs.run import FORMAT_VERSION, MANIFEST, Run
from owl2vec_spark.runs.stages import Stages, fingerprint
from owl2vec_spark.spark.catalog import check_table, save_table
from owl2vec_spark.spark.session import LazySession, Session, master_of
from owl2vec_spark.spark.shipping import write_blocks
from owl2vec_spark.spark.tasks import prepare
from owl2vec_spark.storage.location import Location
from owl2vec_spark.training.distributed import Cluster
from owl2vec_spark.training.fast import load_kernel
from owl2vec_spark.training.pretrained import Pretrained
from owl2vec_spark.training.stream import CorpusStream
from owl2vec_spark.training.train import train_tokens
from owl2vec_spark.version import __version__

Place = str | os.PathLike[str] | Location


def session_of(source: Any, settings: Settings) -> Session:
    """The session of an Ontology, DataFrame or GraphFrame, else the active one or a new one."""
    if isinstance(source, Ontology):
        return source.spark
    frame = source if hasattr(type(source), "sparkSession") else getattr(source, "edges", None)
    return getattr(frame, "sparkSession", None) or LazySession(settings.master)


def graph_of(ontology: Ontology, settings: Settings) -> OntologyGraph:
    """Reason over an ontology if asked to, and make its graph."""
    if settings.reasoner != "none":
        from owl2vec_spark.ontology.reasoning import add_entailments

        ontology = add_entailments(ontology, settings.reasoner, settings.reasoner_timeout)
    return whole_graph(
        ontology.table, settings, ontology.prefixes, ontology.projected, ontology.spark
    )


class Pipeline:
    """Call the stages in order, as far as wanted, and then `finish`.

    `shared` says whether executors can write to the output. Stages that match are taken from the
    output itself, or from the runs in `others`.
    """

    ontology: Ontology
    graph: OntologyGraph

    def __init__(
        self,
        spark: Session,
        output: Place,
        settings: Settings,
        others: Sequence[Run] = (),
        shared: bool = True,
    ) -> None:
        self.spark, self.run, self._shared = spark, Run(output, spark), shared
        self.stages = Stages(self.run, others)
        self._started = time.perf_counter()
        self._reading: dict[str, Any] = {}
        # Every file that a setting names is checked now, before any heavy work.
        fingerprint(spark, settings, [Settings])
        self._pretrained = Pretrained(settings.pretrained) if settings.pretrained else None
        if self._pretrained:
            log.info("The pretrained model sets vector_size to %d.", self._pretrained.size)
            settings = settings.replace(vector_size=self._pretrained.size)
        self.settings = settings
        if settings.table:
            check_table(spark, settings.table)

    def key(self, groups: Sequence[Any], *inputs: object) -> str:
        return fingerprint(self.spark, self.settings, groups, *inputs)

    def warm_up(self) -> None:
        """Start Spark while the driver parses, unless it may go unused."""
        if not self.stages.has("corpus"):
            prepare(self.spark, "owl2vec_spark.corpus.build")

    def read(self, source: Any) -> Ontology:
        started = time.perf_counter()
        settings = self.settings
        ontology = read_ontology(
            self.spark, source, format=settings.format, imports=settings.imports
        )
        triples = ontology.table.num_rows
        self._reading = {"seconds": round(time.perf_counter() - started, 3)}
        log.info("read: %.1f s (%s triples)", self._reading["seconds"], f"{triples:,}")
        return ontology

    def project(self, ontology: Ontology, graph: OntologyGraph | None = None) -> None:
        """`graph` is the ontology's, if the caller has made it already."""

        def work() -> dict[str, Any]:
            self.graph = graph or graph_of(ontology, self.settings)
            self.stages.begin("project")
            self.run.write_graph(self.graph, ontology.table)
            return self.graph.counts

        self.ontology = ontology
        inputs = digest([ontology.table]), ontology.prefixes, ontology.projected
        key = self.key([ReasoningSettings, GraphSettings], *inputs)
        if self.stages("project", key, work)["reused"]:
            self.graph = self.run.read_graph()

    def walk(self) -> None:
        """Write the walks. The corpus stage makes them again, which is quicker than reading."""

        def work() -> dict[str, Any]:
            walks = build_walks(self.spark, self.graph, self.settings)
            self.stages.begin("walk")
            walks.write.parquet((self.run / "walks").uri)
            return {}

        self.stages("walk", self.key([WalkSettings], self.graph.digest, self.settings.seed), work)

    def corpus(self) -> None:
        def work() -> dict[str, Any]:
            frame, vocabulary = build_corpus(self.spark, self.graph, self.settings)
            self.stages.begin("corpus")
            write_blocks(frame, self.run / "corpus", schemas.CORPUS, self._shared)
            (self.run / "vocabulary").write_table(vocabulary)
            return self._corpus.totals | {"master": master_of(self.spark)}

        key = self.key([WalkSettings, CorpusSettings], self.graph.digest, self.settings.seed)
        self.stages("corpus", key, work)

    def train(self, method: Callable[[], pa.Table] | None = None, salt: str = "") -> None:
        """A `method` of the caller's own needs a `salt`, or its result would pass for the usual."""

        def work() -> dict[str, Any]:
            self.tokens = (method or self.train_tokens)()
            self.stages.begin("train")
            (self.run / "tokens").write_table(self.tokens)
            epochs = self._corpus.epochs(self.settings)
            return {"vocabulary": self.tokens.num_rows, "epochs": epochs}

        self.stages("train", self._training_key() + salt, work)

    def _training_key(self) -> str:
        return self.key([TrainingSettings], self.stages.records["corpus"]["key"])

    @cached_property
    def _corpus(self) -> CorpusStream:
        return CorpusStream(self.run / "corpus")

    def stored_corpus(self) -> tuple[CorpusStream, pa.Table]:
        return self._corpus, (self.run / "vocabulary").read_table()

    def train_tokens(self, start: pa.Table | None = None) -> pa.Table:
        corpus, vocabulary = self.stored_corpus()
        if self._pretrained and start is None:
            start = self._pretrained.rows(vocabulary)
        rounds = self.run / "rounds" / self._training_key()[:16]
        cluster = Cluster(self.spark, rounds) if self._shared else None
        return train_tokens(corpus, vocabulary, self.settings, start, cluster)

    @cached_property
    def tokens(self) -> pa.Table:
        return (self.run / "tokens").read_table()

    def vectors(self, amend: Callable[[pa.Table], pa.Table] | None = None) -> None:
        """To `amend` the embeddings, give `train` a salt, which this stage's key inherits."""

        def work() -> dict[str, Any]:
            embeddings = entity_vectors(self.graph, self.tokens, self.settings)
            self.embeddings = amend(embeddings) if amend else embeddings
            self.stages.begin("vectors")
            (self.run / "embeddings").write_table(self.embeddings)
            return {"entities": self.embeddings.num_rows}

        self.stages(
            "vectors", self.key([VectorSettings], self.stages.records["train"]["key"]), work
        )

    @cached_property
    def embeddings(self) -> pa.Table:
        return (self.run / "embeddings").read_table()

    def embed(self, ontology: Ontology) -> None:
        self.project(ontology)
        with ThreadPoolExecutor(1) as meanwhile:
            if self.settings.trainer == "fast" and not self.stages.has("train"):
                meanwhile.submit(load_kernel, self.settings)
            self.corpus()
        self.train()
        self.vectors()

    def finish(self, **more: Any) -> dict[str, Any]:
        """Write the manifest, which marks the run as whole."""
        if not self.stages.changed and (self.run / MANIFEST).exists():
            earlier = self.run.manifest()
            if earlier["stages"].keys() > {"read", *self.stages.records}:
                # This command stopped short of stages that are still valid.
                return earlier
        self.stages.drop_the_rest()
        records = {name: dict(record) for name, record in self.stages.records.items()}
        counts = {k: v for record in records.values() for k, v in record.pop("counts").items()}
        master = counts.pop("master", None)
        manifest = {
            "format_version": FORMAT_VERSION,
            "owl2vec_spark": __version__,
            "created": datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
            "seconds": round(time.perf_counter() - self._started, 3),
            "inputs": self.ontology.sources,
            "ontology": {
                name: getattr(self.ontology, name) for name in ("iri", "release", "projected")
            },
            "skipped": self.ontology.skipped,
            "settings": self.settings.as_json(),
            "spark": {"master": master_of(self.spark) or master},
            "counts": counts,
            "stages": {"read": self._reading or {"seconds": 0.0}} | records,
        } | more
        (self.run / MANIFEST).write_json(manifest)
        return manifest

    def publish_table(self) -> None:
        if self.settings.table and "vectors" in self.stages.records:
            save_table(self.spark, self.run / "embeddings", self.settings.table)


def run_until(stage: str, spark: Session, source: Any, output: Place, settings: Settings) -> Run:
    """The commands project, walk, corpus and embed."""
    pipeline = Pipeline(spark, output, settings)
    if stage != "project":
        pipeline.warm_up()
    ontology = pipeline.read(source)
    if stage == "embed":
        pipeline.embed(ontology)
    else:
        pipeline.project(ontology)
    if stage in ("walk", "corpus"):
        getattr(pipeline, stage)()
    pipeline.finish()
    pipeline.publish_table()
    return pipeline.run


def embed(spark: Session, source: Any, output: Place, **options: Any) -> OWL2VecModel:
    """Embed an ontology into a run's folder, as the command does."""
    run = run_until("embed", spark, source, output, Settings.of(**options))
    return OWL2VecModel.load(run.place, spark)
