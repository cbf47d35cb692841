"""Seconds for everything that users call, on a tiny, a middling and a large ontology."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import fastobo
import pyhornedowl
import pyoxigraph
import pyspark
from harness import ROOT, SPARK, command, header, parts, real, row, timed, work
from pyspark.sql import functions as sql

import owl2vec_spark as o2v
from tests.cluster.servers import environment, free_port, running

SIZES = ("kitchen", "doid", "go-2021")
SUBMIT = Path(pyspark.__file__).parent / "bin/spark-submit"
LOCAL = ("--master", "local[*]", "--conf", "spark.driver.host=127.0.0.1")
LOCAL += ("--conf", "spark.ui.enabled=false", "--driver-memory", "4g")
SUBMIT_LOCALLY = (
    "env",
    "SPARK_LOCAL_IP=127.0.0.1",
    f"PYSPARK_PYTHON={sys.executable}",
    SUBMIT,
    *LOCAL,
)
Step = tuple[str, Callable[[], object]]


def _source(name: str) -> Path:
    return ROOT / "examples/kitchen.ttl" if name == "kitchen" else real(name)


def _table(steps: Callable[[str], Iterator[Step]], names: tuple[str, ...]) -> None:
    columns = [{title: timed(step) for title, step in steps(name)} for name in names]
    header("Seconds", *names)
    for title in columns[0]:
        row(title, *(f"{column[title]:.2f}" for column in columns))


def _drain(frame: pyspark.sql.DataFrame) -> None:
    frame.write.format("noop").mode("overwrite").save()


def _features(name: str) -> Iterator[Step]:
    spark, source, run = SPARK.get(), _source(name), work(f"timings/{name}", fresh=True)
    ontology, store = o2v.read_ontology(spark, source), work(f"timings/{name}-store", fresh=True)
    yield "read_ontology", lambda: o2v.read_ontology(spark, source)
    for graph in ("projection", "mapping"):
        yield f"project, {graph}", lambda g=graph: _drain(o2v.project(ontology, graph=g))
    for walker in ("random", "wl"):
        yield f"project and walk, {walker}", lambda w=walker: _drain(o2v.walk(ontology, walker=w))
    for kind in ("structure", "lexical", "combined"):
        yield (
            f"project and documents, {kind}",
            lambda d=kind: _drain(o2v.documents(ontology, documents=d)),
        )
    yield "embed", lambda: o2v.embed(spark, ontology, run)
    yield "embed, all reused", lambda: o2v.embed(spark, ontology, run)
    yield "load", lambda: o2v.OWL2VecModel.load(run)
    model = o2v.OWL2VecModel.load(run, spark)
    iris = model.table["iri"].to_pylist()
    yield "similar", lambda: model.similar(iris[5])
    yield "save", lambda: model.save(run / "saved")
    for suffix in (".txt", ".bin", ".kv", ""):
        yield f"export {suffix or 'projector'}", lambda s=suffix: model.export(run / f"vectors{s}")
    choices = sql.lit(iris[:2000])

    def pick(shift: int) -> pyspark.sql.Column:
        return choices[sql.pmod(sql.xxhash64("id", sql.lit(shift)), min(2000, len(iris)))]

    rows = spark.range(10**7).select(pick(0).alias("iri"))
    sets = spark.range(10**5).select(sql.array(*map(pick, range(5))).alias("iri"))
    yield "transform, 10 million rows", lambda: _drain(model.transform(rows))
    yield "the same, as ML vectors", lambda: _drain(model.transform(rows, ml_vectors=True))
    yield "transform, 100,000 sets of 5", lambda: _drain(model.transform(sets, pooling="ic"))
    yield "report", lambda: o2v.write_report(model, run / "report.html")
    for title in ("suggest, 10 terms", "the same, ranker kept"):
        yield title, lambda: o2v.suggest(model, iris[:10], task="subsumption")
    for title in ("refresh, first", "refresh, nothing changed"):
        yield title, lambda: o2v.refresh_store(spark, source, store)
    for trainer in ("gensim", "distributed"):
        yield (
            f"embed again, {trainer}",
            lambda t=trainer: o2v.embed(spark, ontology, run, trainer=t),
        )
    yield "evaluate, cosine", lambda: o2v.evaluate(spark, ontology, run, scorer="cosine")
    for scorer in ("lexical", "logistic", "mlp", "forest", "ranker"):
        yield (
            f"evaluate again, {scorer}",
            lambda s=scorer: o2v.evaluate(spark, ontology, run, scorer=s),
        )


def python(*names: str) -> None:
    """Each feature in a session that is running already."""
    o2v.embed(SPARK, _source("kitchen"), work("timings/warm", fresh=True), walker="wl")
    _table(_features, names or SIZES)


def submit(*names: str) -> None:
    """The same under spark-submit, with Spark's own settings."""
    subprocess.run([*SUBMIT_LOCALLY, __file__, "python", *(names or ["doid"])], check=True)


def connect(*names: str) -> None:
    """The same from a client of a Connect server, which has Spark's own settings."""
    with _connect_server() as address:
        line = [sys.executable, __file__, "python", *(names or ["doid"])]
        subprocess.run(line, env=os.environ | {"SPARK_REMOTE": address}, check=True)


