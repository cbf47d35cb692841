"""The dataflow at scale: each process's memory, more workers, and distributed training.

OWL2VEC_EARLIER names a checkout of an earlier release, which some parts then run beside this one.
"""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
import pyoxigraph
from harness import ROOT, ROUNDS, header, manifest, ontologies, parts, real, row, work

from tests.cluster.servers import SPARK_HOME, free_port, running

STAGES = ("read", "project", "corpus", "encoder", "train", "vectors")
LOCAL = {"spark.driver.host": "127.0.0.1", "spark.ui.enabled": "false"}


def _role(process: psutil.Process) -> str:
    line = " ".join(process.cmdline())
    if process.name() == "java":
        return "driver JVM" if "SparkSubmit" in line else "other JVM"
    return "worker" if "daemon" in line else "driver"


def _measure(line: list[object], checkout: Path = ROOT) -> dict[str, float]:
    """Wall seconds, the largest RSS in MB of each kind of process, and the driver's CPU seconds."""
    peaks, cpu, done = defaultdict(int), {}, threading.Event()

    def watch() -> None:
        while not done.wait(0.5):
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.Error, OSError, IndexError):
                    # The kernel's own high-water mark, which sampling cannot miss.
                    status = Path(f"/proc/{process.pid}/status").read_text()
                    role, peak = _role(process), int(status.split("VmHWM:")[1].split()[0]) // 1024
                    peaks[role] = max(peaks[role], peak)
                    cpu[role, process.pid] = sum(process.cpu_times()[:2])

    (watcher := threading.Thread(target=watch)).start()
    started, env = time.perf_counter(), _environment(checkout)
    result = subprocess.run(list(map(str, line)), capture_output=True, cwd=checkout, env=env)
    seconds = time.perf_counter() - started
    done.set()
    watcher.join()
    if result.returncode:
        sys.exit((result.stdout + result.stderr).decode()[-6000:])
    driving = sum(used for (role, _), used in cpu.items() if role.startswith("driver"))
    return peaks | {"seconds": seconds, "driver's CPU": driving, "all CPU": sum(cpu.values())}


def _environment(checkout: Path = ROOT) -> dict[str, str]:
    own = {"PYTHONPATH": checkout, "PYSPARK_PYTHON": sys.executable, "SPARK_HOME": SPARK_HOME}
    own |= {"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false"}
    return os.environ | {name: str(value) for name, value in own.items()}


def _embed(title: str, source: object, *flags: object, master: str = "", checkout: Path = ROOT):
    """One row. With a `master`, the job runs under spark-submit."""
    run, launcher = work("dataflow", fresh=True), [sys.executable, "-m", "owl2vec_spark", "embed"]
    if master:
        launcher = [SPARK_HOME / "bin/spark-submit", "--master", master, "--driver-memory", "1g"]
        launcher += [f"--conf={name}={value}" for name, value in LOCAL.items()] + ["jobs/embed.py"]
    found = _measure([*launcher, "-i", source, "-o", run, *flags], checkout)
    stages = manifest(run)["stages"]
    memory = (f"{found[role]:,}" for role in ("driver", "driver JVM", "worker"))
    times = (
        found["seconds"],
        found["driver's CPU"],
        *(stages.get(name, {"seconds": 0})["seconds"] for name in STAGES),
    )
    row(title, *memory, *(f"{seconds:.1f}" for seconds in times))
    work("dataflow", fresh=True)
    return found


def _header() -> None:
    # The kernels are compiled at their first use after an install, which is left out.
    for checkout in _releases().values():
        for trainer in ("fast", "distributed"):
            with tempfile.TemporaryDirectory() as folder:
                flags = ["-o", folder, "--trainer", trainer, "--epochs", 1, "--partitions", 2]
                embed = [sys.executable, "-m", "owl2vec_spark", "embed", "-i", "examples/toy.obo"]
                if checkout == ROOT or trainer == "fast":
                    _measure([*embed, *flags], checkout)
    memory = ("Driver MB", "Its JVM MB", "Largest worker MB")
    header("Run", *memory, "Seconds", "Driver's CPU s", *STAGES)


