import json

import numpy as np
import pyarrow.parquet as pq
import pytest

import owl2vec_spark as o2v
from owl2vec_spark.cli import main
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.session import LazySession
from tests.samples import PREFIXES, QUICK, iri, obo, ontology, short, terms

PLAIN = QUICK | {"scorer": "cosine"}


def rows(folder):
    return pq.read_table(folder).to_pylist()


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    return obo(tmp_path_factory.mktemp("tree") / "t.obo", terms(400))


@pytest.mark.parametrize(
    ("options", "least"),
    [
        # About three quarters of the least that four seeds gave. Chance is 0.016.
        ({"scorer": "ranker"}, 0.85),
        ({"scorer": "ranker", "features": "vector"}, 0.65),
        ({"scorer": "forest", "trees": 30}, 0.5),
        ({"scorer": "forest", "trees": 30, "pairing": "subtract"}, 0.36),
        ({"scorer": "mlp"}, 0.47),
        ({"scorer": "logistic"}, 0.05),
    ],
    ids=str,
)
def test_a_scorer_reaches_its_floor_and_its_files_agree(tree, options, least):
    run = tree.parent / "run"
    metrics = o2v.evaluate(
        LazySession(), tree, run, **QUICK | {"epochs": 30, "vector": "blend"} | options
    )
    assert metrics["mrr"] > least
    assert metrics["baselines"]["cosine"]["mrr"] > 0.12
    assert metrics["baselines"]["lexical"]["mrr"] == pytest.approx(0.912, abs=0.001)
    assert metrics == json.loads((run / "metrics.json").read_text())
    assert [metrics["pairs"][part] for part in ("train", "valid", "test")] == [279, 40, 80]
    assert np.mean([1 / row["rank"] for row in rows(run / "ranks")]) == pytest.approx(
        metrics["mrr"]
    )
    assert all(name in str(metrics) for name in (options["scorer"], "cosine", "lexical"))


def test_the_rankers_networks_learn_what_the_nominations_get_wrong(tmp_path):
    """A parent shares one word with its child, and an unrelated term shares all of them."""
    labels = {n: label for n, (label, _) in terms(300).items()}
    tree = {n: [f"{label} sort", n + 1000] for n, label in labels.items()}
    tree |= {n + 1000: [f"{label.split()[0]} family", None] for n, label in labels.items()}
    tree |= {n + 2000: [label, None] for n, label in labels.items()}
    source = obo(tmp_path / "t.obo", tree)
    metrics = o2v.evaluate(LazySession(), source, tmp_path / "run", **QUICK, features="text")
    assert metrics["mrr"] > 0.9  # The order of nomination gives 0.23.


def turtle(pairs):
    lines = [f':C{n} a owl:Class ; rdfs:label "{label}" .' for n, (label, _) in terms(60).items()]
    for child, parent in pairs:
        lines.append(f"""{child} rdfs:subClassOf {parent} . [] a owl:Axiom ; rdfs:comment "so said" ;
            owl:annotatedSource {child} ; owl:annotatedProperty rdfs:subClassOf ; owl:annotatedTarget {parent} .""")
    return PREFIXES + "\n".join(lines)


@pytest.mark.parametrize("strategy", ["projection", "mapping"])
def test_the_corpus_is_that_of_the_training_ontology_read_from_a_file(tmp_path, strategy):
    options = PLAIN | {"graph": strategy, "walker": "wl", "reverse_edges": True, "literals": True}
    (tmp_path / "full.ttl").write_text(
        turtle((f":C{n}", f":C{p}") for n, (_, p) in terms(60).items() if p)
    )
    # The full ontology's stages are in the folder, ready to be reused by mistake.
    full = o2v.embed(LazySession(), tmp_path / "full.ttl", tmp_path / "run", **options)
    o2v.evaluate(LazySession(), tmp_path / "full.ttl", tmp_path / "run", **options)
    train = [
        (f"<{r['head']}>", f"<{r['tail']}>")
        for r in rows(tmp_path / "run/split")
        if r["part"] == "train"
    ]
    (tmp_path / "train.ttl").write_text(turtle(train))
    expected = o2v.embed(LazySession(), tmp_path / "train.ttl", tmp_path / "expected", **options)
    for name in ("corpus", "vocabulary", "encoder"):
        assert rows(tmp_path / "run" / name) == rows(tmp_path / "expected" / name)
    evaluated = o2v.OWL2VecModel.load(tmp_path / "run").table
    assert evaluated.drop_columns("source") == expected.table.drop_columns("source")
    assert len(rows(tmp_path / "run/triples")) == len(rows(tmp_path / "expected/triples"))
    assert expected.table["vector"] != full.table["vector"]


