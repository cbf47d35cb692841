"""Databricks' own client against a Spark Connect server, and the bundle against its schema."""

import pytest
import yaml
from databricks.bundles.jobs import Job

from tests.cluster.runs import ROOT
from tests.cluster.servers import SPARK_HOME, free_port, running
from tests.deployments.services import FETCHED, LOCAL, conf, jars, job_environment

SERVER = "org.apache.spark.sql.connect.service.SparkConnectServer"
NEWEST = FETCHED / "databricks-newest/bin/python"
VERSION = "import pyspark; from importlib.metadata import version as v; print(v('databricks-connect'), pyspark.__file__)"


@pytest.mark.parametrize("client", ["15.4", "newest"])
def test_the_api_and_the_notebooks(client, tmp_path):
    """15.4 has its runtime's numpy, pandas and pyarrow, and meets Spark 3.5. The other meets 4."""
    python, port = FETCHED / f"databricks-{client}/bin/python", free_port()
    home = SPARK_HOME if client == "15.4" else FETCHED / "spark-4/pyspark"
    binding = {"address": "127.0.0.1", "port": port}
    settings = LOCAL | {f"spark.connect.grpc.binding.{name}": it for name, it in binding.items()}
    # Databricks' own server has this setting, and the 15.4 client asks for it in createDataFrame.
    settings["spark.sql.pyspark.legacy.inferMapTypeFromFirstPair.enabled"] = "false"
    server = [home / "bin/spark-submit", *conf(settings), "--class", SERVER]
    server += ["--jars", jars("connect")] if client == "15.4" else []
    env = job_environment(SPARK_HOME=home, PYSPARK_PYTHON=python)
    with running(server, tmp_path / "server.log", env) as connect:
        connect.wait_until(lambda: "Spark Connect server started" in connect.output())
        env = job_environment(SPARK_REMOTE=f"sc://127.0.0.1:{port}")
        del env["SPARK_HOME"]
        with running([python, "-c", VERSION], tmp_path / "version.log", env) as probe:
            assert f"/databricks-{client}/" in probe.finish()
        tests = [python, "-m", "pytest", "--tb=short", f"--basetemp={tmp_path / 'tests'}"]
        tests += [
            ROOT / f"tests/cluster/test_{name}.py" for name in ("api", "notebooks", "graphframes")
        ]
        with running(tests, tmp_path / "tests.log", env) as tested:
            assert "skipped" not in tested.finish().splitlines()[-1]


def test_the_bundle_s_jobs_fit_databricks_schema():
    """databricks-bundles is generated from that schema, and refuses a field that it lacks."""
    bundle = yaml.safe_load((ROOT / "conf/databricks.yml").read_text())
    for job in bundle["resources"]["jobs"].values():
        assert Job.from_dict(job).as_dict() == job
    with pytest.raises(ValueError, match="max_runs"):
        Job.from_dict(job | {"max_runs": 1})
