"""Where `make test-deployments` has put things, and the services that these tests start."""

import os
import socket
import socketserver
import sys
import threading
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

from pyarrow import fs

from tests.cluster.runs import ROOT
from tests.cluster.servers import SPARK_HOME, environment, free_port, running

HERE = Path(__file__).parent
FETCHED = ROOT / ".deployments"
SUBMIT = SPARK_HOME / "bin/spark-submit"
_EMPTY = FETCHED / "jars/fetched"
KEY, SECRET, REGION = "tester", "only-for-tests", "us-east-1"
# No client may look for credentials, updates or a vendor anywhere but where it is told.
OFFLINE = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": _EMPTY,
    "AWS_SHARED_CREDENTIALS_FILE": _EMPTY,
    "DATABRICKS_CONFIG_FILE": _EMPTY,
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "DO_NOT_TRACK": "true",
    "no_proxy": "127.0.0.1,localhost",
}
# Each step costs a job, and on S3A a commit of many requests. One partition takes the fewest.
LOCAL = {
    "spark.master": "local[2]",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.memory": "2g",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.shuffle.partitions": 2,
}


def jars(*services):
    found = [jar for name in services for jar in sorted((FETCHED / "jars" / name).glob("*.jar"))]
    assert found, "`make test-deployments` fetches the jars."
    return os.pathsep.join(map(str, found))


def conf(settings):
    return [word for name, value in settings.items() for word in ("--conf", f"{name}={value}")]


def job_environment(**more):
    """For a process that runs this checkout's code."""
    return environment(**OFFLINE | {"PYSPARK_PYTHON": sys.executable, "PYTHONPATH": ROOT} | more)


def s3_environment(port):
    return {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_REGION": REGION,
        "AWS_DEFAULT_REGION": REGION,
    }


def s3_client(port):
    address = {"endpoint_override": f"http://127.0.0.1:{port}", "region": REGION}
    return fs.S3FileSystem(access_key=KEY, secret_key=SECRET, allow_bucket_creation=True, **address)


def s3a_settings(port):
    settings = {
        "endpoint": f"http://127.0.0.1:{port}",
        "endpoint.region": REGION,
        "path.style.access": "true",
        "aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
        "access.key": KEY,
        "secret.key": SECRET,
    }
    settings["directory.marker.retention"] = "keep"  # The default from Hadoop 3.4, and quicker.
    return {f"spark.hadoop.fs.s3a.{name}": value for name, value in settings.items()}


@contextmanager
def minio(folder):
    """The port of an S3 server."""
    port = free_port()
    command = [FETCHED / "databricks-newest/bin/minio", "server", folder / "data"]
    command += [f"--address=127.0.0.1:{port}", f"--certs-dir={folder}/certificates"]
    settings = {"ROOT_USER": KEY, "ROOT_PASSWORD": SECRET, "REGION": REGION}
    settings |= dict.fromkeys(("UPDATE", "BROWSER", "CALLHOME_ENABLE"), "off")
    env = environment(HOME=folder, **{f"MINIO_{name}": it for name, it in settings.items()})

    def is_ready():
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with suppress(OSError), direct.open(f"http://127.0.0.1:{port}/minio/health/cluster"):
            return True

    with running(command, folder / "minio.log", env) as server:
        server.wait_until(is_ready)
        yield port


@contextmanager
def relay(port, held):
    """Another port for a server, which never passes on a request that matches `held`.

    The event is set when one comes, so a test can kill its sender at that very point.
    """
    reached = threading.Event()

    def pump(source, sink):
        with suppress(OSError):
            while data := source.recv(2**16):
                if held.match(data):
                    return reached.set()
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", port)) as server:
                for end in server, self.request:
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=pump, args=(self.request, server), daemon=True).start()
                pump(server, self.request)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as listener:
        listener.daemon_threads = True
        threading.Thread(target=listener.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield listener.server_address[1], reached
        finally:
            listener.shutdown()