@pytest.mark.parametrize("task", ["subsumption", "membership"])
def test_a_table_of_projected_edges_is_evaluated_as_its_ontology_is(example, tmp_path, task):
    o2v.embed(LazySession(), example, tmp_path / "full", **QUICK)
    o2v.evaluate(LazySession(), tmp_path / "full/edges", tmp_path / "run", task=task, **PLAIN)
    held = {(r["head"], r["tail"]) for r in rows(tmp_path / "run/split") if r["part"] != "train"}
    forward, reverse = {"subsumption": ("subClassOf", "superClassOf")}.get(task, ("type", "typeOf"))
    gone = {(h, forward, t) for h, t in held} | {(t, reverse, h) for h, t in held}
    before, after = (
        {
            (r["subject"], short(r["predicate"]), r["object"])
            for r in rows(tmp_path / f"{run}/edges")
        }
        for run in ("full", "run")
    )
    assert held and gone <= before and after == before - gone


def test_a_branch_keeps_the_terms_whose_link_to_it_is_held_out(tree, tmp_path):
    options = PLAIN | {"only_branches": "TT:00002"}
    branch = o2v.embed(LazySession(), tree, tmp_path / "full", **options).table["iri"]
    o2v.evaluate(LazySession(), tree, tmp_path / "run", **options)
    model = o2v.OWL2VecModel.load(tmp_path / "run")
    assert 20 < len(branch) < 300 and model.table["iri"] == branch
    assert model.vectors.any(axis=1).all()
    assert (model.settings.only_branches, model.settings.seeds) == (("TT:00002",), None)


def test_a_pair_that_a_union_keeps_as_an_edge_does_not_count(tmp_path):
    (tmp_path / "test.csv").write_text(":A,:U\n:C,:U")
    source = ontology(""":A rdfs:subClassOf :U . :C rdfs:subClassOf :U . :D rdfs:subClassOf :C .
        :U owl:equivalentClass [ owl:unionOf ( :A :B ) ] .""")
    o2v.evaluate(LazySession(), source, tmp_path / "run", test_pairs=tmp_path / "test.csv", **PLAIN)
    assert [row["rank"] is None for row in rows(tmp_path / "run/ranks")] == [True, False]


def test_the_references_three_files_with_an_unknown_term(tree, tmp_path, caplog):
    parents = {n: parent for n, (_, parent) in terms(400).items()}
    line = "{},{}".format
    files = {
        "train": [
            line(iri(n), iri(p)) + f",{y}"
            for n in range(2, 300)
            for p, y in ((parents[n], 1), (399, 0))
        ],
        "valid": [line(iri(300), iri(parents[300]))],
        "test": [line(iri(9999), iri(1)), line(iri(301), iri(parents[301]))],
    }
    for part, lines in files.items():
        (tmp_path / f"{part}.csv").write_text("\n".join(lines))
    paths = {f"{part}_pairs": tmp_path / f"{part}.csv" for part in files}
    metrics = o2v.evaluate(
        LazySession(), tree, tmp_path / "run", **QUICK, scorer="logistic", **paths
    )
    assert metrics["pairs"] == {
        "train": 298,
        "valid": 1,
        "test": 1,
        "ranked": 1,
        "counted": 1,
        "unknown": 1,
    }
    assert iri(9999) in caplog.text and "1 with unknown terms" in str(metrics)
    assert [row["rank"] is None for row in rows(tmp_path / "run/ranks")] == [False, True]


