"""Starting a JVM, where nothing else has set Spark up."""

import os
import shutil
import sys
import warnings
from pathlib import Path

from pyspark import SparkConf
from pyspark.errors import PySparkRuntimeError
from pyspark.sql import SparkSession

from owl2vec_spark.errors import InputError, OWL2VecError

JAVA_HELP = """Spark needs Java, and there is no `java` on the PATH or under JAVA_HOME.
  Debian, Ubuntu:  sudo apt-get install default-jre-headless
  macOS:           brew install --cask temurin@25
  conda:           conda install -c conda-forge openjdk=25"""
_JVM_OPTIONS = (
    # The JVM only moves byte arrays here, so its optimising compiler and concurrent collector
    # would take more from the Python workers than they give back.
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    # Less makes for several full collections while Spark's classes load.
    "-XX:MetaspaceSize=256m",
)


def launch(master: str, cores: int, keeps_tables: bool = False) -> SparkSession:
    java_home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=java_home and os.path.join(java_home, "bin")):
        raise OWL2VecError(JAVA_HELP)
    if not master.startswith(("local", "spark://", "yarn", "k8s://")):
        raise InputError(f"master is local[N], spark://, sc://, k8s:// or yarn, not {master!r}.")
    # Our jobs give Spark their rows as Arrow.
    warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
    conf = SparkConf(loadDefaults=False).setMaster(master).setAppName("owl2vec-spark")
    conf.set("spark.ui.showConsoleProgress", "false")
    if keeps_tables:  # As the pyspark and spark-sql shells have it, so that they see the table.
        conf.set("spark.sql.catalogImplementation", "hive")
    if master.startswith("local"):
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        conf.setAll(list(_local_options(cores).items()))
    try:
        return SparkSession.builder.config(conf=conf).getOrCreate()
    except PySparkRuntimeError as error:
        raise OWL2VecError(
            f"Spark did not start. Is this Java too new or old for it? {error}"
        ) from error


def _local_options(cores: int) -> dict[str, str]:
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    quiet = f"-Dlog4j2.configurationFile={Path(__file__).with_name('log4j2.properties').as_uri()}"
    return {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.memory": f"{max(1024, memory // 4 // 2**20)}m",
        "spark.driver.maxResultSize": "0",
        "spark.driver.extraJavaOptions": " ".join([*_JVM_OPTIONS, quiet]),
        # Or glibc gives each large array back, and the next one faults its pages in anew.
        "spark.executorEnv.MALLOC_MMAP_THRESHOLD_": str(2**25),
        "spark.executorEnv.MALLOC_TRIM_THRESHOLD_": str(2**29),
        # What is shuffled is compressed already, and never leaves the machine.
        "spark.shuffle.compress": "false",
        "spark.shuffle.checksum.enabled": "false",
        "spark.sql.shuffle.orderIndependentChecksum.enabled": "false",
        "spark.sql.shuffle.orderIndependentChecksum.enableFullRetryOnMismatch": "false",
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": str(2 * cores),
        "spark.sql.execution.arrow.pyspark.enabled": "true",
    }
