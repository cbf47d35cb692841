"""The stages of an embedding, in order."""

from __future__ import annotations

import datetime
import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

from owl2vec_spark.config import Settings
from owl2vec_spark.config.corpus import CorpusSettings, WalkSettings
from owl2vec_spark.config.graph import GraphSettings
from owl2vec_spark.config.reading import ReasoningSettings
from owl2vec_spark.config.training import TrainingSettings
from owl2vec_spark.config.vectors import VectorSettings
from owl2vec_spark.corpus.build import build_corpus, build_walks
from owl2vec_spark.encoder.examples import train_encoder
from owl2vec_spark.encoder.sentences import load_sentence_model
from owl2vec_spark.gensim_build import require_gensim
from owl2vec_spark.graph.build import build_graph
from owl2vec_spark.model import OWL2VecModel
from owl2vec_spark.model.space import Space
from owl2vec_spark.model.vectors import make_vectors
from owl2vec_spark.ontology import Ontology
from owl2vec_spark.pipeline.placement import place_work
from owl2vec_spark.pipeline.provenance import with_sources
from owl2vec_spark.progress import log
from owl2vec_spark.runs.keys import fingerprint
from owl2vec_spark.runs.run import FORMAT_VERSION, OUTPUTS, SCRATCH, Run
from owl2vec_spark.runs.stages import Stages
from owl2vec_spark.spark.catalog import check_table, save_table
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Dataset
from owl2vec_spark.spark.graphs import GraphParts
from owl2vec_spark.spark.session import Session, master_of
from owl2vec_spark.storage.location import Location
from owl2vec_spark.training.alignment import align
from owl2vec_spark.training.pretrained import Pretrained
from owl2vec_spark.training.train import train_tokens, trainer_for
from owl2vec_spark.version import __version__

Place = str | os.PathLike[str] | Location
_WORDED = ("nodes", "annotations", "links")


def graph_of(flow: Flow, ontology: Ontology, settings: Settings) -> GraphParts:
    """Reason over an ontology if asked to, and make its graph."""
    if settings.reasoner != "none":
        from owl2vec_spark.ontology.reasoning import add_entailments

        ontology = add_entailments(ontology, settings.reasoner, settings.reasoner_timeout)
    triples = ontology.dataset(flow)
    return build_graph(flow, triples, settings, ontology.prefixes, ontology.projected)


