"""Nothing that serverless forbids is written anywhere, and all runs under Spark Connect."""

import sys
from pathlib import Path

import pytest

from tests.cluster.runs import ROOT
from tests.cluster.serverless import forbidden_in
from tests.cluster.servers import SPARK_HOME, environment, free_port, running


def test_only_code_for_a_jvm_of_our_own_names_anything_that_serverless_forbids():
    files = [
        f for top in ("owl2vec_spark", "jobs", "notebooks") for f in ROOT.glob(f"{top}/**/*.py")
    ]
    found = {str(file.relative_to(ROOT)): forbidden_in(file.read_text()) for file in files}
    assert {file: names for file, names in found.items() if names} == {
        "owl2vec_spark/storage/hadoop.py": {"_jvm", "_jsparkSession"},
    }


@pytest.mark.parametrize(
    "line",
    [
        "frame.rdd.map(f)",
        "frame.select('a').cache()",
        "spark.sparkContext",
        "resolve(session).conf.set('a', 1)",
        "from pyspark import SparkContext",
    ],
)
def test_the_search_finds(line):
    assert forbidden_in(line)


@pytest.mark.slow
def test_the_api_and_jobs_under_spark_connect(tmp_path):
    """A process holds one kind of session, so those tests run again in another."""
    port = free_port()
    settings = {
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": port,
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "3g",
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": 2,
    }
    server = [SPARK_HOME / "bin/spark-submit", "--master", "local[2]"]
    server += [word for item in settings.items() for word in ("--conf", "{}={}".format(*item))]
    server += ["--class", "org.apache.spark.sql.connect.service.SparkConnectServer"]
    env = environment(PYSPARK_PYTHON=sys.executable, PYTHONPATH=ROOT)
    files = ("api", "jobs", "payloads")  # tests/deployments runs the others under Connect.
    tests = [sys.executable, "-m", "pytest", "--tb=short", f"--basetemp={tmp_path / 'tests'}"]
    tests += [Path(__file__).with_name(f"test_{name}.py") for name in files]
    with running(server, tmp_path / "server.log", env) as connect:
        connect.wait_until(lambda: "Spark Connect server started" in connect.output())
        env |= {"SPARK_REMOTE": f"sc://127.0.0.1:{port}"}
        with running(tests, tmp_path / "tests.log", env) as client:
            client.finish()
        assert "ExecutePlan" in connect.output() or "opId" in connect.output()
