"""A whole run is the same in any number of partitions, and on Spark little reaches the driver."""

import json
import os
import pickle
import subprocess
import sys

import numpy as np
import pytest

import owl2vec_spark as o2v
from owl2vec_spark.ontology import Ontology
from owl2vec_spark.pipeline import placement
from owl2vec_spark.spark import jobs, packing
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.session import LazySession
from owl2vec_spark.storage.location import Location
from tests.conftest import ROOT
from tests.graph.generated import random_options, random_triples
from tests.samples import QUICK, obo, terms


@pytest.mark.parametrize("seed", range(4))
def test_a_random_ontology_gives_one_run_in_any_partitions(seed, tmp_path):
    ontology = Ontology(LazySession(), random_triples(seed))
    options = QUICK | random_options(seed) | {"walker": ["random", "wl"][seed % 2]}
    one, *others = (
        o2v.embed(LazySession(), ontology, tmp_path / str(n), partitions=n, **options)
        for n in (1, 2, 50)
    )
    assert {"graph_digest", "corpus_digest"} <= one.manifest["counts"].keys()
    for model in others:
        assert model.manifest["counts"] == one.manifest["counts"]
        assert model.table["iri"] == one.table["iri"]
        assert np.allclose(model.vectors, one.vectors, atol=1e-5)
    assert len(list((tmp_path / "50/embeddings").iterdir())) == 50


@pytest.fixture
def traffic(monkeypatch):
    """The bytes of each table that the driver decodes or collects, and of each task's closure."""
    sizes = []

    def measure(owner, name, size=lambda table: table.nbytes):
        call = getattr(owner, name)
        monkeypatch.setattr(
            owner, name, lambda *a, **k: (made := call(*a, **k), sizes.append(size(made)))[0]
        )

    measure(packing, "unpack")
    measure(jobs, "collect")
    measure(Location, "read_table")
    measure(jobs, "Task", lambda task: len(pickle.dumps(task)))
    return sizes


@pytest.mark.slow
def test_no_stage_brings_much_to_the_driver(spark, tmp_path, traffic):
    """The smallest table that grows with the ontology, its edges, has 480 kB.

    The most that comes is a sample of 300 triples from each partition, which sets the ranges.
    """
    from pyspark.sql import functions as sql

    def name(number):
        return sql.concat(sql.lit("http://example.org/t#class_"), number)

    parents = spark.range(1, 20_001).select(
        name(sql.col("id")).alias("subject"),
        sql.lit("http://www.w3.org/2000/01/rdf-schema#subClassOf").alias("predicate"),
        name((sql.col("id") / 5).cast("long")).alias("object"),
        *(sql.lit(None).cast("string").alias(column) for column in ("datatype", "language")),
    )
    options = {"vector_size": 16, "epochs": 1, "partitions": 3, "trainer": "distributed"}
    o2v.evaluate(spark, parents, tmp_path / "scores", scorer="cosine", **options)
    for release in parents.limit(19_900), parents:
        o2v.refresh_store(spark, release, tmp_path / "store", force=True, **options)
    assert len(traffic) > 100 and max(traffic) < 160_000
    # The same measure does see a stage that collects.
    o2v.embed(spark, parents, tmp_path / "run", **options | {"trainer": "fast"})
    assert max(traffic) > 480_000


@pytest.mark.parametrize(
    ("limit", "free", "options", "on_spark"),
    [
        (10**6, 0, {}, False),
        (10, 10**5, {}, True),
        (10, 10**9, {}, False),
        (10**6, 10**9, {"trainer": "distributed"}, True),
    ],
)
def test_spark_is_for_large_ontologies_and_distributed_training(
    example, monkeypatch, limit, free, options, on_spark
):
    monkeypatch.setattr(placement, "TRIPLES_WITHOUT_SPARK", limit)
    monkeypatch.setattr(placement, "free_memory", lambda: free)
    flow = Flow(LazySession())
    placement.place_work(flow, example, o2v.OWL2Vec(**options).settings)
    assert flow.on_spark == on_spark and Flow(LazySession("local[1]")).on_spark


def run(script, *arguments, **env):
    command, own = [sys.executable, "-c", script, *map(str, arguments)], {"PYTHONPATH": str(ROOT)}
    kept = {name: value for name, value in os.environ.items() if not name.startswith("PYSPARK")}
    return subprocess.run(command, capture_output=True, text=True, env=kept | own | env)


def test_a_small_ontology_needs_no_spark_and_the_log_says_so(tmp_path):
    script = "import sys, owl2vec_spark.cli as cli; cli.main(); assert 'pyspark' not in sys.modules"
    result = run(script, "embed", "-i", obo(tmp_path / "t.obo", terms(30)), "-o", tmp_path / "run")
    assert result.returncode == 0 and "with no JVM" in result.stderr, result.stderr
    assert json.loads((tmp_path / "run/manifest.json").read_text())["spark"]["master"] is None


@pytest.mark.slow
def test_workers_with_another_python_are_explained(example, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    script = """import sys, owl2vec_spark, pyspark.sql
builder = pyspark.sql.SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
try: owl2vec_spark.embed(builder.getOrCreate(), *sys.argv[1:])
except owl2vec_spark.OWL2VecError as error: print(error)"""
    path = f"{tmp_path / 'bare/bin'}{os.pathsep}{os.environ['PATH']}"
    result = run(script, example, tmp_path / "run", PATH=path, SPARK_LOCAL_IP="127.0.0.1")
    assert "PYSPARK_PYTHON" in result.stdout and sys.executable in result.stdout, result.stderr[
        -3000:
    ]
