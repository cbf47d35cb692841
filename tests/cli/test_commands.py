"""What the commands add to the functions, on a stored run and store."""

import shutil

import pytest

from owl2vec_spark.cli import main
from owl2vec_spark.spark import session
from tests.conftest import ROOT


@pytest.mark.parametrize(
    "arguments",
    [
        "suggest --model run -o my.obo",
        "suggest --model run --terms t.csv -o t.csv",
        "suggest --model run -o run/graph/new.csv",
        "suggest --model run -o my.obo/new.csv",
        "export --model run -o terms.txt",
        "export --model run -o run/embeddings",
        "report --model run -o index.html",
        "template -i t.csv -o my.obo",
        "embed -i my.obo -o my.obo/run",
        "embed -i missing.obo -o new/run",
        "refresh -i my.obo -o my.obo/store",
        "refresh -i index.html -o new/store",
    ],
)
def test_a_refusal_exits_2_and_changes_nothing(tmp_path, monkeypatch, arguments):
    def contents():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    shutil.copytree(ROOT / "tests/runs/format-1", tmp_path / "run")
    shutil.copy(ROOT / "examples/toy.obo", tmp_path / "my.obo")
    for name in ("t.csv", "terms.txt"):
        (tmp_path / name).write_text("red glow\n")
    (tmp_path / "index.html").write_text("<!doctype html><title>My site</title>")
    monkeypatch.chdir(tmp_path)
    before = contents()
    with pytest.raises(SystemExit, match="2"):
        main(arguments.split())
    assert contents() == before


@pytest.mark.parametrize("is_submitted", [False, True])
def test_only_under_spark_submit_does_an_idle_command_start_spark(monkeypatch, is_submitted):
    started = []
    monkeypatch.setattr(session, "start_spark", lambda *_: started.append(1) or "a session")
    monkeypatch.delenv("PYSPARK_GATEWAY_PORT", raising=False)
    if is_submitted:
        monkeypatch.setenv("PYSPARK_GATEWAY_PORT", "1")
    main(["versions", "--store", str(ROOT / "tests/refresh/format-1")])
    assert bool(started) == is_submitted