def _releases() -> dict[str, Path]:
    earlier = os.environ.get("OWL2VEC_EARLIER")
    return {"this release": ROOT} | ({"the earlier one": Path(earlier)} if earlier else {})


def small() -> None:
    """pizza.owl as a command, and GO under spark-submit."""
    _header()
    for _ in range(ROUNDS):
        for name, checkout in _releases().items():
            _embed(f"pizza, {name}", ontologies() / "wild/pizza.owl", checkout=checkout)
            _embed(f"GO, spark-submit, {name}", real("go"), master="local[2]", checkout=checkout)


def threshold() -> None:
    """Where Spark begins to pay: a share of the NCBI taxonomy, with no JVM and on local Spark."""
    _header()
    lines = _copy(0).read_bytes().splitlines(keepends=True)
    for triples in (500_000, 1_900_000):
        (share := work("share.nt")).write_bytes(b"".join(lines[:triples]))
        _embed(f"{triples:,} triples, no JVM", share)
        _embed(f"{triples:,} triples, Spark", share, "--master", "local[2]")


def large() -> None:
    _header()
    flags = "--master", "local[2]", "--trainer", "distributed"
    _embed("ncbitaxon, distributed", real("ncbitaxon"), *flags)
    for name, checkout in _releases().items():
        _embed(f"ncbitaxon, defaults, {name}", real("ncbitaxon"), checkout=checkout)


def _copy(number: int) -> Path:
    """The NCBI taxonomy as N-Triples, with its classes renamed."""
    if not (path := work(f"copies/{number}.nt")).exists():
        if number:
            path.write_bytes(
                _copy(0).read_bytes().replace(b"NCBITaxon_", b"Taxon%c_" % (64 + number))
            )
        else:
            triples = pyoxigraph.parse(path=real("ncbitaxon"), format=pyoxigraph.RdfFormat.RDF_XML)
            pyoxigraph.serialize(triples, path, pyoxigraph.RdfFormat.N_TRIPLES)
    return path


@contextmanager
def _cluster(workers: int):
    """A standalone master, and workers of one core each."""
    port, folder = free_port(), work("cluster", fresh=True)
    folder.mkdir()

    def start(name: str, kind: str, *arguments: object):
        line = [SPARK_HOME / "bin/spark-class", f"org.apache.spark.deploy.{kind}"]
        line += ["--host", "127.0.0.1", "--webui-port", free_port(), *arguments]
        if kind.startswith("worker"):  # Or one worker's JVM and threads would use the idle core.
            line = ["taskset", "-c", sorted(os.sched_getaffinity(0))[int(name)], *line]
        return stack.enter_context(running(line, folder / f"{name}.log", _environment()))

    with ExitStack() as stack:
        master, address = (
            start("master", "master.Master", "--port", port),
            f"spark://127.0.0.1:{port}",
        )
        master.wait_until(lambda: "ALIVE" in master.output())
        for name in map(str, range(workers)):
            size = "--cores", 1, "--memory", "2g", "--work-dir", folder / name
            start(name, "worker.Worker", *size, address)
        master.wait_until(lambda: master.output().count("Registering worker") >= workers)
        yield address


def cluster(copies: str = "10") -> None:
    """One copy on one worker and on two, and then ten copies."""
    first = _copy(0)
    _header()
    with _cluster(1) as master:
        one = _embed("One copy, one worker", first, master=master)
    with _cluster(2) as master:
        two = _embed("One copy, two workers", first, master=master)
        if int(copies) > 1:
            files = [_copy(number) for number in range(int(copies))]
            flags = "--vector-size", 32
            _embed("One copy, 32 dimensions", first, *flags, master=master)
            _embed(
                f"{copies} copies, 32 dimensions", files[0], "-i", *files[1:], *flags, master=master
            )
    share = one["driver's CPU"] / one["seconds"]
    print(f"\nTwo workers are {one['seconds'] / two['seconds']:.2f} times as fast as one.")
    print(f"The driver's CPU time is {share:.0%} of one worker's run. If none of it overlaps with")
    print(
        f"the tasks, 32 cores would be {1 / (share + (1 - share) / 32):.1f} times as fast as one."
    )


if __name__ == "__main__":
    parts(__doc__, small, threshold, large, cluster)