def _go_as(suffix: str) -> Path:
    if (path := work(f"files/go.{suffix}")).exists():
        return path
    if suffix == "json":
        fastobo.dump_graph(fastobo.load(str(real("go"))), str(path))
    elif suffix in ("owx", "ofn", "omn"):
        ontology = pyhornedowl.open_ontology_from_file(str(real("go-owl")), "owl")
        ontology.save_to_file(str(path), suffix)
    else:
        triples = pyoxigraph.parse(path=real("go-owl"), format=pyoxigraph.RdfFormat.RDF_XML)
        pyoxigraph.serialize(triples, path)
    return path


def syntaxes() -> None:
    """GO as it is published, and as other libraries write it in each other syntax."""
    suffixes = ("json", "ttl", "trig", "nt", "nq", "jsonld", "owx", "ofn", "omn")
    header("File", "MB", "Triples", "Seconds")
    for path in [real("go"), real("go-owl"), *map(_go_as, suffixes)]:
        started = time.perf_counter()
        triples = o2v.read_ontology(SPARK, path).table.num_rows
        seconds = time.perf_counter() - started
        row(path.name, path.stat().st_size // 10**6, f"{triples:,}", f"{seconds:.1f}")


@contextmanager
def _connect_server() -> Iterator[str]:
    port = free_port()
    server = [SUBMIT, *LOCAL, "--conf", f"spark.connect.grpc.binding.port={port}"]
    server += ["--conf", "spark.connect.grpc.binding.address=127.0.0.1"]
    server += ["--class", "org.apache.spark.sql.connect.service.SparkConnectServer"]
    env = environment(PYSPARK_PYTHON=sys.executable, PYTHONPATH=ROOT)
    with running(server, work("connect.log"), env) as child:
        child.wait_until(lambda: "Spark Connect server started" in child.output())
        yield f"sc://127.0.0.1:{port}"


def commands(*names: str) -> None:
    """Whole processes: the command line, spark-submit, and a client of a running Connect server."""

    def steps(name: str) -> Iterator[Step]:
        source, folder = _source(name), work(f"commands/{name}", fresh=True)
        jobs = {"embed": (), "refresh": (), "evaluate": ("--scorer", "cosine")}
        for job, flags in jobs.items():
            ways = {
                "command line": ((job,), ()),
                "spark-submit": ((), (*SUBMIT_LOCALLY, ROOT / f"jobs/{job}.py")),
                "Spark Connect": ((job, "--master", address), ()),
            }
            for at, (way, (words, before)) in enumerate(ways.items()):
                words += ("-i", source, "-o", folder / f"{job}{at}", *flags)
                yield f"{job}, {way}", lambda w=words, b=before: command(*w, before=b)
        model = ("--model", folder / "embed0")
        term = o2v.OWL2VecModel.load(model[1]).table["iri"][5].as_py()
        (folder / "terms.txt").write_text(term)
        suggest = ("suggest", *model, "--terms", folder / "terms.txt", "-o", folder / "s.csv")
        command(*suggest)
        yield "suggest, ranker kept, command line", lambda: command(*suggest)
        yield "the same, Spark Connect", lambda: command(*suggest, "--master", address)
        yield "report", lambda: command("report", *model, "-o", folder / "report.html")
        yield "similar", lambda: command("similar", *model, "--term", term)
        yield "export", lambda: command("export", *model, "-o", folder / "vectors.txt")
        yield "--help", lambda: command("--help")

    with _connect_server() as address:
        _table(steps, names or SIZES)


def large() -> None:
    """The slowest commands on GO, and a look-up among a million classes."""
    go, million = work("vectors/go-whole"), work("vectors/ncbitaxon-whole")
    for name, run in ("go", go), ("ncbitaxon", million):
        o2v.embed(SPARK, real(name), run)
    page, term = work("timings/go.html"), "NCBITaxon:9606"
    lines = {
        "report, GO": ("report", "--model", go, "-o", page),
        "similar, a million classes": ("similar", "--model", million, "--term", term),
    }
    header("Command", "Seconds", "Peak MB")
    for title, words in lines.items():
        seconds, peaks = zip(*(command(*words) for _ in range(3)), strict=True)
        row(title, ", ".join(f"{it:.1f}" for it in seconds), max(peaks))


def evaluation() -> None:
    """`evaluate` on GO as a whole command, with nothing to reuse."""
    header("Scorer", "Seconds", "Peak MB", "Fit", "Rank", "MRR", "paper MRR")
    for scorer in ("forest", "ranker"):
        run = work(f"timings/{scorer}", fresh=True)
        seconds, peak = command("evaluate", "-i", real("go"), "-o", run, "--scorer", scorer)
        found = json.loads((run / "metrics.json").read_text())
        row(scorer, seconds, peak, *found["seconds"].values(), found["mrr"], found["paper_mrr"])


def demo() -> None:
    """`make demo` once it has installed, with no run to reuse."""
    line = ["make", "-C", ROOT, "demo"]
    subprocess.run(line, check=True, stdout=2)
    header("make demo", "Seconds")
    for title, fresh in (("compiling the kernels", True), ("with numba's cache", False)):
        shutil.rmtree(ROOT / "runs/demo")
        env = os.environ | {"NUMBA_CACHE_DIR": str(work("numba", fresh))}
        row(title, f"{timed(lambda e=env: subprocess.run(line, check=True, stdout=2, env=e)):.1f}")


if __name__ == "__main__":
    parts(__doc__, python, submit, connect, syntaxes, commands, large, evaluation, demo)
