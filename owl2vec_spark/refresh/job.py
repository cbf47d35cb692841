"""Scheduled refreshes: publish a new version of a store, in the vector space of the last."""

import dataclasses
import uuid
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pyarrow as pa

from owl2vec_spark.config import EMBEDDING_GROUPS, Settings
from owl2vec_spark.config.corpus import CorpusSettings, WalkSettings
from owl2vec_spark.config.training import TrainingSettings
from owl2vec_spark.config.vectors import VectorSettings
from owl2vec_spark.data.arrays import to_matrix
from owl2vec_spark.errors import InputError, OWL2VecError
from owl2vec_spark.model import OWL2VecModel
from owl2vec_spark.ontology import hash_sources
from owl2vec_spark.pipeline.embedding import Pipeline, Place
from owl2vec_spark.progress import log
from owl2vec_spark.refresh import gates
from owl2vec_spark.refresh.changes import Changes, summarise
from owl2vec_spark.refresh.steadiness import steadied
from owl2vec_spark.runs.stages import fingerprint
from owl2vec_spark.runs.store import Store
from owl2vec_spark.spark.catalog import check_table, save_table
from owl2vec_spark.spark.session import Session
from owl2vec_spark.training.continued import align, train_changes

# Every vector is trained again once `Changes.share` has added up to this since the last time.
FULL_RETRAIN_AFTER = 0.5

# A change to one of these changes what a vector means.
_SPACE_SETTINGS = (
    *("graph", "taxonomy_only", "reverse_edges", "literals", "language"),
    *("walker", "walk_depth", "wl_rounds", "documents", "combined", "tokenizer"),
    *("vector_size", "window", "negative", "pretrained"),
    *(setting.name for setting in dataclasses.fields(VectorSettings)),
)


class HeldBackError(OWL2VecError):
    """A release that failed a gate. The store is as it was."""


@dataclass(frozen=True)
class Refresh:
    """What a refresh did. `training` is first, incremental, full or none."""

    version: str
    published: bool
    summary: str
    training: str = "none"
    changes: dict[str, int] = field(default_factory=dict)

    def __str__(self) -> str:
        return self.summary


def refresh_store(spark: Session, source: Any, store: Place, **options: Any) -> Refresh:
    """Publish this release of an ontology in a store, unless it is there already."""
    return refresh_with(spark, source, store, Settings.of(**options))


def refresh_with(spark: Session, source: Any, output: Place, settings: Settings) -> Refresh:
    store = Store(output, spark)
    sources = hash_sources(spark, source)
    # The number of threads does not make another model, only another draw of the same one.
    recipe = fingerprint(spark, settings.replace(workers=None), EMBEDDING_GROUPS)
    store.create()
    with store.locked(settings.lock_wait):
        store.mend()
        result = _already_there(store, spark, sources, recipe, settings)
        result = result or _Job(spark, store, settings, recipe).run(source)
        if settings.keep:
            store.prune(settings.keep)
        if settings.table:
            _publish_table(spark, store, settings.table)
    return result


def _already_there(
    store: Store, spark: Session, sources: list[dict[str, Any]], recipe: str, settings: Settings
) -> Refresh | None:
    """Whether these very files have been built with these settings. This parses nothing."""
    latest = store.latest()
    if latest is None or settings.full_retrain:
        return None

    def hashes(entries: list[dict[str, Any]]) -> list[str]:
        return sorted(entry["sha256"] for entry in entries)

    def is_from_these(version: str) -> bool:
        manifest = store.run(version).manifest()
        given = [entry for entry in manifest["inputs"] if not entry.get("imported")]
        imported = [entry for entry in manifest["inputs"] if entry.get("imported")]
        if (
            not sources
            or manifest["refresh"]["recipe"] != recipe
            or hashes(given) != hashes(sources)
        ):
            return False
        try:
            return not imported or hashes(imported) == hashes(
                hash_sources(spark, [e["path"] for e in imported])
            )
        except InputError:
            return False

    if is_from_these(latest):
        return _nothing_changed(latest)
    withdrawn = [] if settings.force else [v for v in store.withdrawn() if is_from_these(v)]
    if withdrawn:
        summary = f"Nothing to do: this input is version {withdrawn[-1]}, which was rolled back."
        return Refresh(
            latest, False, f"{summary} {latest} stays published, unless you pass --force."
        )
    return None


def _nothing_changed(version: str) -> Refresh:
    return Refresh(version, False, f"Nothing changed: version {version} is up to date.")


def _publish_table(spark: Session, store: Store, table: str) -> None:
    """The store remembers what the table holds, so that a job that died just before makes up."""
    record, latest = store.place / "TABLE", store.latest()
    line = f"{table} {latest}\n".encode()
    if latest and not (record.exists() and record.read_bytes() == line):
        check_table(spark, table)
        save_table(spark, store.run(latest) / "embeddings", table)
        record.write_bytes(line)