def test_the_reasoner_sees_the_training_ontology_only(tmp_path):
    (tmp_path / "t.ttl").write_text(
        PREFIXES
        + """:r a owl:ObjectProperty . :X a owl:Class . :Y a owl:Class . :Z a owl:Class .
        :X rdfs:subClassOf :Y . :Z rdfs:subClassOf :Y .
        :RX a owl:Class ; rdfs:subClassOf [ a owl:Restriction ; owl:onProperty :r ; owl:someValuesFrom :X ] .
        :RZ a owl:Class ; rdfs:subClassOf [ a owl:Restriction ; owl:onProperty :r ; owl:someValuesFrom :Z ] .
        :RY a owl:Class ; owl:equivalentClass [ a owl:Restriction ; owl:onProperty :r ; owl:someValuesFrom :Y ] ."""
    )
    (tmp_path / "test.csv").write_text(":X,:Y")
    o2v.evaluate(
        LazySession(),
        tmp_path / "t.ttl",
        tmp_path / "run",
        reasoner="hermit",
        test_pairs=tmp_path / "test.csv",
        **PLAIN,
    )
    edges = {" ".join(map(short, row.values())) for row in rows(tmp_path / "run/edges")}
    assert "RZ subClassOf RY" in edges and not {"RX subClassOf RY", "X subClassOf Y"} & edges


def test_a_pair_that_the_reasoner_puts_back_does_not_count(tmp_path):
    source = ontology(""":r a owl:ObjectProperty ; rdfs:domain :Y . :X a owl:Class . :Y a owl:Class .
        :Z a owl:Class . :W a owl:Class . :Z rdfs:subClassOf :Y . :W rdfs:subClassOf :Y .
        :X rdfs:subClassOf :Y, [ a owl:Restriction ; owl:onProperty :r ; owl:someValuesFrom :Z ] .""")
    (tmp_path / "test.csv").write_text(":W,:Y\n:X,:Y")
    options = PLAIN | {"reasoner": "hermit", "test_pairs": tmp_path / "test.csv"}
    o2v.evaluate(LazySession(), source, tmp_path / "run", **options)
    assert [row["rank"] is None for row in rows(tmp_path / "run/ranks")] == [False, True]


@pytest.mark.parametrize(
    "options",
    [{"scorer": "forest", "trees": 5}, pytest.param({"scorer": "ranker"}, marks=pytest.mark.slow)],
    ids=str,
)
def test_neither_spark_nor_partitions_change_a_result(spark, tree, tmp_path, options, monkeypatch):
    def results(session, partitions):
        run = tmp_path / str(partitions)
        metrics = o2v.evaluate(session, tree, run, **QUICK, **options, partitions=partitions)
        assert len(list((run / "ranks").glob("part-*"))) == partitions
        split = sorted(tuple(row.values()) for row in rows(run / "split"))
        return metrics | {"seconds": None}, split, rows(run / "ranks")

    expected = results(LazySession(), 1)
    collected, read = set(), Flow._reader
    monkeypatch.setattr(
        Flow, "_reader", lambda flow, it: collected.update(it.schema.names) or read(flow, it)
    )
    assert results(spark, 2) == expected
    assert not collected & {"word_vector", "via", "head", "rank", "columns", "votes"}


def test_a_task_with_no_pairs_points_to_the_other(tree, tmp_path):
    with pytest.raises(o2v.InputError, match="399 for --task subsumption"):
        o2v.evaluate(LazySession(), tree, tmp_path, task="membership")


def test_the_ablation_shares_stages(example, tmp_path, capsys):
    flags = "--preset paper-helis --scorer cosine --task subsumption --vector-size 8 --epochs 1"
    main(["ablate", "-i", str(example), "-o", str(tmp_path), *flags.split()])
    results = json.loads((tmp_path / "ablation.json").read_text())
    assert {
        "structure-iri",
        "walker-wl",
        "depth-4",
        "graph-mapping",
        "no-axiom-sentences",
    } < results.keys()
    assert "combined-all" in capsys.readouterr().out
    stages = json.loads((tmp_path / "lexical-word/manifest.json").read_text())["stages"]
    assert [name for name, stage in stages.items() if stage.get("reused")] == [
        "project",
        "corpus",
        "train",
    ]
