import json

import numpy as np
import pyarrow.parquet as pq
import pytest

import owl2vec_spark as o2v
from owl2vec_spark.cli import main
from owl2vec_spark.config import Settings
from owl2vec_spark.evaluation.experiment import split_ontology
from tests.samples import NS, PREFIXES, QUICK, iri, obo, ontology, short, terms

PLAIN = QUICK | {"scorer": "cosine"}


def rows(folder):
    return pq.read_table(folder).to_pylist()


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    return obo(tmp_path_factory.mktemp("tree") / "t.obo", terms(400))


@pytest.mark.parametrize(
    ("options", "least"),
    [
        ({"scorer": "ranker"}, 0.8),
        ({"scorer": "ranker", "features": "vector"}, 0.2),
        ({"scorer": "forest", "trees": 30}, 0.04),
        ({"scorer": "forest", "trees": 30, "pairing": "subtract"}, 0.04),
        ({"scorer": "mlp"}, 0.04),
        ({"scorer": "logistic"}, 0.02),
    ],
    ids=str,
)
def test_a_scorer_beats_chance_and_its_files_agree(spark, tree, options, least):
    run = tree.parent / "run"
    metrics = o2v.evaluate(spark, tree, run, **QUICK | {"epochs": 30} | options)
    assert metrics["mrr"] > least > 2 / 400
    assert metrics == json.loads((run / "metrics.json").read_text())
    assert [metrics["pairs"][part] for part in ("train", "valid", "test")] == [279, 40, 80]
    assert np.mean([1 / row["rank"] for row in rows(run / "ranks")]) == pytest.approx(
        metrics["mrr"]
    )
    assert all(name in str(metrics) for name in (options["scorer"], "cosine", "lexical"))


def turtle(pairs):
    lines = [f':C{n} a owl:Class ; rdfs:label "{label}" .' for n, (label, _) in terms(60).items()]
    for child, parent in pairs:
        lines.append(f"""{child} rdfs:subClassOf {parent} . [] a owl:Axiom ; rdfs:comment "so said" ;
            owl:annotatedSource {child} ; owl:annotatedProperty rdfs:subClassOf ; owl:annotatedTarget {parent} .""")
    return PREFIXES + "\n".join(lines)


@pytest.mark.parametrize("strategy", ["projection", "mapping"])
def test_the_corpus_is_that_of_the_training_ontology_read_from_a_file(spark, tmp_path, strategy):
    options = PLAIN | {"graph": strategy, "walker": "wl", "reverse_edges": True, "literals": True}
    (tmp_path / "full.ttl").write_text(
        turtle((f":C{n}", f":C{p}") for n, (_, p) in terms(60).items() if p)
    )
    # The full ontology's stages are in the folder, ready to be reused by mistake.
    full = o2v.embed(spark, tmp_path / "full.ttl", tmp_path / "run", **options)
    o2v.evaluate(spark, tmp_path / "full.ttl", tmp_path / "run", **options)
    train = [
        (f"<{r['head']}>", f"<{r['tail']}>")
        for r in rows(tmp_path / "run/split")
        if r["part"] == "train"
    ]
    (tmp_path / "train.ttl").write_text(turtle(train))
    expected = o2v.embed(spark, tmp_path / "train.ttl", tmp_path / "expected", **options)
    for name in ("corpus", "vocabulary", "embeddings"):
        assert rows(tmp_path / "run" / name) == rows(tmp_path / "expected" / name)
    assert len(rows(tmp_path / "run/triples")) == len(rows(tmp_path / "expected/triples"))
    assert expected.table != full.table


DIAMOND = """:A rdfs:subClassOf :B, :C . :B rdfs:subClassOf :D . :E rdfs:subClassOf :D .
:F rdfs:subClassOf :E ; owl:equivalentClass [ owl:intersectionOf ( :E :G ) ] .
:a a :A, :E . :b a :B . :c a :G ."""


def truth_of(tmp_path, pairs, **options):
    (tmp_path / "test.csv").write_text(pairs)
    return split_ontology(
        ontology(DIAMOND), Settings.of(test_pairs=tmp_path / "test.csv", **options)
    )[0]


@pytest.mark.parametrize(
    ("task", "pair", "for_paper", "for_us", "visible"),
    [
        ("subsumption", ":A,:B", "AD", "ABCD", False),
        ("subsumption", ":F,:E", "DFG", "DEFG", True),
        ("membership", ":a,:A", "BCD", "ABCDE", False),
    ],
)
def test_what_is_removed_before_ranking(tmp_path, task, pair, for_paper, for_us, visible):
    truth = truth_of(tmp_path, pair, task=task)
    questions, still_given = truth.questions(truth.split.test)
    removed = [
        "".join("ABCDEFG"[c] for c in sorted(m.indices))
        for m in (questions.removed_for_paper, questions.removed)
    ]
    assert (*removed, *still_given) == (for_paper, for_us, visible)


@pytest.mark.parametrize(
    ("task", "pair", "head", "allowed"),
    [("subsumption", ":A,:B", "A", "EFG"), ("membership", ":a,:A", "a", "G")],
)
def test_a_negative_is_never_true_in_the_full_ontology(tmp_path, task, pair, head, allowed):
    truth = truth_of(tmp_path, pair, task=task)
    names = [short(name) for name in truth.graph.nodes["name"].to_pylist()]
    drawn = {names[t] for seed in range(30) for h, t in truth.negatives(seed) if names[h] == head}
    assert drawn == set(allowed)


@pytest.mark.parametrize(
    "content",
    [
        f"{NS}A,{NS}B\n{NS}E,{NS}D\n",
        "\ufeffHeld out in May\r\n\r\nSub class;Super class\r\n:A; :B\r\n;\r\n:E;:D\r\n",
        'child\tparent\tlabel\n":A"\t:B\t1\n:A\t:G\t0\n:E\t:D\t1\n:E\t:D\t1',
        "head tail\n:A  :B\n:E :D\n",
        "Parent ID,Child ID\n:B,:A\n:D,:E\n",
        "Parents to test, by hand\n:A,:B\n:E,:D\n",
        "```csv\n:A,:B\n:E,:D\n```\n",
    ],
)
def test_pairs_as_people_save_them(tmp_path, content):
    truth = truth_of(tmp_path, content)
    assert [list(map(short, names.to_pylist())) for names in truth.named(truth.split.test)] == [
        ["A", "E"],
        ["B", "D"],
    ]
    assert (len(truth.split.train), truth.split.unusable) == (3, {})


def test_the_references_three_files_with_an_unknown_term(spark, tree, tmp_path, caplog):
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
    metrics = o2v.evaluate(spark, tree, tmp_path / "run", **QUICK, scorer="logistic", **paths)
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


def test_the_reasoner_sees_the_training_ontology_only(spark, tmp_path):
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
        spark,
        tmp_path / "t.ttl",
        tmp_path / "run",
        reasoner="hermit",
        test_pairs=tmp_path / "test.csv",
        **PLAIN,
    )
    edges = {" ".join(map(short, row.values())) for row in rows(tmp_path / "run/edges")}
    assert "RZ subClassOf RY" in edges and not {"RX subClassOf RY", "X subClassOf Y"} & edges


def test_a_task_with_no_pairs_points_to_the_other(spark, tree, tmp_path):
    with pytest.raises(o2v.InputError, match="399 for --task subsumption"):
        o2v.evaluate(spark, tree, tmp_path, task="membership")


def test_the_ablation_shares_stages(spark, example, tmp_path, capsys):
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