class Pipeline:
    """Enter it, call the stages in order as far as wanted, and then `finish`.

    `shared` says whether executors can reach the output. Stages that match are taken from the
    output itself, or from the runs in `others`. See Stages for `trains` and `inputs`.
    """

    ontology: Ontology
    graph: GraphParts
    tokens: Dataset
    embeddings: Dataset

    def __init__(
        self,
        spark: Session,
        output: Place,
        settings: Settings,
        others: Sequence[Run] = (),
        *,
        shared: bool = True,
        trains: bool = True,
        inputs: Any = (),
    ) -> None:
        self.spark, self.run = spark, Run(output, spark)
        self.stages = Stages(
            self.run, others, wait=settings.lock_wait, trains=trains, inputs=inputs
        )
        self.flow = Flow(spark, self.run / SCRATCH if shared else None)
        self._started, self._reading = time.perf_counter(), 0.0
        self.settings, self._pretrained = settings, None
        # Every file that a setting names is checked now, before any heavy work.
        self.key([Settings])
        if trains and settings.trainer == "gensim":
            require_gensim("This trainer")
        if settings.pretrained:
            require_gensim("A pretrained model")
            self._pretrained = Pretrained(Location.of(settings.pretrained, spark))
            log.info("The pretrained model sets vector_size to %d.", self._pretrained.size)
            self.settings = settings.replace(vector_size=self._pretrained.size)
        if settings.sentence_model and trains:
            load_sentence_model(settings.sentence_model)
        if settings.table:
            check_table(spark, settings.table)

    def __enter__(self) -> Pipeline:
        self._held = ExitStack()
        self._held.enter_context(self.stages)
        self._held.push(self._clear_scratch)
        return self

    def __exit__(self, *failure: Any) -> None:
        self._held.__exit__(*failure)

    def _clear_scratch(self, failure: Any, *_: Any) -> None:
        """After a failure in distributed training, the next attempt goes on from there."""
        with suppress(OSError):
            if not (failure and (self.run / SCRATCH / "rounds").children()):
                (self.run / SCRATCH).delete()

    def key(self, groups: Sequence[Any], *inputs: object) -> str:
        return fingerprint(self.spark, self.settings, groups, *inputs)

    def read(self, source: Any) -> Ontology:
        """Read an ontology, and choose where and in how many partitions it is worked on."""
        started = time.perf_counter()
        ontology = place_work(self.flow, source, self.settings, not self.stages.has("corpus"))
        self._reading = round(time.perf_counter() - started, 3)
        log.info("read: %.1f s (%s triples)", self._reading, f"{ontology.size:,}")
        return ontology

    def project(self, ontology: Ontology) -> None:
        def work() -> dict[str, Any]:
            graph = graph_of(self.flow, ontology, self.settings)
            self.stages.begin("project")
            self.graph = self.run.write_graph(self.flow, graph, ontology.dataset(self.flow))
            return graph.counts | {"graph_digest": graph.digest}

        self.ontology = ontology
        inputs = ontology.digest(self.flow), ontology.prefixes, ontology.projected
        key = self.key([ReasoningSettings, GraphSettings], *inputs)
        if self.stages("project", key, work)["reused"]:
            self.graph = self.run.graph()

    def walk(self) -> None:
        """Write the walks. The corpus stage makes them again, which is quicker than reading."""

        def work() -> dict[str, Any]:
            self.stages.begin("walk")
            build_walks(self.flow, self.graph, self.settings, {"sentences": self.run / "walks"})
            return {}

        self.stages("walk", self.key([WalkSettings], self.graph.digest, self.settings.seed), work)

    def corpus(self) -> None:
        def work() -> dict[str, Any]:
            self.stages.begin("corpus")
            self._corpus = build_corpus(self.flow, self.graph, self.settings, self.run.place)
            return self._corpus.counts | {"master": master_of(self.spark)}

        key = self.key([WalkSettings, CorpusSettings], self.graph.digest, self.settings.seed)
        if (record := self.stages("corpus", key, work))["reused"]:
            self._corpus = self.run.corpus(record["counts"])

    def train(
        self,
        salt: str = "",
        earlier: Dataset | None = None,
        changed: Dataset | None = None,
        mode: str = "full",
    ) -> None:
        """With `earlier` tokens, training keeps their space, and needs a `salt` for its key.

        Then `mode` is none; full; or incremental, which trains the tokens of the nodes whose
        `name` is in `changed`, and those that are new or whose use has grown.
        """
        flow, corpus, settings = self.flow, self._corpus, self.settings
        key = self.key([TrainingSettings], self.stages.records["corpus"]["key"]) + salt

        def work() -> dict[str, Any]:
            pretrained = self._pretrained_rows()
            if earlier and mode == "none":
                tokens = earlier
            else:
                checkpoint = (
                    flow.scratch / "rounds" / key if flow.on_spark and flow.scratch else None
                )
                only = changed if mode == "incremental" else None
                tokens = train_tokens(
                    flow, corpus, settings, earlier or pretrained, only, checkpoint
                )
            if earlier and mode == "full":
                tokens = align(flow, tokens, earlier)
            self.stages.begin("train")
            self.tokens = flow.save({"tokens": tokens}, {"tokens": self.run / "tokens"})["tokens"]
            (self.run / SCRATCH / "rounds").delete()
            flow.drop(tokens)
            counts = {"vocabulary": self.tokens.rows, "epochs": corpus.epochs(settings.epochs)}
            return counts | {"trainer": trainer_for(flow, corpus, settings)}

        if self.stages("train", key, work)["reused"]:
            self.tokens = self.run.dataset("tokens")

    def _pretrained_rows(self) -> Dataset | None:
        if self._pretrained:
            return self._pretrained.rows(self.flow.partitions_of(self._corpus.vocabulary))
        return None

    def encode(self, earlier: Run | None = None) -> None:
        """Learn the text encoder that the joined vector needs, or extend an `earlier` run's."""
        flow, graph, into = self.flow, self.graph, {"encoder": self.run / "encoder"}

        def work() -> dict[str, Any]:
            self.stages.begin("encoder")
            inputs = graph.tables(*_WORDED)
            inputs |= {"earlier": earlier.dataset("encoder")} if earlier else {}
            given = {"starts": graph.starts, "entities": graph.entities, "seed": self.settings.seed}
            made = flow.stage(train_encoder, inputs, into=into, **given)
            return {"text_pairs": made["pairs"], "features": made["encoder"].rows}

        if self.settings.vector == "joined":
            source = graph.digest, earlier and earlier.ledger()["encoder"]["key"]
            self.stages("encoder", self.key([], source, self.settings.seed), work)

    def vectors(
        self,
        amend: Callable[[Dataset], Dataset] | None = None,
        earlier: Run | None = None,
        keeps_space: bool = False,
    ) -> None:
        """For any of these, give `train` a salt, which this stage's key inherits.

        Joined vectors lie in the space of an `earlier` run, whose very map `keeps_space` keeps.
        """
        flow, graph, is_joined = self.flow, self.graph, self.settings.vector == "joined"
        is_one = len(origins := self.ontology.origins) == 1

        def work() -> dict[str, Any]:
            self.stages.begin("vectors")
            inputs = graph.tables(*_WORDED) | {"tokens": self.tokens}
            given: dict[str, Any] = {"starts": graph.starts, "settings": self.settings}
            into = {name: self.run / name for name in ("names", "space") if is_joined}
            if is_joined:
                inputs["encoder"] = self.run.dataset("encoder")
                space = Space.from_table((earlier / "space").read_table()) if earlier else None
                given |= {"entities": graph.entities, "earlier": space, "keeps_space": keeps_space}
            given |= {"prefixes": graph.prefixes, "source": min(origins) if is_one else None}
            changes = [amend] if amend else []
            if not is_one and any(origins.values()):
                changes.append(partial(with_sources, flow, self.ontology))
            last = {"embeddings": self.run / "embeddings"}
            made = flow.stage(make_vectors, inputs, into=into if changes else into | last, **given)
            for change in changes:
                made["embeddings"] = change(made["embeddings"])
            if changes:
                made = flow.save({"embeddings": made["embeddings"]}, last)
            self.embeddings = made["embeddings"]
            return {"entities": self.embeddings.rows}

        sources = [self.stages.records.get(name, {}).get("key") for name in ("train", "encoder")]
        sources += [graph.prefixes, *origins, [it["sha256"] for it in self.ontology.sources]]
        if self.stages("vectors", self.key([VectorSettings], sources, graph.starts), work)[
            "reused"
        ]:
            self.embeddings = self.run.dataset("embeddings")

    def embed(self, ontology: Ontology) -> None:
        self.project(ontology)
        # The encoder trains on one core, and would leave the others idle.
        with ThreadPoolExecutor(1) as beside:
            encoding = beside.submit(self.encode)
            self.corpus()
            encoding.result()
        self.train()
        self.vectors()

    def finish(self, **more: Any) -> dict[str, Any]:
        """Write the manifest, which marks the run as whole."""
        made = self.stages.records
        records = {name: dict(made[name]) for name in OUTPUTS if name in made}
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
            "spark": {
                "master": master_of(self.spark) or master,
                "partitions": self.flow.partitions,
            },
            "counts": counts,
            "stages": {"read": {"seconds": self._reading}} | records,
        }
        return self.stages.finish(manifest | more)

    def publish_table(self) -> None:
        if self.settings.table and "vectors" in self.stages.records:
            save_table(self.spark, self.run / "embeddings", self.settings.table)


def run_until(
    stage: str, spark: Session, source: Any, output: Place, settings: Settings, **options: Any
) -> Run:
    """The commands project, walk, corpus and embed. `options` are those of Pipeline."""
    trains = stage == "embed"
    with Pipeline(spark, output, settings, trains=trains, inputs=source, **options) as pipeline:
        (pipeline.embed if trains else pipeline.project)(pipeline.read(source))
        if stage in ("walk", "corpus"):
            getattr(pipeline, stage)()
        pipeline.finish()
        pipeline.publish_table()
    return pipeline.run


def embed(spark: Session, source: Any, output: Place, **options: Any) -> OWL2VecModel:
    """Embed an ontology into a run's folder, as the command does."""
    run = run_until("embed", spark, source, output, Settings.of(**options))
    return OWL2VecModel.load(run.place, spark)
