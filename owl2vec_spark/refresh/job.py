"""Scheduled refreshes: publish a new version of a store, in the vector space of the last."""

import dataclasses
import datetime
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from owl2vec_spark.config import Settings
from owl2vec_spark.errors import InputError
from owl2vec_spark.model import OWL2VecModel
from owl2vec_spark.ontology import Ontology
from owl2vec_spark.pipeline.embedding import Pipeline, Place, graph_of
from owl2vec_spark.progress import log, quietly
from owl2vec_spark.refresh import gates
from owl2vec_spark.refresh.changes import Changes, compare
from owl2vec_spark.refresh.drift import write_changes
from owl2vec_spark.refresh.outcomes import HeldBackError, Refresh
from owl2vec_spark.refresh.quality import probe
from owl2vec_spark.refresh.recipe import Recipe, space_differences, trains_differently
from owl2vec_spark.refresh.steadiness import steadied
from owl2vec_spark.runs.run import Run
from owl2vec_spark.runs.store import Store
from owl2vec_spark.spark.graphs import GraphParts
from owl2vec_spark.spark.session import Session

# Every vector is trained again once `Changes.share` has added up to this since the last time.
FULL_RETRAIN_AFTER = 0.5
_MOST_VANISHED_LISTED = 100_000


def refresh_store(spark: Session, source: Any, store: Place, **options: Any) -> Refresh:
    """Publish this release of an ontology in a store, unless it is there already."""
    return refresh_with(spark, source, store, Settings.of(**options))


def refresh_with(spark: Session, source: Any, output: Place, settings: Settings) -> Refresh:
    store = Store(output, spark)
    recipe = Recipe(spark, source, settings)
    with store.opened(settings.lock_wait):
        if not settings.dry_run:
            store.mend()
        recipe.settings = settings = _with_vector_of(store, settings)
        outcome = _already_there(store, settings, recipe.has_files_of)
        if not outcome or (outcome.status == "unchanged" and not recipe.is_checked(store)):
            outcome = _build(spark, source, store, settings, recipe)
        if settings.keep and not settings.dry_run:
            store.prune(settings.keep)
        if settings.table and not settings.dry_run:
            store.publish_table(settings.table)
    return outcome


def _with_vector_of(store: Store, settings: Settings) -> Settings:
    """A store keeps its kind of vector, unless the caller names one or allows a new space."""
    latest = store.latest()
    if latest is None or "vector" in settings.named or settings.new_space:
        return settings
    vector = store.run(latest).manifest()["settings"]["vector"]
    if vector == "blend":
        log.warning(
            "This store keeps its blend. --new-space brings the joined vector, whose cosine is "
            "better and which `search` needs."
        )
    return settings.replace(vector=vector)


def _already_there(
    store: Store, settings: Settings, is_same: Callable[[Run], bool]
) -> Refresh | None:
    """The outcome if this release is the published version, or one that was rolled back."""
    latest = store.latest()
    if latest is None:
        return None
    about = store.run(latest).manifest()
    if is_same(store.run(latest)):
        return None if settings.full_retrain else Refresh.unchanged(latest, about)
    for version in [] if settings.force else reversed(store.withdrawn()):
        if is_same(store.run(version)):
            return Refresh.withdrawn(latest, about, version)
    return None


def _build(
    spark: Session, source: Any, store: Store, settings: Settings, recipe: Recipe
) -> Refresh:
    latest = store.latest()
    last = OWL2VecModel(store.run(latest), spark) if latest else None
    with store.draft() as draft:
        others = [last.run] if last else []
        with Pipeline(spark, draft.place, settings, others, inputs=source) as pipeline:
            outcome = _Job(pipeline, store, recipe, last).run(source)
        if outcome.published:
            store.publish(draft)
    if outcome.status == "unchanged" and not settings.dry_run:
        recipe.note_checked(store)
    return outcome


