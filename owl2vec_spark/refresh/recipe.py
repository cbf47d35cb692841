"""What a version is made from, and how that differs from what an earlier one was made from.

Settings are compared by value, as each manifest lists them. So a new setting or a new default of
ours does not make an earlier version look different.
"""

import dataclasses
import json
import os
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from owl2vec_spark.config import EMBEDDING_GROUPS, RunSettings, Settings
from owl2vec_spark.config.corpus import CorpusSettings, WalkSettings
from owl2vec_spark.config.training import TrainingSettings
from owl2vec_spark.config.vectors import VectorSettings
from owl2vec_spark.errors import InputError
from owl2vec_spark.ontology import Ontology, hash_sources
from owl2vec_spark.runs.keys import STAGE_CODE, code_digest, hash_files
from owl2vec_spark.runs.run import Run
from owl2vec_spark.runs.store import Store
from owl2vec_spark.spark.session import Session
from owl2vec_spark.storage.location import Location

# A change to one of these changes what a vector means.
_SPACE_SETTINGS = (
    *("graph", "taxonomy_only", "reverse_edges", "literals", "language"),
    *("walker", "walk_depth", "wl_rounds", "documents", "combined", "tokenizer"),
    *("vector_size", "window", "negative", "pretrained"),
    *(setting.name for setting in dataclasses.fields(VectorSettings)),
)
# These say how the work is spread. They give another draw of the same model.
_SPREADING = ("workers", "shards")


class Recipe:
    """The input and settings of this refresh. `record` goes into the new version's manifest."""

    def __init__(self, spark: Session, source: Any, settings: Settings) -> None:
        self._spark, self.settings = spark, settings
        given = source if isinstance(source, list | tuple) else [source]
        only_files = all(isinstance(it, str | os.PathLike | Location) for it in given)
        self._files = hash_sources(spark, source) if only_files else None
        self.record = {
            "only_files": only_files,
            "setting_files": hash_files(spark, settings, EMBEDDING_GROUPS),
            "graph_code": code_digest(*STAGE_CODE["project"]),
        }

    def has_files_of(self, version: Run) -> bool:
        """Whether a version was made from these very files and settings. Nothing is parsed."""
        manifest = version.manifest()
        if self._files is None or not self.has_settings_of(manifest):
            return False
        if not manifest["refresh"].get("only_files", True):
            return False
        given = [entry for entry in manifest["inputs"] if not entry.get("imported")]
        imported = [entry for entry in manifest["inputs"] if entry.get("imported")]
        # An import that was missing may be there now, and a file that moved may have others.
        if any(what.startswith("the import ") for what in manifest["skipped"]) or (
            imported and _each("path", given) != _each("path", self._files)
        ):
            return False
        with suppress(InputError):
            again = hash_sources(self._spark, _each("path", imported)) if imported else []
            return _each("sha256", manifest["inputs"]) == _each("sha256", self._files + again)
        return False

    def has_inputs_of(self, ontology: Ontology, version: Run) -> bool:
        """Whether a version had these settings, and the same files among whatever else it read."""
        manifest = version.manifest()
        same_files = _each("sha256", manifest["inputs"]) == _each("sha256", ontology.sources)
        return same_files and self.has_settings_of(manifest)

    def is_checked(self, store: Store) -> bool:
        """Whether today's code is known to make the published graph of the published input."""
        latest, note = store.latest(), store.place / "CHECKED"
        assert latest is not None
        if store.run(latest).manifest()["refresh"].items() >= self.record.items():
            return True
        return note.exists() and note.read_bytes() == self._note(latest)

    def note_checked(self, store: Store) -> None:
        (store.place / "CHECKED").write_bytes(self._note(store.latest()))

    def _note(self, version: str | None) -> bytes:
        return json.dumps(self.record | {"version": version}).encode()

    def has_settings_of(self, manifest: dict[str, Any]) -> bool:
        files = self.record["setting_files"]
        before = settings_of(manifest)
        # A pretrained model sets the size.
        now = self.settings.replace(vector_size=before.vector_size) if before.pretrained else None
        differing = _differences(before, now or self.settings, [*EMBEDDING_GROUPS, RunSettings])
        return not differing and manifest["refresh"].get("setting_files", files) == files


def settings_of(manifest: dict[str, Any]) -> Settings:
    known = {field.name for field in dataclasses.fields(Settings)}
    return Settings(**{k: v for k, v in manifest["settings"].items() if k in known})


def space_differences(before: Settings, now: Settings) -> list[str]:
    """The changes of settings after which old and new vectors cannot be compared, in words."""
    differing = _differences(before, now, EMBEDDING_GROUPS)
    return [
        f"{n} ({differing[n][0]} → {differing[n][1]})" for n in _SPACE_SETTINGS if n in differing
    ]


def trains_differently(before: Settings, now: Settings) -> bool:
    groups = [WalkSettings, CorpusSettings, TrainingSettings, RunSettings]
    return bool(_differences(before, now, groups))


def _differences(before: Settings, now: Settings, groups: Iterable[Any]) -> dict[str, list[Any]]:
    differing = {}
    for field in (field for group in groups for field in dataclasses.fields(group)):
        pair = [getattr(settings, field.name) for settings in (before, now)]
        if field.metadata["file"]:  # The file may have moved.
            pair = [bool(path) for path in pair]
        is_spreading = field.name in _SPREADING or (field.name == "trainer" and "auto" in pair)
        if pair[0] != pair[1] and field.metadata["changes_result"] and not is_spreading:
            differing[field.name] = pair
    return differing


def _each(name: str, entries: Iterable[dict[str, Any]]) -> list[str]:
    return sorted(entry[name] for entry in entries)
