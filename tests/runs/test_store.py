"""A store's bookkeeping, on copies of one small version."""

import shutil

import pytest

from owl2vec_spark import InputError, OWL2VecError, Store
from owl2vec_spark.runs import store as module
from owl2vec_spark.runs.stages import Stages
from tests.conftest import ROOT


@pytest.fixture
def store(tmp_path):
    return Store(shutil.copytree(ROOT / "tests/refresh/format-1", tmp_path / "store"))


def publish(store):
    with store.opened(0):
        store.mend()
        with store.draft() as draft:
            manifest = store.run(1).manifest()
            manifest["refresh"]["parent"] = store.latest()
            (draft / "manifest.json").write_json(manifest)
            store.publish(draft)


def numbers(names):
    return [int(name[:4]) for name in names]


def drop_empty_files(folder):
    for path in folder.rglob("*"):
        if path.is_file() and not path.stat().st_size:
            path.unlink()


def test_a_copy_without_its_empty_files_loses_nothing(store, tmp_path):
    drop_empty_files(tmp_path)
    assert numbers(store.names()) == [1, 2] and numbers([store.latest()]) == [2]
    publish(store)
    store.pin(1)
    store.rollback()
    drop_empty_files(tmp_path)
    with store.locked():
        assert store.prune(keep=1) == []
    assert numbers(store.names()) == [1, 2, 3] and numbers(store.withdrawn()) == [3]


def test_a_rollback_never_returns_to_a_withdrawn_version(store):
    assert numbers([store.rollback()]) == [1]
    publish(store)
    assert numbers([store.rollback()]) == [1] and numbers(store.withdrawn()) == [2, 3]
    with pytest.raises(InputError, match="no version before"):
        store.rollback()
    assert numbers([store.rollback(2)]) == [2] and numbers(store.withdrawn()) == [3]


def test_a_table_follows_a_rollback(store, monkeypatch):
    saved = []
    monkeypatch.setattr(module, "check_table", lambda *_: None)
    monkeypatch.setattr(module, "save_table", lambda _, it, name: saved.append(it.parent.name))
    store.publish_table("db.vectors")
    with monkeypatch.context() as patch, pytest.raises(OWL2VecError, match="still holds 0002"):
        patch.setattr(module, "save_table", None)
        store.rollback()
    store.rollback(1)
    assert numbers(saved) == [2, 1]


def test_a_version_is_no_place_for_another_run(store):
    with pytest.raises(InputError, match="among the files"):
        Stages(store.run(1))


def test_a_new_store_that_gains_nothing_is_removed(tmp_path):
    store = Store(tmp_path / "new/store")
    with pytest.raises(InputError, match="refused"), store.opened(0), store.draft() as draft:
        (draft / "half").write_bytes(b"half")
        raise InputError("refused")
    assert not list(tmp_path.iterdir())
