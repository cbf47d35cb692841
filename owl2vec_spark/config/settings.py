"""The one frozen settings object, checked before Spark starts."""

import dataclasses
import difflib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from owl2vec_spark.config.corpus import CorpusSettings, WalkSettings
from owl2vec_spark.config.evaluation import EvaluationSettings, TaskSettings
from owl2vec_spark.config.files import read_config
from owl2vec_spark.config.graph import GraphSettings
from owl2vec_spark.config.option import checked, option
from owl2vec_spark.config.presets import PRESETS
from owl2vec_spark.config.reading import ReadingSettings, ReasoningSettings
from owl2vec_spark.config.refresh import RefreshSettings
from owl2vec_spark.config.training import TrainingSettings
from owl2vec_spark.config.vectors import VectorSettings
from owl2vec_spark.errors import InputError

# The groups that decide a run's vectors, in the order of the stages.
EMBEDDING_GROUPS = (
    ReadingSettings,
    ReasoningSettings,
    GraphSettings,
    WalkSettings,
    CorpusSettings,
    TrainingSettings,
    VectorSettings,
)


@dataclass(frozen=True, kw_only=True)
class RunSettings:
    """Run"""

    seed: int = option(42, "fixes the split, the walks and training", minimum=0, maximum=2**32 - 1)
    master: str | None = option(
        None,
        "a Spark master or sc:// address (default: no Spark for a small ontology, else local)",
        changes_result=False,
    )
    partitions: int | None = option(
        None,
        "partitions of the graph (default: by the ontology's size)",
        minimum=1,
        changes_result=False,
    )
    table: str | None = option(
        None, "also save the embeddings as this Spark table", changes_result=False
    )


@dataclass(frozen=True, kw_only=True)
class Settings(
    RunSettings,
    RefreshSettings,
    EvaluationSettings,
    TaskSettings,
    VectorSettings,
    TrainingSettings,
    CorpusSettings,
    WalkSettings,
    GraphSettings,
    ReasoningSettings,
    ReadingSettings,
):
    """Every option. Make one with `Settings.of`."""

    # The settings that a preset, a file or the caller gave to `of`.
    named: ClassVar[frozenset[str]] = frozenset()

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            object.__setattr__(self, field.name, checked(field, getattr(self, field.name)))
        if not self.documents:
            raise InputError("documents needs at least one of structure, lexical and combined.")
        if self.epochs == 0 and self.pretrained is None:
            raise InputError("epochs must be at least 1, unless `pretrained` gives the vectors.")
        if self.sentence_model and self.vector != "joined":
            raise InputError(f"sentence_model needs the joined vector, not {self.vector}.")
        if not self.features:
            raise InputError("features needs at least one of graph, ids, text and vector.")
        if self.min_alpha > self.alpha:
            raise InputError(f"min_alpha ({self.min_alpha}) is above alpha ({self.alpha}).")

    @classmethod
    def of(
        cls,
        preset: str | None = None,
        config: str | os.PathLike[str] | None = None,
        **options: Any,
    ) -> "Settings":
        """Options beat the config file, which beats the preset, which beats the defaults."""
        return cls.layered(
            preset, read_config(config) if config is not None else {}, options, config
        )

    @classmethod
    def layered(
        cls, preset: str | None, from_file: Mapping[str, Any], options: dict[str, Any], file: object
    ) -> "Settings":
        preset = preset or from_file.get("preset")
        if preset is not None and str(preset).lower() not in PRESETS:
            raise InputError(f"preset is one of {', '.join(PRESETS)}, not {preset!r}.")
        in_file = {k: v for k, v in from_file.items() if k not in ("preset", "input", "output")}
        _check_names(in_file, f" in {file}")
        _check_names(options, "")
        settings = cls(**(given := PRESETS.get(str(preset).lower(), {}) | in_file | options))
        object.__setattr__(settings, "named", frozenset(given))
        return settings

    def replace(self, **options: Any) -> "Settings":
        _check_names(options, "")
        return dataclasses.replace(self, **options)

    def describe(self) -> str:
        """The settings that differ from the defaults, as keywords."""
        defaults = Settings().as_json()
        return ", ".join(f"{k}={v!r}" for k, v in self.as_json().items() if v != defaults[k])

    def as_json(self, *groups: Any) -> dict[str, Any]:
        """The values in some groups of settings, or in all, as JSON holds them."""
        fields = [field for group in groups or [self] for field in dataclasses.fields(group)]
        values = {field.name: getattr(self, field.name) for field in fields}
        return {name: list(v) if isinstance(v, tuple) else v for name, v in values.items()}


def _check_names(options: Mapping[str, Any], where: str) -> None:
    known = [field.name for field in dataclasses.fields(Settings)]
    for name in options:
        if name not in known:
            near = difflib.get_close_matches(name, known, 1)
            hint = f"Did you mean {near[0]}?" if near else "`--help` lists the settings."
            raise InputError(f"Unknown setting {name!r}{where}. {hint}")
