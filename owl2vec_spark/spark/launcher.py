"""Starting a JVM, where nothing else has set Spark up."""

import os
import shutil
import sys
import tempfile

from pyspark import SparkConf, SparkContext
from pyspark.java_gateway import launch_gateway
from pyspark.sql import SparkSession

from owl2vec_spark.errors import InputError, OWL2VecError

JAVA_HELP = """Spark needs Java 17 or 21, and there is no `java` on the PATH or under JAVA_HOME.
  Debian, Ubuntu:  sudo apt-get install default-jre-headless
  macOS:           brew install --cask temurin@17
  conda:           conda install -c conda-forge openjdk=17"""
_JVM_OPTIONS = (
    # The JVM only moves byte arrays here, so its optimising compiler and concurrent collector
    # would take more from the Python workers than they give back.
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    # Less makes for several full collections while Spark's classes load.
    "-XX:MetaspaceSize=256m",
    # It runs Spark's own classes, and verifying them is an eighth of its start.
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:-BytecodeVerificationRemote",
)


def launch(master: str, cores: int) -> SparkSession:
    java_home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=java_home and os.path.join(java_home, "bin")):
        raise OWL2VecError(JAVA_HELP)
    if not master.startswith(("local", "spark://", "yarn", "k8s://")):
        raise InputError(f"master is local[N], spark://, sc://, k8s:// or yarn, not {master!r}.")
    conf = SparkConf(loadDefaults=False).setMaster(master).setAppName("owl2vec-spark")
    conf.set("spark.ui.showConsoleProgress", "false")
    if master.startswith("local"):
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        conf.setAll(list(_local_options(cores).items()))
        if os.environ["PYSPARK_PYTHON"] == sys.executable:
            conf.set("spark.python.daemon.module", "owl2vec_spark.spark.daemon")
        if SparkContext._gateway is None:
            _launch_quietly(conf)
    return SparkSession.builder.config(conf=conf).getOrCreate()


def _launch_quietly(conf: SparkConf) -> None:
    """The JVM's banners reach stderr whatever the log level. They are shown only if it fails."""
    with tempfile.TemporaryFile() as output:
        try:
            gateway = launch_gateway(conf, {"stdout": output, "stderr": output})
        except Exception as error:
            output.seek(0)
            said = output.read().decode(errors="replace").strip()[-2000:]
            raise OWL2VecError(f"Spark did not start. It needs Java 17 or 21.\n{said}") from error
    SparkContext._ensure_initialized(gateway=gateway)


def _local_options(cores: int) -> dict[str, str]:
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.memory": f"{max(1024, memory // 4 // 2**20)}m",
        "spark.driver.maxResultSize": "0",
        "spark.driver.extraJavaOptions": " ".join(_JVM_OPTIONS),
        # Or glibc gives each large array back, and the next one faults its pages in anew.
        "spark.executorEnv.MALLOC_MMAP_THRESHOLD_": str(2**25),
        "spark.executorEnv.MALLOC_TRIM_THRESHOLD_": str(2**29),
        # Shuffles here are of floats, which do not compress, and never leave the machine.
        "spark.shuffle.compress": "false",
        "spark.shuffle.checksum.enabled": "false",
        "spark.sql.shuffle.orderIndependentChecksum.enabled": "false",
        "spark.sql.shuffle.orderIndependentChecksum.enableFullRetryOnMismatch": "false",
        "spark.log.level": "OFF",
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": str(2 * cores),
        "spark.sql.execution.arrow.pyspark.enabled": "true",
    }
