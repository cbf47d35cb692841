"""The jobs under spark-submit, on a master with two workers."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from owl2vec_spark import embed, evaluate
from tests.cluster.runs import KITCHEN, ROOT, TINY, flags, manifest, published, rows, vectors
from tests.cluster.servers import environment, running
from tests.cluster.standalone import Standalone

pytestmark = pytest.mark.slow

JOBS = ROOT / "jobs"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Standalone(tmp_path_factory.mktemp("cluster")).started() as started:
        yield started


@pytest.fixture(scope="module")
def local(spark, tmp_path_factory):
    run = tmp_path_factory.mktemp("local")
    embed(spark, KITCHEN, run, **TINY)
    return run


def test_the_nodes_do_not_see_the_checkout(cluster):
    def find(python):
        code = "import owl2vec_spark; print(owl2vec_spark.__file__)"
        options = {"env": environment(), "cwd": cluster.folder, "capture_output": True}
        return subprocess.run([python, "-c", code], text=True, **options)

    assert "No module named 'owl2vec_spark'" in find(cluster.bare).stderr
    assert find(cluster.installed).stdout.startswith(str(cluster.folder / "installed"))


def test_embed_with_the_package_in_py_files_equals_the_local_run(cluster, local, tmp_path):
    run = tmp_path / "größe [1] 100%"
    cluster.run(JOBS / "embed.py", "-i", KITCHEN, "-o", run, *flags(**TINY), zipped=True)
    assert manifest(run)["spark"]["master"] == cluster.master
    assert rows(run / "corpus") == rows(local / "corpus")
    assert np.array_equal(vectors(run), vectors(local))


def test_evaluate_survives_killed_executors_and_a_killed_driver(cluster, spark, tmp_path):
    options = TINY | {"trainer": "distributed", "shards": 2, "scorer": "cosine"}
    options |= {"walk_depth": 20, "max_walks": 200}
    run, calm = tmp_path / "run", tmp_path / "calm"
    job = JOBS / "evaluate.py", "-i", KITCHEN, "-o", run, *flags(**options)

    def rounds_done():
        noted = run.glob("owl2vec-scratch/rounds/[!.]*")
        return max((json.loads(file.read_text())["round"] for file in noted), default=0)

    def lost(output):
        return len(set(re.findall(r"Lost executor (\d+)", output)))

    for name in ("projection", "walks"):
        (cluster.traps / name).touch()
    with cluster.submit(*job) as driver:
        driver.wait_until(lambda: rounds_done() >= 1)
        (cluster.traps / "training").touch()
        driver.wait_until((cluster.traps / "training.sprung").exists)
        struck = rounds_done()
        driver.wait_until(lambda: rounds_done() > struck)
    assert lost(driver.output()) == 3
    assert not (run / "manifest.json").exists()
    killed_after = rounds_done()

    for name in ("vectors", "ranking"):
        (cluster.traps / name).touch()
    output = cluster.run(*job)
    assert f"Training resumes after round {killed_after} of" in output
    assert lost(output) == 2
    assert {trap.name for trap in cluster.traps.iterdir()} == {
        f"{name}.sprung" for name in ("projection", "walks", "training", "vectors", "ranking")
    }

    evaluate(spark, KITCHEN, calm, **options)
    assert len({row[0] for row in rows(calm / "corpus")}) > 1, "both executors need a block"
    assert rows(run / "corpus") == rows(calm / "corpus")
    assert np.array_equal(vectors(run), vectors(calm))
    assert rows(run / "ranks") == rows(calm / "ranks")
    assert not (run / "owl2vec-scratch").exists()


def test_refresh_and_similar_on_a_file_system_that_only_spark_knows(cluster, local, tmp_path):
    mount = {"spark.hadoop.fs.viewfs.mounttable.lab.link./data": tmp_path.as_uri()}
    store = "viewfs://lab/data/store"
    job = JOBS / "refresh.py", "-i", KITCHEN, "-o", store, "--table=terms", *flags(**TINY)
    output = cluster.run(*job, conf=mount | {"spark.sql.warehouse.dir": tmp_path / "warehouse"})
    version = published(tmp_path / "store")
    assert manifest(version)["spark"]["master"] == cluster.master
    assert rows(version / "corpus") == rows(local / "corpus")
    assert rows(tmp_path / "warehouse/terms") == rows(local / "embeddings")
    assert "will not outlast this job" in output

    # With no spark-submit around it, the command starts a JVM of its own for this scheme.
    (tmp_path / "spark-defaults.conf").write_text("".join(f"{k} {v}\n" for k, v in mount.items()))
    command = [sys.executable, "-m", "owl2vec_spark", "similar", "--model", store, "--term=carrot"]
    env = environment(SPARK_CONF_DIR=tmp_path, PYTHONPATH=ROOT)
    with running(command, tmp_path / "similar.log", env) as similar:
        assert similar.finish().count("\thttps://example.org/kitchen#") == 10


def test_the_api_with_no_shared_folder_and_a_large_payload(cluster, local, tmp_path):
    cluster.run(Path(__file__).with_name("api_job.py"), KITCHEN, json.dumps(TINY), tmp_path)
    report = json.loads((tmp_path / "report.json").read_text())
    assert np.array_equal(vectors(tmp_path / "saved"), vectors(local))
    assert report["rows"] == len(vectors(local))
    assert "a file system that they share" in report["unshared"]
