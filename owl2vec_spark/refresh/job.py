"""Scheduled refreshes: publish a new version of a store, in the vector space of the last."""

import uuid
from collections.abc import Callable
from functools import partial
from typing import Any

import pyarrow as pa

from owl2vec_spark.config import Settings
from owl2vec_spark.data.arrays import to_matrix
from owl2vec_spark.errors import InputError
from owl2vec_spark.model import OWL2VecModel
from owl2vec_spark.pipeline.embedding import Pipeline, Place
from owl2vec_spark.progress import log
from owl2vec_spark.refresh import gates
from owl2vec_spark.refresh.changes import Changes, summarise
from owl2vec_spark.refresh.outcomes import HeldBackError, Refresh
from owl2vec_spark.refresh.recipe import Recipe, space_differences, trains_differently
from owl2vec_spark.refresh.steadiness import steadied
from owl2vec_spark.runs.run import Run
from owl2vec_spark.runs.store import Store
from owl2vec_spark.spark.session import Session
from owl2vec_spark.training.continued import align, train_changes

# Every vector is trained again once `Changes.share` has added up to this since the last time.
FULL_RETRAIN_AFTER = 0.5


def refresh_store(spark: Session, source: Any, store: Place, **options: Any) -> Refresh:
    """Publish this release of an ontology in a store, unless it is there already."""
    return refresh_with(spark, source, store, Settings.of(**options))


def refresh_with(spark: Session, source: Any, output: Place, settings: Settings) -> Refresh:
    store, recipe = Store(output, spark), Recipe(spark, source, settings)
    with store.opened(settings.lock_wait):
        if not settings.dry_run:
            store.mend()
        outcome = _already_there(store, settings, recipe.has_files_of)
        outcome = outcome or _Job(spark, store, settings, recipe).run(source)
        if settings.keep and not settings.dry_run:
            store.prune(settings.keep)
        if settings.table and not settings.dry_run:
            store.publish_table(settings.table)
    return outcome


def _already_there(
    store: Store, settings: Settings, is_same: Callable[[Run], bool]
) -> Refresh | None:
    """The outcome if this release is the published version, or one that was rolled back."""
    latest = store.latest()
    if latest is None:
        return None
    about = store.run(latest).manifest()
    if not settings.full_retrain and is_same(store.run(latest)):
        return Refresh.unchanged(latest, about)
    for version in [] if settings.force else reversed(store.withdrawn()):
        if is_same(store.run(version)):
            return Refresh.withdrawn(latest, about, version)
    return None


class _Job:
    def __init__(self, spark: Session, store: Store, settings: Settings, recipe: Recipe) -> None:
        self._spark, self._store, self._settings = spark, store, settings
        self._parent = store.latest()
        self._last = OWL2VecModel(store.run(self._parent), spark) if self._parent else None
        self._record: dict[str, Any] = recipe.record | {"parent": self._parent, "forced": []}
        self._recipe = recipe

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
            is_same = partial(self._recipe.has_graph_of, pipeline.ontology, pipeline.graph.digest)
            record["graph"] = pipeline.graph.digest
            if outcome := _already_there(self._store, self._settings, is_same):
                return outcome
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
            if not self._settings.dry_run:
                self._store.publish(draft)
            return Refresh.built(draft.place.name, draft.manifest(), self._settings.dry_run)

    def _base(self, settings: Settings) -> OWL2VecModel | None:
        """The model whose space the new version keeps, if any."""
        if self._last is None:
            return None
        differing = space_differences(self._last.settings, settings)
        if differing and not settings.new_space:
            raise InputError(
                f"Changing {', '.join(differing)} would start a new vector space, and break what "
                "is built on this store's vectors. Keep the old settings, or pass --new-space."
            )
        return None if differing or (settings.new_space and settings.full_retrain) else self._last

    def _gate(self, reasons: list[str]) -> None:
        if reasons and not self._settings.force:
            raise HeldBackError(reasons, self._parent)
        for reason in reasons:
            log.warning("Forced through: %s.", reason)
        self._record["forced"] += reasons

    def _train(
        self, pipeline: Pipeline, base: OWL2VecModel | None, changes: Changes | None
    ) -> None:
        record = self._record
        record |= {"training": "first", "changed_since_full": 0.0}
        if base is None or changes is None:
            pipeline.train(salt=pipeline.run.place.name)
            return
        before = base.manifest["refresh"]
        built_up = before["changed_since_full"] + changes.share
        if (
            self._settings.full_retrain
            or trains_differently(base.settings, pipeline.settings)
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
