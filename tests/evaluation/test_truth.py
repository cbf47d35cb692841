"""The split and the filters, by plain calls."""

import numpy as np
import pytest

from owl2vec_spark.config import Settings
from owl2vec_spark.evaluation import truth as module
from owl2vec_spark.evaluation.ranking import Training, rank_all
from owl2vec_spark.graph.build import build_graph
from owl2vec_spark.prediction.scorers.forest import Forest
from owl2vec_spark.prediction.tasks import TASKS
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Mapped
from tests.samples import NS, graph, ontology, short

DIAMOND = """:A rdfs:subClassOf :B, :C . :B rdfs:subClassOf :D . :E rdfs:subClassOf :D .
:F rdfs:subClassOf :E ; owl:equivalentClass [ owl:intersectionOf ( :E :G ) ] .
:a a :A, :E . :b a :B . :c a :G ."""
LINKS = sorted((f"{NS}C{n}", f"{NS}C{n // 3}") for n in range(1, 101))
TREE = " ".join(f"<{child}> rdfs:subClassOf <{parent}> ." for child, parent in LINKS)


def split(text, partitions=1, **options):
    flow, source, settings = Flow(partitions=partitions), ontology(text), Settings.of(**options)
    full = build_graph(flow, source.dataset(flow), settings, source.prefixes)
    return module.split_ontology(flow, source, full, settings)


def truth_of(tmp_path, pairs, **options):
    (tmp_path / "test.csv").write_text(pairs)
    return split(DIAMOND, test_pairs=tmp_path / "test.csv", **options).truth.value


def named(truth, pairs):
    return list(zip(*(names.to_pylist() for names in truth.named(pairs)), strict=True))


@pytest.mark.parametrize("partitions", [1, 2, 50])
def test_the_split_is_a_seeded_shuffle_of_the_sorted_pairs(partitions):
    experiment = split(TREE, partitions, seed=7)
    truth, shuffled = (
        experiment.truth.value,
        [LINKS[at] for at in np.random.default_rng(7).permutation(100)],
    )
    parts = [named(truth, getattr(truth.split, name)) for name in ("train", "valid", "test")]
    assert parts == [shuffled[:70], shuffled[70:80], shuffled[80:]]
    left = experiment.training.table.to_pylist()
    links = [(row["subject"], row["object"]) for row in left if "subClassOf" in row["predicate"]]
    assert sorted(links) == sorted(shuffled[:70])


def test_negatives_come_in_blocks_and_each_positive_has_one(monkeypatch):
    monkeypatch.setattr(module, "_PAIRS_IN_A_BLOCK", 30)
    experiment = split(TREE)
    negatives = Flow().collect(module.draw_negatives(Flow(), experiment, 1))
    assert negatives["head"].to_pylist() == experiment.truth.value.split.train[:, 0].tolist()


@pytest.mark.parametrize(
    ("task", "pair", "for_paper", "for_us"),
    [
        ("subsumption", ":A,:B", "AD", "ABCD"),
        ("subsumption", ":F,:E", "DFG", "DEFG"),
        ("membership", ":a,:A", "BCD", "ABCDE"),
    ],
)
def test_what_is_removed_before_ranking(tmp_path, task, pair, for_paper, for_us):
    truth = truth_of(tmp_path, pair, task=task)
    removed = (
        "".join("ABCDEFG"[c] for c in sorted(it.values)) for it in truth.removed(truth.ranked[:, 0])
    )
    assert tuple(removed) == (for_paper, for_us)


def test_a_pair_that_a_definition_or_a_chain_still_gives():
    training = graph(DIAMOND.replace(":F rdfs:subClassOf :E ;", ":F"))
    node = {short(name): at for at, name in enumerate(training.nodes["name"].to_pylist())}
    pairs = np.array([(node[head], node[tail]) for head, tail in ("FE", "AD", "AE", "DB")])
    given = Training.of(training, np.arange(len(training.nodes)), TASKS["subsumption"]).gives(pairs)
    assert given.tolist() == [True, True, False, False]


def test_a_constant_scorer_scores_at_chance():
    star = " ".join(f":C{n} rdfs:subClassOf :Top ." for n in range(99))
    truth, unlinked = (
        split(star).truth,
        graph(star.replace("rdfs:subClassOf :Top", "a owl:Class") + " :Top a owl:Class ."),
    )
    nodes = np.zeros(len(truth.value.graph.nodes), int)
    training = Mapped(Training.of(unlinked, nodes, TASKS["subsumption"]))
    constant = Mapped(Forest([], np.ones((1, 1), np.float32), np.zeros(100, int), False))
    ranks = Flow().collect(rank_all(Flow(), truth, training, {"constant": constant}, 3)["together"])
    assert sorted(ranks["pair"].to_pylist()) == list(range(20))
    assert set(ranks["rank"].to_pylist()) == set(ranks["paper_rank"].to_pylist()) == {50}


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
