"""Spark's own servers on 127.0.0.1, as child processes of the tests."""

import os
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pyspark

SPARK_HOME = Path(pyspark.__file__).parent
# Generous, since it is only reached when something is broken.
PATIENCE = 2400


def environment(**more):
    """Nothing of the tests' own Python path or Spark session."""
    names = ("PATH", "HOME", "JAVA_HOME", "XDG_CACHE_HOME")
    kept = {name: os.environ[name] for name in names if name in os.environ}
    own = {
        "SPARK_HOME": SPARK_HOME,
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_HOSTNAME": "127.0.0.1",
        "LC_ALL": "C.UTF-8",
        # These JVMs are short-lived, so they are quicker without the optimising compiler.
        "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    }
    return {name: str(value) for name, value in (kept | own | more).items()}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Child:
    def __init__(self, command, log, env):
        self.log = log
        with log.open("w") as output:
            self.process = subprocess.Popen(
                list(map(str, command)), stdout=output, stderr=output, env=env, cwd=log.parent
            )

    def output(self):
        return self.log.read_text(errors="replace")

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            alive = self.process.poll() is None and time.monotonic() < deadline
            assert alive, self.output()[-6000:]
            time.sleep(0.05)

    def finish(self):
        assert self.process.wait(PATIENCE) == 0, self.output()[-6000:]
        return self.output()

    def kill(self):
        """SIGKILL for this process and those that it started."""
        if self.process.poll() is None:
            parent = psutil.Process(self.process.pid)
            for process in [parent, *parent.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        self.process.wait()


@contextmanager
def running(command, log, env):
    child = Child(command, log, env)
    try:
        yield child
    finally:
        child.kill()