class _Job:
    def __init__(self, spark: Session, store: Store, settings: Settings, recipe: str) -> None:
        self._spark, self._store, self._settings = spark, store, settings
        self._parent = store.latest()
        self._last = OWL2VecModel(store.run(self._parent), spark) if self._parent else None
        self._record: dict[str, Any] = {"recipe": recipe, "parent": self._parent, "forced": []}

    def run(self, source: Any) -> Refresh:
        last, record = self._last, self._record
        with self._store.draft() as draft:
            pipeline = Pipeline(
                self._spark, draft.place, self._settings, [last.run] if last else []
            )
            base = self._base(pipeline.settings)
            if last is None:
                pipeline.warm_up()
            pipeline.project(pipeline.read(source))
            if last and self._is_the_same(pipeline, last):
                return _nothing_changed(last.run.place.name)
            changes = Changes(last.graph, pipeline.graph) if last else None
            if changes:
                self._gate(gates.check_release(changes))
            pipeline.corpus()
            self._train(pipeline, base, changes)
            is_continued = record["training"] in ("incremental", "none")
            if base and changes and is_continued and pipeline.settings.vector == "blend":
                pipeline.vectors(partial(steadied, published=base.vectors, changes=changes))
            else:
                pipeline.vectors()
            vectors = to_matrix(pipeline.embeddings["vector"])
            record["quality"] = gates.probe(pipeline.graph, vectors)
            earlier = base.manifest["refresh"]["quality"] if base else None
            self._gate(gates.check_vectors(vectors, record["quality"], earlier))

            def write_changes() -> dict[str, Any]:
                assert last and changes
                table = changes.table(last.vectors, vectors if base else None)
                (draft / "changes").write_table(table)
                record.update(summarise(table))
                return {}

            if changes:
                pipeline.stages("changes", draft.place.name, write_changes)
            space = base.manifest["vector_space"] if base else uuid.uuid4().hex[:12]
            pipeline.finish(vector_space=space, refresh=record)
            self._store.publish(draft)
        summary = _summary(draft.place.name, pipeline.ontology.release, space, record)
        return Refresh(
            draft.place.name, True, summary, record["training"], record.get("changes", {})
        )

    def _base(self, settings: Settings) -> OWL2VecModel | None:
        """The model whose space the new version keeps, if any."""
        if self._last is None:
            return None
        before, now = self._last.settings.as_json(), settings.as_json()
        for values in (before, now):
            values["pretrained"] = bool(values["pretrained"])  # The file may have moved.
        differing = [
            f"{n} ({before[n]} → {now[n]})" for n in _SPACE_SETTINGS if before[n] != now[n]
        ]
        if differing and not settings.new_space:
            raise InputError(
                f"Changing {', '.join(differing)} would start a new vector space, and break what "
                "is built on this store's vectors. Keep the old settings, or pass --new-space."
            )
        return None if differing or (settings.new_space and settings.full_retrain) else self._last

    def _is_the_same(self, pipeline: Pipeline, last: OWL2VecModel) -> bool:
        """For an input that has no file to hash, such as a DataFrame."""
        return (
            not pipeline.ontology.sources
            and not self._settings.full_retrain
            and self._record["recipe"] == last.manifest["refresh"]["recipe"]
            and pipeline.graph.digest == last.graph.digest
        )

    def _gate(self, reasons: list[str]) -> None:
        if reasons and not self._settings.force:
            kept = (
                f"Version {self._parent} stays published."
                if self._parent
                else "Nothing is published."
            )
            raise HeldBackError(
                f"The release is held back: {'; '.join(reasons)}. {kept} If this is what you "
                "expect, pass --force."
            )
        for reason in reasons:
            log.warning("Forced through: %s.", reason)
        self._record["forced"] += reasons

    def _train(
        self, pipeline: Pipeline, base: OWL2VecModel | None, changes: Changes | None
    ) -> None:
        record = self._record
        method = fingerprint(
            self._spark,
            pipeline.settings.replace(workers=None),
            [WalkSettings, CorpusSettings, TrainingSettings],
        )
        record |= {"method": method, "training": "first", "changed_since_full": 0.0}
        if base is None or changes is None:
            pipeline.train(salt=pipeline.run.place.name)
            return
        before = base.manifest["refresh"]
        built_up = before["changed_since_full"] + changes.share
        if (
            self._settings.full_retrain
            or method != before["method"]
            or built_up > FULL_RETRAIN_AFTER
        ):
            record["training"] = "full"
        else:
            training = "none" if pipeline.graph.digest == base.graph.digest else "incremental"
            record |= {"training": training, "changed_since_full": round(built_up, 6)}

        def tokens() -> pa.Table:
            earlier = base.read("tokens")
            if record["training"] == "none":
                return earlier
            if record["training"] == "full":
                return align(pipeline.train_tokens(earlier), earlier)
            changed = pipeline.graph.nodes["name"].filter(changes.neighbourhood())
            return train_changes(*pipeline.stored_corpus(), pipeline.settings, earlier, changed)

        pipeline.train(tokens, salt=pipeline.run.place.name)


def _summary(version: str, release: str | None, space: str, record: dict[str, Any]) -> str:
    lines = [f"Published version {version}" + (f" of {release}" if release else "")]
    lines.append(f"training: {record['training']}; vector space: {space}")
    if "changes" in record:
        lines.append(", ".join(f"{count:,} {name}" for name, count in record["changes"].items()))
    if record.get("median_drift") is not None:
        lines.append(f"median drift of unchanged terms: {record['median_drift']:.4f}")
    return "\n".join(lines)
