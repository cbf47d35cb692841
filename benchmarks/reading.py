"""Time and memory to load an ontology, beside rdflib and owlready2.

    OWL2VEC_ONTOLOGIES=... python benchmarks/reading.py [FILE ...]

Each load is one pass over the unzipped file in a process of its own. The clock starts once the
library has loaded a tiny file, so that its imports are not counted.
"""

import argparse
import gzip
import multiprocessing
import os
import resource
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

FILES = ["foodon-2020-01-29.owl.gz", "go-2019-01-27.owl.gz", "go-2019-01-27.obo.gz"]
TINY = """<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
  xmlns:owl="http://www.w3.org/2002/07/owl#"><owl:Class rdf:about="urn:A"/></rdf:RDF>"""


def ours(path: Path) -> int:
    from owl2vec_spark.ontology import read_ontology
    from owl2vec_spark.spark.session import LazySession

    return read_ontology(LazySession(), path, imports="skip").size


def rdflib(path: Path) -> int:
    from rdflib import Graph

    return len(Graph().parse(path, format="xml"))


def owlready2(path: Path) -> int:
    from owlready2 import World

    # The parser alone: `Ontology.load` would go on to download imports.
    graph = World().get_ontology(path.as_uri()).graph
    with path.open("rb") as file:
        graph.parse(file, format="rdfxml", default_base=path.as_uri())
    return len(graph)


def measure(load: Callable[[Path], int], path: Path) -> tuple[int, float, float]:
    """Triples, seconds, and the process's peak megabytes."""
    load(path.with_name("tiny.owl"))
    start = time.perf_counter()
    triples = load(path)
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return triples, seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="*", default=FILES, help="gzipped files in benchmark/")
    parser.add_argument("--only-ours", action="store_true")
    arguments = parser.parse_args()
    if not (folder := os.environ.get("OWL2VEC_ONTOLOGIES")):
        sys.exit("Set OWL2VEC_ONTOLOGIES to the folder of real ontologies.")
    print("| File | MB | Reader | Triples | Seconds | Times ours | Peak MB |\n" + "|---" * 7 + "|")
    for name in arguments.files:
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, "tiny.owl").write_text(TINY)
            path = Path(scratch, Path(name).stem)
            with gzip.open(Path(folder, "benchmark", name)) as source, path.open("wb") as target:
                shutil.copyfileobj(source, target)
            alone = arguments.only_ours or path.suffix == ".obo"  # The others cannot read OBO.
            times = []
            for load in [ours] if alone else [ours, owlready2, rdflib]:
                with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                    triples, seconds, peak = process.submit(measure, load, path).result()
                times.append(seconds)
                print(
                    f"| {path.name} | {path.stat().st_size / 1e6:.0f} | {load.__name__} "
                    f"| {triples:,} | {seconds:.2f} | {seconds / times[0]:.1f} | {peak:,.0f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
