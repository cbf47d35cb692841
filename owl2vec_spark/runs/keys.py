"""Keys: hashes of all that a result depends on, which is its inputs, settings and code."""

import dataclasses
import functools
import hashlib
import json
from collections.abc import Iterator, Sequence
from importlib import resources
from importlib.resources.abc import Traversable
from typing import Any

from owl2vec_spark.config import Settings
from owl2vec_spark.errors import InputError
from owl2vec_spark.spark.session import Session
from owl2vec_spark.storage.location import Location

# Every stage runs on these.
FOUNDATIONS = ("config", "data", "kernels", "spark", "storage", "text")
# The packages whose code makes each stage. A stage's key covers its inputs' makers by their keys.
STAGE_CODE = {
    "project": ("ontology", "graph"),
    "walk": ("corpus",),
    "corpus": ("corpus",),
    "train": ("training",),
    "encoder": ("encoder",),
    "vectors": ("model", "encoder"),
    "evaluate": ("evaluation", "prediction", "estimator", "ontology", "graph"),
    "changes": ("refresh",),
}


def fingerprint(spark: Session, settings: Settings, groups: Sequence[Any], *inputs: object) -> str:
    """A hash of some groups of settings, the files that they name, and other inputs."""
    fields = (field for group in groups for field in dataclasses.fields(group))
    values = {f.name: getattr(settings, f.name) for f in fields if f.metadata["changes_result"]}
    values |= hash_files(spark, settings, groups)
    return hashlib.sha256(json.dumps([values, inputs], sort_keys=True).encode()).hexdigest()


def hash_files(spark: Session, settings: Settings, groups: Sequence[Any]) -> dict[str, list[str]]:
    """For each setting in the groups that names a file, the hashes of its content."""
    hashes = {}
    for field in (field for group in groups for field in dataclasses.fields(group)):
        if field.metadata["file"] and (path := getattr(settings, field.name)) is not None:
            place = Location.of(path, spark)
            if not place.exists() or place.is_folder():
                raise InputError(f"{field.name}: there is no file {place}.")
            # gensim keeps a large model's arrays in files beside it.
            beside = (p for p in place.parent.children() if p.name.startswith(f"{place.name}."))
            files = [place, *(p for p in beside if p.name.endswith(".npy"))]
            hashes[field.name] = [file.sha256() for file in files]
    return hashes


@functools.cache
def code_digest(*names: str) -> str:
    """A hash of the source of some of our top-level packages or modules, and of their foundations.

    It is the same in a checkout, an installed wheel and a zip that came with --py-files.
    """
    state, wanted = hashlib.sha256(), {*names, *FOUNDATIONS}
    found = {it.name.removesuffix(".py"): it for it in resources.files("owl2vec_spark").iterdir()}
    for name in sorted(wanted):
        for source in _sources(found[name]):
            state.update(hashlib.sha256(source.read_bytes()).digest())
    return state.hexdigest()[:16]


def _sources(entry: Traversable) -> Iterator[Traversable]:
    if entry.is_dir():
        for child in sorted(entry.iterdir(), key=lambda child: child.name):
            yield from _sources(child)
    elif entry.name.endswith(".py"):
        yield entry
