"""What the benchmarks share: the real ontologies, a work folder, clocks and Markdown tables."""

import argparse
import functools
import gzip
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import psutil

from owl2vec_spark.runs.memory import PeakMemory
from owl2vec_spark.spark.session import LazySession

ROOT = Path(__file__).parent.parent
# Some benchmarks borrow from the tests.
sys.path.append(str(ROOT))
FILES = {
    "helis": "benchmark/helis-1.00.owl.gz",
    "foodon": "benchmark/foodon-2020-01-29.owl.gz",
    "go": "benchmark/go-2019-01-27.obo.gz",
    "go-owl": "benchmark/go-2019-01-27.owl.gz",
    "ncbitaxon": "benchmark/ncbitaxon-2013.owl.gz",
    "om": "benchmark/om-2.0.rdf.gz",
    "doid": "wild/doid-2019-03-01.obo.gz",
    "edam-1.24": "releases/edam-1.24.owl.gz",
    "edam": "releases/edam-1.25.owl.gz",
    "go-2019-10": "uses/yeast/go-basic-2019-10.obo.gz",
    "go-2021": "releases/go-basic-2021-12-15.obo.gz",
}
SPARK = LazySession()
ROUNDS = int(os.environ.get("OWL2VEC_ROUNDS", 3))

_scratch = functools.cache(tempfile.TemporaryDirectory)


def forget_rankers() -> None:
    """So that the next `suggest` fits one."""
    os.environ["XDG_CACHE_HOME"] = str(work("cache", fresh=True))


def ontologies() -> Path:
    if not (folder := os.environ.get("OWL2VEC_ONTOLOGIES")):
        sys.exit("Set OWL2VEC_ONTOLOGIES to the folder of real ontologies.")
    return Path(folder).resolve()


def work(name: str, fresh: bool = False) -> Path:
    """Under OWL2VEC_WORK runs outlast a benchmark, and the next one reuses their stages."""
    path = Path(os.environ.get("OWL2VEC_WORK") or _scratch().name).resolve() / name
    if fresh:
        shutil.rmtree(path, ignore_errors=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def real(name: str) -> Path:
    """One of FILES, unzipped."""
    source = ontologies() / FILES[name]
    if not (path := work(f"files/{source.stem}")).exists():
        path.write_bytes(gzip.decompress(source.read_bytes()))
    return path


def task_of(name: str) -> str:
    return "membership" if name in ("helis", "om") else "subsumption"


def manifest(run: Path) -> dict[str, Any]:
    return json.loads((run / "manifest.json").read_text())


def timed(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def command(*words: object, before: Sequence[object] = ()) -> tuple[float, int]:
    """Wall seconds and peak megabytes of one command, its JVM and workers included."""
    line = [str(word) for word in (*(before or (sys.executable, "-m", "owl2vec_spark")), *words)]
    own = psutil.Process().memory_info().rss // 2**20
    with PeakMemory() as memory:
        started = time.perf_counter()
        result = subprocess.run(line, capture_output=True, text=True)
        seconds = time.perf_counter() - started
    if result.returncode:
        sys.exit(f"{' '.join(line)} failed:\n{result.stderr[-3000:]}")
    return seconds, memory.megabytes - own


def header(*names: str) -> None:
    print()
    row(*names)
    print("|---" * len(names) + "|")


def row(*cells: object) -> None:
    shown = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(shown), "|", flush=True)


def parts(description: str, *choices: Callable[..., None]) -> None:
    """Run the part that the first argument names on the other arguments, or else every part."""
    named = {choice.__name__: choice for choice in choices}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("part", nargs="?", choices=named)
    parser.add_argument("names", nargs="*", help=f"ontologies, from {', '.join(FILES)}")
    arguments = parser.parse_args()
    for part in [named[arguments.part]] if arguments.part else choices:
        forget_rankers()
        part(*arguments.names)
