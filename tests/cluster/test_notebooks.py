"""Each notebook, run cell by cell on the toy ontology. These also run under Spark Connect."""

from types import SimpleNamespace

import numpy as np
import pytest
from plotly.graph_objects import Figure

from tests.cluster.runs import EXAMPLES, QUICK, ROOT


class Widgets:
    def __init__(self, given):
        self.given, self.values = given, {}

    def text(self, name, default, label):
        self.values[name] = str(self.given.get(name, default))

    def dropdown(self, name, default, choices, label):
        self.text(name, default, label)
        assert self.values[name] in choices

    def get(self, name):
        return self.values[name]


def run_notebook(spark, name, **given):
    """All that the notebook shows, with DataFrames as their rows."""
    header, _, source = (ROOT / "notebooks" / f"{name}.py").read_text().partition("\n")
    assert header == "# Databricks notebook source"
    shown, names, widgets = [], {}, Widgets(given)
    dbutils = SimpleNamespace(widgets=widgets, library=SimpleNamespace(restartPython=names.clear))

    def display(value):
        shown.append(value.collect() if hasattr(value, "collect") else value)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Figure, "show", lambda figure: shown.append(figure))
        for number, cell in enumerate(source.split("# COMMAND ----------"), 1):
            names.update(dbutils=dbutils, display=display, spark=spark)
            exec(compile(cell, f"{name}, cell {number}", "exec"), names)
    assert given.keys() <= widgets.values.keys()
    return shown


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    config = tmp_path_factory.mktemp("settings") / "tiny.toml"
    config.write_text("".join(f"{name} = {value}\n" for name, value in QUICK.items()))
    return {"ontology": EXAMPLES / "toy.obo", "config": config}


@pytest.fixture(scope="module")
def embedded(session, inputs, tmp_path_factory):
    run = tmp_path_factory.mktemp("toy")
    return run, *run_notebook(session, "01_embed_go", run=run, term="TOY:0000003", **inputs)


def test_embed(embedded):
    _, model, table, nearest = embedded
    assert len(table) == len(model) == 31
    assert [row.iri for row in nearest] == [it.iri for it in model.similar("blue glow")]


def test_evaluate(session, inputs, tmp_path):
    metrics, hardest = run_notebook(session, "02_evaluate", run=tmp_path, scorer="cosine", **inputs)
    assert np.mean([1 / row["rank"] for row in hardest]) == pytest.approx(metrics["mrr"])


def test_explore(session, embedded):
    run, model, *_ = embedded
    nearest, chart, profile, hubs = run_notebook(session, "03_explore", run=run, term="blue glow")
    assert list(nearest.data[0].x) == pytest.approx([n[3] for n in model.similar("blue glow", 15)])
    assert sorted(len(trace.x) for trace in chart.data) == [15, 16]
    # part_of joins functions to processes. Nothing links the components to either.
    assert profile.largest_components == [23, 8]
    assert hubs.data[0].x[0] == profile.degrees["maximum"]


def test_protein_vectors(session, embedded, tmp_path):
    run, model, *_ = embedded
    paths = {"run": run, "gaf": EXAMPLES / "toy.gaf", "output": tmp_path / "proteins"}
    (proteins,) = run_notebook(session, "04_protein_vectors", **paths)
    # Each term, and how many lie at or below it. pmpB has only a NOT, and orfX only an ND.
    expected = {
        "bluA": {"slow blue glow": 1, "blue spark binding": 1, "lantern body": 3},
        "bluB": {"blue glow": 3},
        "redA": {"slow red glow": 1, "red spark binding": 1},
        "pmpA": {"inward bubble pump activity": 1},
    }
    assert sorted(row.symbol for row in proteins) == sorted(expected)
    for row in proteins:
        terms = expected[row.symbol]
        weights = np.log((len(model) + 1) / np.array(list(terms.values())))
        mean = np.average([model[term] for term in terms], 0, weights)
        assert np.allclose(row.vector, mean, atol=1e-6)


def test_match(session, tmp_path):
    files = {"source": EXAMPLES / "toy.obo", "target": EXAMPLES / "lanterns.ttl"}
    (rows,) = run_notebook(session, "05_match", output=tmp_path / "m.sssom.tsv", **files)
    found = dict(zip(rows["object_label"], rows["subject_label"], strict=True))
    assert found["blue glow, slow"] == "slow blue glow" and "Ultraviolet Glow" not in found
    assert (tmp_path / "m.sssom.tsv").read_text().count("skos:exactMatch") == len(rows)


def test_compare(session, embedded):
    given = {"run": embedded[0], "annotations": EXAMPLES / "toy.gaf", "terms": "TOY:0000003"}
    (rows,) = run_notebook(session, "06_compare", **given)
    assert rows[0].evidence == "blue glow" and rows[0].score > rows[1].score
