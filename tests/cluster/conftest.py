import os

import pytest

from owl2vec_spark import embed
from owl2vec_spark.spark.session import start_spark
from tests.cluster.runs import KITCHEN, TINY
from tests.cluster.serverless import restricted

_ARROW = "spark.sql.execution.arrow.pyspark.enabled"


@pytest.fixture(scope="module")
def session(request):
    """Spark as spark-submit sets it up, or under SPARK_REMOTE, as serverless does."""
    if "SPARK_REMOTE" in os.environ:
        with restricted():
            yield start_spark()
        return
    spark = request.getfixturevalue("spark")
    before = spark.conf.get(_ARROW)
    spark.conf.set(_ARROW, "false")
    yield spark
    spark.conf.set(_ARROW, before)


@pytest.fixture(scope="module")
def model(session, tmp_path_factory):
    return embed(session, KITCHEN, tmp_path_factory.mktemp("model"), **TINY)


@pytest.fixture
def schema(session, tmp_path):
    """A schema of the catalog whose tables are kept out of the working folder."""
    session.sql(f"CREATE SCHEMA lab LOCATION '{tmp_path}/lab'")
    yield "lab"
    session.sql("DROP SCHEMA lab CASCADE")
