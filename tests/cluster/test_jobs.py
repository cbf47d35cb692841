"""The scripts in jobs/, and their tables. These also run under Spark Connect and on the floor."""

import json
import runpy
import sys

import pytest

from owl2vec_spark import InputError, OWL2VecModel
from owl2vec_spark.spark.catalog import check_table, save_table
from owl2vec_spark.storage.location import Location
from tests.cluster.runs import KITCHEN, QUICK, ROOT, flags, next_release, published, rows, vectors


@pytest.fixture
def job(session, monkeypatch):
    def run(name, source, output, **options):
        words = ["-i", str(source), "-o", str(output), *flags(**QUICK | options)]
        monkeypatch.setattr(sys, "argv", [name, *words])
        runpy.run_path(str(ROOT / "jobs" / f"{name}.py"), run_name="__main__")

    return run


def in_table(session, name):
    return sorted(map(tuple, session.table(name).collect()))


def test_embed_saves_a_table_and_replaces_it(job, session, schema, tmp_path):
    for source in KITCHEN, next_release(tmp_path):
        job("embed", source, tmp_path / "run [1]", table=f"{schema}.terms")
        assert in_table(session, f"{schema}.terms") == rows(tmp_path / "run [1]/embeddings")


def test_refresh_keeps_a_table_at_the_published_version(job, session, schema, tmp_path):
    sizes = []
    for source in KITCHEN, next_release(tmp_path):
        job("refresh", source, tmp_path / "store", table=f"{schema}.terms")
        expected = rows(published(tmp_path / "store") / "embeddings")
        assert in_table(session, f"{schema}.terms") == expected
        sizes.append(len(expected))
    assert sizes[1] == sizes[0] + 1


@pytest.mark.slow
@pytest.mark.parametrize("scorer", ["ranker", "forest"])
def test_evaluate_beats_chance(job, tmp_path, scorer):
    job("evaluate", KITCHEN, tmp_path, scorer=scorer, trees=20, epochs=20)
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    assert len(rows(tmp_path / "ranks")) == metrics["pairs"]["test"]
    ranks = range(1, metrics["candidates"] + 1)
    assert metrics["mrr"] > sum(1 / rank for rank in ranks) / len(ranks)


@pytest.mark.slow
def test_distributed_training_brings_siblings_together(job, tmp_path):
    job("embed", KITCHEN, tmp_path, trainer="distributed", shards=2, epochs=20)
    centred = vectors(tmp_path) - vectors(tmp_path).mean(axis=0)
    model = OWL2VecModel.load(tmp_path)
    carrot, potato, pie = (centred[model.row_of(t)] for t in ("carrot", "potato", "apple pie"))
    assert carrot @ potato > carrot @ pie


def test_a_table_that_is_not_ours_or_cannot_be_is_refused(session, schema):
    session.range(1).write.saveAsTable(f"{schema}.other")
    for name, message in [
        (f"{schema}.other", "left alone"),
        ("nowhere.terms", "no schema nowhere"),
        ("not a name", "cannot name a table"),
    ]:
        with pytest.raises(InputError, match=message):
            check_table(session, name)


def test_a_table_that_the_catalog_forgot_is_explained(session, schema, model, tmp_path):
    Location.of(tmp_path / "lab/terms/part-0").write_bytes(b"an earlier job's")
    with pytest.raises(InputError, match="catalogImplementation"):
        save_table(session, model.run / "embeddings", f"{schema}.terms")


def test_an_unknown_scheme_is_bad_input(job, capsys):
    with pytest.raises(SystemExit) as stopped:
        job("embed", KITCHEN, "nothing://lab/run")
    assert stopped.value.code == 2
    assert "Cannot reach nothing://lab/run: Spark" in capsys.readouterr().err
