"""The three jobs under spark-submit in YARN's cluster mode, with their files on HDFS."""

import json
import re
import shutil
import sys
import tarfile
from pathlib import Path

import numpy as np
import pytest

from owl2vec_spark import OWL2VecModel
from tests.cluster.runs import KITCHEN, QUICK, ROOT, TINY, flags, manifest, published, rows
from tests.cluster.servers import SPARK_HOME, environment, running
from tests.deployments.services import HERE, SUBMIT, conf, jars

# The nodes' Python, which has no package at all.
BARE_PYTHON = Path(sys.base_prefix, "bin/python3.11")
SMALL = {
    "spark.yarn.jars": f"local:{SPARK_HOME}/jars/*",
    "spark.yarn.maxAppAttempts": 1,
    "spark.yarn.report.interval": "200ms",
    "spark.executor.instances": 1,
    "spark.executor.cores": 2,
    "spark.ui.enabled": "false",
    "spark.sql.shuffle.partitions": 2,
}
ON_NODES = ("JAVA_TOOL_OPTIONS", "LC_ALL", "SPARK_LOCAL_IP", "SPARK_LOCAL_HOSTNAME")
# Without Hadoop's native library, YARN starts a process for each file that it unpacks.
UNUSED = re.compile(
    r"^\./(pyspark|py4j|pip|setuptools|__editable__|_?pytest|hypothesis|pygments|plotly|owlready2)"
    r"|/(tests?|__pycache__|include|zoneinfo|licenses)$|\.(pyi|pxd|pyx|h|cc?|txt|rst|md)$"
)


class Cluster:
    def __init__(self, folder, spark, uri):
        self.folder, self.uri, self.jobs = folder, uri, 0
        self._path = spark._jvm.org.apache.hadoop.fs.Path
        self._hdfs = self._path(uri).getFileSystem(spark._jsc.hadoopConfiguration())

    def put(self, file):
        self._hdfs.copyFromLocalFile(self._path(str(file)), self._path(f"/{file.name}"))
        return f"hdfs:///{file.name}"

    def get(self, name):
        copy = self.folder / f"copy-{self.jobs}-{name}"
        self._hdfs.copyToLocalFile(False, self._path(f"/{name}"), self._path(str(copy)), True)
        return copy

    def submit(self, shipping, name, *words):
        """What the driver printed. spark-submit fails unless YARN says that the job succeeded."""
        self.jobs += 1
        env = environment(HADOOP_CONF_DIR=self.folder / "conf")
        settings = SMALL | {
            f"spark.{where}.{variable}": env[variable]
            for where in ("yarn.appMasterEnv", "executorEnv")
            for variable in ON_NODES
        }
        command = [SUBMIT, "--master", "yarn", "--deploy-mode", "cluster", *conf(settings)]
        command += [*shipping, ROOT / "jobs" / f"{name}.py", *words]
        with running(command, self.folder / f"submit-{self.jobs}.log", env) as job:
            try:
                application = re.search(r"application_\d+_\d+", job.finish())[0]
            except AssertionError:
                for log in sorted(self.folder.glob("**/container_*_000001/stdout"))[-1:]:
                    print(log, log.read_text()[-6000:])
                raise
        (log,) = self.folder.glob(f"**/{application}/container_*_000001/stdout")
        return log.read_text()


@pytest.fixture(scope="module")
def cluster(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("yarn")
    (folder / "conf").mkdir()
    # The mini cluster comes first, since Spark has a YARN web proxy that does not fit it.
    hadoop = [jars("minicluster"), *map(str, SPARK_HOME.glob("jars/*"))]
    command = ["java", "--add-opens=java.base/java.lang=ALL-UNNAMED", "-cp", ":".join(hadoop)]
    command += [f"-Djava.io.tmpdir={folder}", "-Djava.net.preferIPv4Stack=true"]
    command += [HERE / "MiniCluster.java", "conf/yarn-site.xml"]
    with running(command, folder / "cluster.log", environment()) as servers:
        servers.wait_until(lambda: "Ready at" in servers.output())
        shutil.copy(folder / "conf/yarn-site.xml", folder / "conf/core-site.xml")
        yield Cluster(folder, spark, re.search(r"Ready at (\S+)", servers.output())[1])


@pytest.fixture(scope="module")
def archive(cluster):
    """spark-submit's flags for nodes that have nothing installed, as in docs/clusters.md."""

    def wanted(entry):
        return None if UNUSED.search(entry.name) else entry

    # The floor's packages are what `pip install --target` would give, and are at hand.
    with tarfile.open(file := cluster.folder / "packages.tar", "w") as packages:
        packages.add(Path(np.__file__).parents[1], ".", filter=wanted)
        packages.add(ROOT / "owl2vec_spark", "./owl2vec_spark")
    uri = cluster.put(file)
    file.unlink()
    paths = {f"spark.{on}.PYTHONPATH": "packages" for on in ("yarn.appMasterEnv", "executorEnv")}
    return ["--archives", f"{uri}#packages", *conf(paths | {"spark.pyspark.python": BARE_PYTHON})]


@pytest.fixture(scope="module")
def py_files(cluster):
    """The same for nodes that have the dependencies."""
    file = shutil.make_archive(cluster.folder / "owl2vec_spark", "zip", ROOT, "owl2vec_spark")
    return ["--py-files", file, *conf({"spark.pyspark.python": sys.executable})]


def test_embed(cluster, archive, model):
    (config := cluster.folder / "tiny.toml").write_text(
        "".join(f"{name} = {value}\n" for name, value in QUICK.items())
    )
    files = "-i", cluster.put(KITCHEN), "-o", "hdfs:///run 100%", "--config", cluster.put(config)
    cluster.submit(archive, "embed", *files)
    run = cluster.get("run 100%")
    assert manifest(run)["spark"]["master"] == "yarn"
    assert np.array_equal(OWL2VecModel.load(run).vectors, model.vectors)


def test_evaluate_with_distributed_training(cluster, archive):
    options = flags(scorer="cosine", trainer="distributed", shards=2, **TINY)
    cluster.submit(archive, "evaluate", "-i", cluster.put(KITCHEN), "-o", "hdfs:///e", *options)
    run = cluster.get("e")
    metrics = json.loads((run / "metrics.json").read_text())
    assert len(rows(run / "ranks")) == metrics["pairs"]["test"] and metrics["mrr"] > 0


def test_a_refresh_and_one_with_nothing_to_do(cluster, archive, py_files, model):
    words = "refresh", "-i", cluster.put(KITCHEN), "-o", "hdfs:///store", *flags(**QUICK)
    assert "Published" in cluster.submit(archive, *words)
    store = cluster.get("store")
    assert len(OWL2VecModel.load(published(store))) == len(model)
    # On the node's own disk, nothing but YARN itself needs a SparkContext.
    words = "refresh", "-i", KITCHEN, "-o", store, *flags(**QUICK)
    assert "Nothing changed" in cluster.submit(py_files, *words)
