"""These tests run on Spark 3.5, for which Delta, GraphFrames and Hadoop's jars all exist."""

import pytest
from pyspark.sql import SparkSession

from owl2vec_spark import embed
from tests.cluster.runs import KITCHEN, QUICK
from tests.deployments import services
from tests.deployments.services import FETCHED, LOCAL, jars, s3_environment, s3a_settings


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped:
        report.outcome, report.longrepr = "failed", f"Nothing may skip here: {report.longrepr}"
    return report


@pytest.fixture(scope="session", autouse=True)
def s3_port(tmp_path_factory):
    """MinIO starts first, since the JVM and its workers take their endpoint as they start."""
    with (
        services.minio(tmp_path_factory.mktemp("minio")) as port,
        pytest.MonkeyPatch.context() as patch,
    ):
        env = services.job_environment(OWL2VEC_ELK_JARS=FETCHED / "jars/elk")
        for name, value in (env | s3_environment(port)).items():
            patch.setenv(name, value)
        yield port


@pytest.fixture(scope="session")
def spark(s3_port, tmp_path_factory):
    """A user's own session, with S3A and GraphFrames."""
    settings = LOCAL | s3a_settings(s3_port)
    settings["spark.driver.extraClassPath"] = jars("s3a", "graphframes")
    settings["spark.sql.warehouse.dir"] = str(tmp_path_factory.mktemp("warehouse"))
    session = SparkSession.builder.config(map=settings).getOrCreate()
    yield session
    session.stop()


@pytest.fixture(scope="session")
def model(spark, tmp_path_factory):
    """What every deployment must reproduce."""
    return embed(spark, KITCHEN, tmp_path_factory.mktemp("model"), **QUICK)
