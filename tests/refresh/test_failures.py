"""A kill, a full disk or a rival at any moment, also where there is no rename or append."""

import contextlib
import errno
import itertools
import json
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from owl2vec_spark import OWL2VecError, OWL2VecModel, Store, refresh_store
from owl2vec_spark.runs import lock
from owl2vec_spark.storage.location import Location
from tests.samples import QUICK, obo, terms
from tests.storage.volumes import Killed, Volume, on


@pytest.fixture(scope="module")
def folder(in_process, tmp_path_factory):
    folder = tmp_path_factory.mktemp("failures")
    refresh_store(
        in_process, obo(folder / "old.obo", terms(20)), on(Volume(), folder / "store"), **QUICK
    )
    obo(folder / "new.obo", terms(21), "2")
    obo(folder / "same.obo", terms(20), "2")
    return folder


def assert_tidy(store, versions):
    assert (store / (store / "LATEST").read_text().strip() / "manifest.json").exists()
    assert len(list((store / "versions").iterdir())) == versions
    assert not list((store / "locks").iterdir())


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
@pytest.mark.parametrize(
    "error", [Killed, OSError(errno.ENOSPC, "No space left")], ids=["kill", "full"]
)
def test_a_failure_at_any_write_leaves_a_whole_version(
    in_process, folder, tmp_path, error, monkeypatch
):
    # Every stage writes its files for this release too, and none needs a Spark job.
    source = folder / "same.obo"
    for failing in itertools.count(1):
        store, volume = (
            shutil.copytree(folder / "store", tmp_path / str(failing)),
            Volume(failing, error),
        )
        with contextlib.suppress(Killed, OSError):
            refresh_store(in_process, source, on(volume, store), keep=1, **QUICK)
        if volume.changes < failing:
            break
        assert len(OWL2VecModel.load(store).read("tokens")) > 20
        with monkeypatch.context() as patch:
            patch.setattr(lock, "LEASE_SECONDS", 0.05)
            patch.setattr(lock.Lock, "_beat", lambda self: None)
            refresh_store(in_process, source, on(Volume(), store), keep=1, **QUICK)
        assert OWL2VecModel.load(store).manifest["inputs"][0]["path"].endswith("same.obo")
        assert_tidy(store, 1)
    assert failing > 30


KILL_AFTER = """
import os, signal, sys
from owl2vec_spark import cli
from owl2vec_spark.pipeline import embedding as pipeline
from owl2vec_spark.runs import store
owner, name = sys.argv[1].split(".")
owner = {"Pipeline": pipeline.Pipeline, "Store": store.Store}[owner]
step = getattr(owner, name)
setattr(owner, name, lambda *a, **k: (step(*a, **k), os.kill(os.getpid(), signal.SIGKILL)))
cli.main(sys.argv[2:])
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    "step",
    ["Pipeline.project", "Pipeline.corpus", "Pipeline.train", "Pipeline.finish", "Store.publish"],
)
def test_a_job_that_is_killed_needs_no_clean_up(in_process, folder, tmp_path, step):
    store = shutil.copytree(folder / "store", tmp_path / "store")
    flags = [f"--{name}={value}" for name, value in QUICK.items()]
    command = [
        sys.executable,
        "-c",
        KILL_AFTER,
        step,
        "refresh",
        "-i",
        folder / "new.obo",
        "-o",
        store,
    ]
    assert subprocess.run([*command, *flags], capture_output=True).returncode == -9
    assert len(OWL2VecModel.load(store)) == (21 if step == "Store.publish" else 20)
    refresh_store(in_process, folder / "new.obo", store, lock_wait=0, **QUICK)
    assert len(OWL2VecModel.load(store)) == 21
    assert_tidy(store, 2)


def test_refreshes_at_once_publish_one_version(in_process, folder, tmp_path):
    def job(_):
        return refresh_store(
            in_process, folder / "new.obo", on(Volume(), tmp_path), **QUICK
        ).published

    with ThreadPoolExecutor(3) as jobs:
        assert sorted(jobs.map(job, range(3))) == [False, False, True]
    assert_tidy(tmp_path, 1)


def test_one_holder_at_a_time(tmp_path):
    inside, most = [], []

    def contend(_):
        with lock.Lock(on(Volume(), tmp_path), "", 60):
            inside.append(1)
            time.sleep(0.01)
            most.append(len(inside))
            inside.pop()

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(contend, range(12)))
    assert most == [1] * 12


def test_a_live_lock_outlasts_its_lease_and_a_dead_one_expires(tmp_path, monkeypatch):
    monkeypatch.setattr(lock, "LEASE_SECONDS", 1.0)
    place = Location.of(tmp_path)
    with lock.Lock(place, "", 0), pytest.raises(OWL2VecError, match="Another job"):
        lock.Lock(place, "", 2).__enter__()
    (tmp_path / f"{0:032}.json").write_text(json.dumps({"machine": "elsewhere", "pid": 1}))
    with lock.Lock(place, "", 30):
        assert not (tmp_path / f"{0:032}.json").exists()


def test_a_job_that_lost_its_lock_does_not_publish(folder, tmp_path):
    store = Store(shutil.copytree(folder / "store", tmp_path / "store"))
    before = store.versions()
    with (
        pytest.raises(OWL2VecError, match="another took"),
        store.locked(),
        store.draft() as draft,
    ):
        store.run(1).place.copy_to(draft.place)
        shutil.rmtree(tmp_path / "store/locks")
        store.publish(draft)
    assert store.versions() == before
