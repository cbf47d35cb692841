import ast
import dataclasses
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from owl2vec_spark import evaluate
from owl2vec_spark.config import EMBEDDING_GROUPS, Settings
from owl2vec_spark.config.option import value_type
from owl2vec_spark.refresh.recipe import Recipe
from owl2vec_spark.runs import keys
from owl2vec_spark.runs.stages import Stages
from owl2vec_spark.spark.session import LazySession
from tests.conftest import ROOT
from tests.samples import QUICK, obo, terms

PACKAGE = ROOT / "owl2vec_spark"
FIELDS = {field.name: field for field in dataclasses.fields(Settings)}
# These say where and how a job runs. Every other setting must reach the keys.
WITHOUT_EFFECT = {
    *("master", "partitions", "table", "reasoner_timeout", "lock_wait"),
    *("keep", "force", "full_retrain", "new_space", "dry_run"),
}


def another_value(field, folder):
    kind, default = value_type(field), field.default
    if field.metadata["file"]:
        (folder / "file").write_text("one")
        return str(folder / "file")
    if choices := field.metadata["choices"]:
        return choices[0] if kind is tuple else next(it for it in choices if it != default)
    if kind in (str, tuple):
        return "other"
    return {bool: lambda: not default, int: lambda: (default or 1) + 1, float: lambda: default / 2}[
        kind
    ]()


@pytest.mark.parametrize("name", FIELDS)
def test_each_setting_changes_a_key_and_a_refresh_or_has_no_effect(name, tmp_path):
    def key(settings):
        return keys.fingerprint(LazySession(), settings, [Settings])

    changed = Settings(**{name: another_value(FIELDS[name], tmp_path)})
    assert (key(changed) == key(Settings())) == (name in WITHOUT_EFFECT)

    source = obo(tmp_path / "t.obo", terms(2))
    before = Recipe(LazySession(), source, Settings())
    manifest = {"settings": Settings().as_json(), "refresh": before.record}
    embedding = {"seed", *Settings().as_json(*EMBEDDING_GROUPS)} - WITHOUT_EFFECT
    if name not in ("trainer", "workers", "shards"):
        assert Recipe(LazySession(), source, changed).has_settings_of(manifest) != (
            name in embedding
        )
    if FIELDS[name].metadata["file"]:
        first = key(changed)
        (tmp_path / "file").write_text("two")
        assert key(changed) != first


class OneAtATime(ThreadPoolExecutor):
    def submit(self, *call):
        wait([future := super().submit(*call)])
        return future


def test_a_stage_reads_no_setting_that_its_key_leaves_out(tmp_path, monkeypatch):
    """Follows which settings go into each key, directly or through an earlier stage's key."""
    covered, reading, checked = {}, [], []
    fingerprint, call = keys.fingerprint, Stages.__call__

    def traced_fingerprint(spark, settings, groups, *inputs):
        key = fingerprint(spark, settings, groups, *inputs)
        own = set(settings.as_json(*groups)) | ({"seed"} if 12345 in inputs else set())
        earlier = (names for other, names in covered.items() if other in str(inputs))
        covered[key] = own.union(*earlier)
        return key

    def traced_call(self, name, key, work):
        reading.append(set())
        record = call(self, name, key, work)
        # A later stage has the settings of the graph through the graph's digest.
        graph = covered[self.records["project"]["key"].partition(":")[2]]
        assert reading.pop() - covered[key] - graph - WITHOUT_EFFECT == set(), name
        checked.append(name)
        return record

    def traced_attribute(self, name):
        is_copying = (
            sys._getframe(1)
            .f_globals["__name__"]
            .startswith(("dataclasses", "owl2vec_spark.config"))
        )
        if reading and name in FIELDS and not is_copying:
            reading[-1].add(name)
        return object.__getattribute__(self, name)

    monkeypatch.setattr("owl2vec_spark.pipeline.embedding.fingerprint", traced_fingerprint)
    monkeypatch.setattr("owl2vec_spark.spark.dataflow.uses_spark", lambda session: False)
    monkeypatch.setattr(Stages, "__call__", traced_call)
    monkeypatch.setattr("owl2vec_spark.pipeline.embedding.ThreadPoolExecutor", OneAtATime)
    monkeypatch.setattr(Settings, "__getattribute__", traced_attribute, raising=False)
    options = QUICK | {"seed": 12345, "scorer": "cosine", "walker": "wl"}
    evaluate(LazySession(), obo(tmp_path / "t.obo", terms(60)), tmp_path / "run", **options)
    assert checked == ["project", "encoder", "corpus", "train", "vectors", "evaluate"]


def imported_by(package):
    files = (
        PACKAGE.glob(f"{package}/**/*.py")
        if (PACKAGE / package).is_dir()
        else [PACKAGE / f"{package}.py"]
    )
    nodes = (node for file in files for node in ast.walk(ast.parse(file.read_bytes())))
    modules = (node.module or "" for node in nodes if isinstance(node, ast.ImportFrom))
    return {name.split(".")[1] for name in modules if name.startswith("owl2vec_spark.")}


@pytest.mark.parametrize("stage", ["project", "walk", "corpus", "encoder", "train", "vectors"])
def test_a_stage_imports_no_code_that_its_key_leaves_out(stage):
    hashed = {*keys.STAGE_CODE[stage], *keys.FOUNDATIONS}
    assert set().union(*map(imported_by, hashed)) - hashed <= {
        "errors",
        "gensim_build",
        "progress",
        "runs",
        "version",
    }


def test_the_digest_follows_the_source_also_in_a_zip(tmp_path):
    copy = shutil.copytree(
        PACKAGE, tmp_path / "copy/owl2vec_spark", ignore=shutil.ignore_patterns("__pycache__")
    )
    with (copy / "training/__init__.py").open("a") as file:
        file.write("EDITED = True\n")
    archive = shutil.make_archive(tmp_path / "package", "zip", copy.parent)
    script = f"""import sys; sys.path.insert(0, {archive!r})
from owl2vec_spark.runs.keys import code_digest
print(code_digest("graph"), code_digest("training"))"""
    graph, training = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert graph == keys.code_digest("graph") and training != keys.code_digest("training")
