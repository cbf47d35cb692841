import json
import os
import shutil

import pytest

from owl2vec_spark.config import Settings
from owl2vec_spark.evaluation.experiment import evaluate_with
from owl2vec_spark.model import OWL2VecModel
from owl2vec_spark.refresh.job import refresh_store

HEADER = """
@prefix ex: <http://example.org/zoo#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix obo: <http://purl.obolibrary.org/obo/> .
@prefix oio: <http://www.geneontology.org/formats/oboInOwl#> .
ex:fish rdfs:comment "Lives in water." .
ex:root a owl:Class ; rdfs:label "organism" .
ex:bird0 obo:IAO_0000115 "A bird that sings at dawn." ; oio:hasExactSynonym "Rötkehlchen" ;
    oio:hasAlternativeId "ZOO:0000077" .
"""
QUICK = {"vector_size": 8, "epochs": 2, "workers": 1, "partitions": 1}


@pytest.fixture(scope="session")
def markup():
    """A label that HTML, plotly and string.Template would each like to interpret."""
    return '</script><img src=x onerror="window.ran=1"><b>bold</b> &amp; $title %{x} <!--'


def _zoo(path, markup, changes):
    classes = {"bird": ("bird", "root"), "fish": ("fish", "root"), "odd": (markup, "root")}
    for group in list(classes):
        classes |= {f"{group}{n}": (f"{group} number {n}", group) for n in range(12)}
    lines = (
        f"ex:{name} a owl:Class ; rdfs:label {json.dumps(it[0])} ; rdfs:subClassOf ex:{it[1]} ."
        for name, it in (classes | changes).items()
        if it
    )
    path.write_text(HEADER + "\n".join(lines), encoding="utf-8")
    return str(path)


@pytest.fixture(scope="session")
def versions(spark, tmp_path_factory, markup):
    """The first and the second version of a store."""
    folder, models = tmp_path_factory.mktemp("report"), []
    edits = {"fish0": ("trout", "fish"), "fish1": None, "eel": ("eel", "fish")}
    edits["bird0"] = ("bird number 0", "fish")
    for changes in ({}, edits):
        source = _zoo(folder / "zoo.ttl", markup, changes)
        refresh_store(spark, source, folder / "store", force=True, **QUICK)
        models.append(OWL2VecModel.load(folder / "store"))
    return models


@pytest.fixture(scope="session")
def model(versions):
    return versions[1]


@pytest.fixture(scope="session")
def evaluation(spark, tmp_path_factory, markup):
    folder = tmp_path_factory.mktemp("evaluation")
    source = _zoo(folder / "zoo.ttl", markup, {})
    evaluate_with(spark, [source], folder / "run", Settings.of(scorer="logistic", **QUICK))
    return OWL2VecModel.load(folder / "run")


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("there is no chromium on the PATH")
    playwright = pytest.importorskip("playwright.sync_api")

    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=chromium,
            chromium_sandbox=not (hasattr(os, "geteuid") and os.geteuid() == 0),
            args=["--enable-unsafe-swiftshader", "--disable-quic"],  # WebGL without a GPU
        )
