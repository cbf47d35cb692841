"""`--table` as a Delta table in a Hive metastore, which outlasts each job."""

import json
import re

from tests.cluster.runs import KITCHEN, QUICK, flags, next_release, rows
from tests.cluster.servers import running
from tests.deployments.services import HERE, LOCAL, SUBMIT, conf, jars, job_environment

DELTA = {
    "spark.sql.catalogImplementation": "hive",
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    "spark.sql.sources.default": "delta",
    "spark.databricks.delta.snapshotPartitions": 1,
}


def test_the_table_follows_a_refresh_and_a_rollback(tmp_path):
    store = tmp_path / "store"

    def refresh(source):
        return ["refresh", "-i", str(source), "-o", str(store), *flags(table="terms", **QUICK)]

    def tables(*commands):
        submit = [SUBMIT, *conf(LOCAL | DELTA), "--driver-class-path", jars("delta")]
        submit += [HERE / "table_job.py", "terms", json.dumps(commands)]
        with running(submit, tmp_path / "job.log", job_environment()) as job:
            said = job.finish()
        assert "FORMAT delta" in said and "will not outlast" not in said
        return [list(map(tuple, json.loads(it))) for it in re.findall("(?m)^TABLE (.*)", said)]

    seen = tables(refresh(KITCHEN))
    release = next_release(tmp_path)
    seen += tables(refresh(release), ["versions", "--store", str(store), "--rollback"])
    first, second = (rows(version / "embeddings") for version in sorted(store.glob("versions/*")))
    assert len(second) == len(first) + 1
    assert seen == [first, first, second, first]
