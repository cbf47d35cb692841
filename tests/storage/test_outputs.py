import errno
import gzip
import os

import pytest

from owl2vec_spark.errors import InputError
from owl2vec_spark.runs.run import OUTPUTS
from owl2vec_spark.storage.location import Location
from owl2vec_spark.storage.outputs import OWN_NAMES, check_output, write_outputs
from tests.storage.volumes import Volume, on

FULL = OSError(errno.ENOSPC, "No space left")


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def filling_the_disk():
    yield b"half"
    raise FULL


@pytest.fixture(params=["disk", "mount with no rename", "remote"])
def place(request, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOTSUP, "Operation not supported")

    if request.param == "mount with no rename":
        monkeypatch.setattr(os, "replace", refuse)
    return (lambda path: on(Volume(), path)) if request.param == "remote" else Location.of


def test_files_change_together_or_not_at_all(place, tmp_path):
    a, b = place(tmp_path / "a"), place(tmp_path / "b.gz")
    write_outputs((a, [b"old ", b"a"]), (b, [b"old b"]))
    before = files(tmp_path)
    assert before["a"] == b"old a" and gzip.decompress(before["b.gz"]) == b"old b"
    with pytest.raises(OSError, match="No space"):
        write_outputs((a, [b"new a"]), (b, filling_the_disk()))
    assert files(tmp_path) == before


def test_a_failure_leaves_no_new_folder(place, tmp_path):
    with pytest.raises(OSError, match="No space"):
        write_outputs((place(tmp_path / "new/deep/a"), filling_the_disk()))
    check_output(place(tmp_path / "new/deep/a"), "ours", bool)
    assert not list(tmp_path.iterdir())


def test_earlier_files_are_put_back_where_a_copy_breaks_off(tmp_path):
    class FillsOnce(Volume):
        def change(self, frees_space=False):
            self.changes += 1
            if self.changes == 2:
                raise FULL

    write_outputs(*((Location.of(tmp_path / name), [b"old"]) for name in "ab"))
    volume = FillsOnce()
    with pytest.raises(OSError, match="No space"):
        write_outputs(*((on(volume, tmp_path / name), [b"new"]) for name in "ab"))
    assert files(tmp_path) == {"a": b"old", "b": b"old"}


def test_a_link_and_a_mode_are_kept(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    write_outputs((Location.of(tmp_path / "link"), [b"new"]))
    assert (tmp_path / "link").is_symlink() and (tmp_path / "real").read_bytes() == b"new"
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("input.txt", "is an input"),
        ("link-to-input", "is an input"),
        ("run/manifest.json", "among the files"),
        ("run/embeddings/new.txt", "among the files"),
        ("link-to-embeddings/new.txt", "among the files"),
        ("store/LATEST", "among the files"),
        ("store/versions/0001-aaaaaa/new.txt", "among the files"),
        ("run", "is a folder"),
        ("pipe", "is not ours"),
        ("input.txt/below", "Cannot write"),
    ],
)
def test_what_is_never_written_even_if_it_looks_like_an_earlier_output(tmp_path, name, cause):
    for path in (
        "input.txt",
        "run/owl2vec-stages.json",
        "run/embeddings/a",
        "store/owl2vec-store.json",
    ):
        Location.of(tmp_path / path).write_bytes(b"{}")
    (tmp_path / "link-to-input").symlink_to("input.txt")
    (tmp_path / "link-to-embeddings").symlink_to("run/embeddings")
    os.mkfifo(tmp_path / "pipe")
    inputs = [None, "s3a://bucket/far", tmp_path / "input.txt"]
    with pytest.raises(InputError, match=cause):
        check_output(Location.of(tmp_path / name), "ours", bool, inputs)
    for allowed in ("run/report.html", "run/exports/v.txt", "embeddings/v.txt"):
        check_output(Location.of(tmp_path / allowed), "ours", bool, inputs)


def test_every_output_of_a_stage_is_guarded():
    assert {name for names in OUTPUTS.values() for name in names} <= OWN_NAMES[
        "owl2vec-stages.json"
    ]