class _Job:
    """Makes a store's next version in a draft. `base` is the last, if its vector space is kept."""

    def __init__(
        self, pipeline: Pipeline, store: Store, recipe: Recipe, last: OWL2VecModel | None
    ) -> None:
        self._pipeline, self._store, self._recipe, self._last = pipeline, store, recipe, last
        self._flow, self._settings = pipeline.flow, pipeline.settings
        self._base = last if last and self._keeps_space_of(last) else None
        self._parent = last.run.place.name if last else None
        self._record: dict[str, Any] = recipe.record | {"parent": self._parent, "forced": []}
        self._changes: Changes | None = None

    def _keeps_space_of(self, last: OWL2VecModel) -> bool:
        settings = self._settings
        if (differing := space_differences(last.settings, settings)) and not settings.new_space:
            raise InputError(
                f"Changing {', '.join(differing)} would start a new vector space, and break what "
                "is built on this store's vectors. Keep the old settings, or pass --new-space."
            )
        return not differing and not (settings.new_space and settings.full_retrain)

    def run(self, source: Any) -> Refresh:
        pipeline, last, base, record = self._pipeline, self._last, self._base, self._record
        pipeline.project(pipeline.read(source))
        record["graph"] = pipeline.graph.digest
        if last and (outcome := self._compare_with(last)):
            return outcome
        pipeline.corpus()
        self._train()
        quality = probe(self._flow, pipeline.graph, pipeline.embeddings)
        record["quality"] = quality.score
        self._gate(
            gates.check_vectors(quality, base.manifest["refresh"]["quality"] if base else None)
        )
        name = pipeline.run.place.name
        if changes := self._changes:

            def work() -> dict[str, Any]:
                mean, folder = quality.mean if base else None, pipeline.run / "changes"
                record.update(write_changes(self._flow, changes, pipeline.embeddings, mean, folder))
                return {}

            pipeline.stages("changes", name, work)
        space = base.manifest["vector_space"] if base else uuid.uuid4().hex[:12]
        manifest = pipeline.finish(vector_space=space, refresh=record)
        return Refresh.built(name, manifest, self._settings.dry_run)

    def _compare_with(self, last: OWL2VecModel) -> Refresh | None:
        """Find the changes and pass them through the gates. An outcome means there is no work."""
        new, published = self._pipeline.graph, last.dataset("embeddings")
        has_inputs_of = partial(self._recipe.has_inputs_of, self._pipeline.ontology)

        def is_same(version: Run) -> bool:
            return (
                has_inputs_of(version) and version.manifest()["refresh"].get("graph") == new.digest
            )

        if outcome := _already_there(self._store, self._settings, is_same):
            return outcome
        old, self._changes = self._graph_of(last), compare(self._flow, last.parts, published, new)
        # After an upgrade, the same input is worth a version only if some term is read otherwise.
        is_old = old.digest == new.digest and has_inputs_of(last.run)
        if is_old and not self._changes.counts["changed"] and not self._settings.full_retrain:
            return Refresh.unchanged(last.run.place.name, last.manifest)
        if old is not last.parts:
            # The table tells all that changed. The gates and the share count what the authors did.
            authored = compare(self._flow, old, published, new)
            judged = {name: getattr(authored, name) for name in ("vanished", "dangling", "counts")}
            self._changes = dataclasses.replace(self._changes, **judged)
        self._gate(gates.check_release(self._flow, self._changes, old.prefixes | new.prefixes))
        return None

    def _graph_of(self, last: OWL2VecModel) -> GraphParts:
        """The last version's graph as today's code makes it, so that an upgrade trips no gate."""
        if last.manifest["refresh"].get("graph_code") == self._record["graph_code"]:
            return last.parts
        about = {
            "prefixes": last.parts.prefixes,
            "projected": last.manifest["ontology"]["projected"],
        }
        ontology = Ontology(last.spark, last.dataset("triples"), **about)
        # Its own list of seeds may be gone, and today's may name terms that it lacks.
        for seeds in dict.fromkeys([last.settings.seeds and self._settings.seeds, None]):
            with suppress(InputError), quietly():
                return graph_of(self._flow, ontology, last.settings.replace(seeds=seeds))
        return last.parts

    def _gate(self, reasons: list[str]) -> None:
        if reasons and not self._settings.force:
            raise self._held_back(reasons)
        for reason in reasons:
            log.warning("Forced through: %s.", reason)
        self._record["forced"] += reasons

    def _held_back(self, reasons: list[str]) -> HeldBackError:
        """The error to raise, whose facts also go into the store in place of any earlier ones."""
        changes, ontology = self._changes, self._pipeline.ontology
        count = changes.counts["vanished"] if changes else 0
        listed = (
            gates.first_iris(self._flow, changes.vanished, _MOST_VANISHED_LISTED) if changes else []
        )
        if not self._settings.dry_run:
            (folder := self._store.place / "held-back").delete()
            if changes:
                self._flow.save({"terms": changes.vanished}, {"terms": folder / "vanished"})
            now = datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")
            (folder / "reasons.json").write_json(
                {"created": now, "release": ontology.release, "inputs": ontology.sources}
                | {"version": self._parent, "reasons": reasons, "vanished_count": count}
            )
        return HeldBackError(reasons, self._parent, listed, count)

    def _train(self) -> None:
        pipeline, base, changes, record = self._pipeline, self._base, self._changes, self._record
        salt = pipeline.run.place.name
        record |= {"training": "first", "changed_since_full": 0.0}
        if base is None or changes is None:
            pipeline.encode()
            pipeline.train(salt=salt)
            return pipeline.vectors()
        built_up = base.manifest["refresh"]["changed_since_full"] + changes.share
        is_due = built_up > FULL_RETRAIN_AFTER or self._settings.full_retrain
        mode, amend = "full", None
        if not is_due and not trains_differently(base.settings, self._settings):
            mode = "none" if pipeline.stages.records["corpus"]["reused"] else "incremental"
            record["changed_since_full"] = round(built_up, 6)
            if self._settings.mixes_relatives:
                amend = partial(steadied, self._flow, changes.steady)
        record["training"], earlier = mode, base.dataset("tokens")
        pipeline.encode(None if mode == "full" else base.run)
        pipeline.train(salt=salt, earlier=earlier, changed=changes.retrained, mode=mode)
        pipeline.vectors(amend, base.run, keeps_space=mode != "full")
