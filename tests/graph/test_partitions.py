"""The graph is the same however its triples are cut, and no partition gets much of it."""

import pickle
from itertools import pairwise

import numpy as np
import pytest

from owl2vec_spark.config import Settings
from owl2vec_spark.data.graph import GRAPH_TABLES
from owl2vec_spark.errors import InputError
from owl2vec_spark.graph import gathering
from owl2vec_spark.graph.build import build_graph, whole_graph
from owl2vec_spark.ontology import read_ontology
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Dataset
from owl2vec_spark.spark.graphs import GraphParts
from owl2vec_spark.spark.session import LazySession
from tests.graph.generated import random_options, random_triples
from tests.samples import ontology, short


def cut(table, pieces):
    bounds = np.linspace(0, len(table), pieces + 1).astype(int)
    return Dataset.of(*(table.slice(start, end - start) for start, end in pairwise(bounds)))


def shuffled(table):
    return table.take(np.random.default_rng(0).permutation(len(table)))


def assert_same(flow, triples, settings, expected, projected=False):
    parts = build_graph(flow, triples, settings, expected.prefixes, projected)
    found = parts.collect(flow)
    for name in GRAPH_TABLES:
        assert getattr(found, name).equals(getattr(expected, name)), name
    assert (found.counts, parts.digest) == (expected.counts, expected.digest)
    assert flow.collect(parts.named_edges).equals(expected.named_edges())
    return parts


class Watched(Flow):
    """Notes the steps, and the most bytes that one partition and the driver got."""

    def __init__(self, partitions):
        super().__init__(partitions=partitions)
        self.steps, self.most_in_task, self.most_on_driver = [], 0, 0

    def step(self, function, inputs=None, /, **options):
        self.steps.append(function.__name__)
        for dataset in inputs.values():
            self.most_in_task = max(
                self.most_in_task, *(rows.nbytes for rows in self.partitions_of(dataset))
            )
        outputs = super().step(function, inputs, **options)
        small = [value for value in outputs.values() if not isinstance(value, Dataset)]
        self.most_on_driver = max(self.most_on_driver, len(pickle.dumps((small, options))))
        return outputs


@pytest.mark.parametrize(
    "seed", [*range(2, 12), *(pytest.param(n, marks=pytest.mark.slow) for n in range(12, 100))]
)
def test_a_random_ontology_in_any_partitions(seed, monkeypatch):
    monkeypatch.setattr(gathering, "FEW_PAIRS", 10**6 if seed % 2 else 0)
    triples, settings = random_triples(seed), Settings.of(**random_options(seed))
    projected = seed % 12 == 11
    expected = whole_graph(triples, settings, {}, projected)
    for partitions, pieces in [(2, 3), (50, 50) if seed % 20 == 12 else (5, 2), (1, 2)][
        : 3 - seed % 2
    ]:
        assert_same(
            Flow(partitions=partitions),
            cut(shuffled(triples), pieces),
            settings,
            expected,
            projected,
        )


def test_each_partition_holds_the_rows_of_its_nodes():
    flow, triples = Flow(partitions=4), random_triples(1)
    parts = build_graph(flow, cut(triples, 4), Settings())
    for at, (first, end) in enumerate(pairwise(parts.starts)):
        own = {name: list(flow.partitions_of(rows))[at] for name, rows in parts.tables().items()}
        owners = [tokens[0] for tokens in own["axioms"]["tokens"].to_pylist()]
        for name, column in {
            "edges": "subject",
            "links": "subject",
            "annotations": "node",
            "aliases": "node",
        }.items():
            owners += own[name][column].to_pylist()
        assert len(own["nodes"]) == end - first > 0
        assert first <= min(owners) <= max(owners) < end
    assert GraphParts.of(parts.collect(flow), 3).digest == parts.digest


def test_the_digest_depends_on_every_table():
    base = ':A rdfs:subClassOf :B ; rdfs:label "a" . :C a owl:Class .'
    edits = [
        "",
        ':B rdfs:label "b" .',
        ':A rdfs:comment "c" .',
        ':A oio:hasAlternativeId "X:1" .',
        ":A rdfs:subClassOf :C .",
        ":A rdfs:subClassOf owl:Thing .",
    ]
    assert len(
        {whole_graph(ontology(base + edit).table, Settings()).digest for edit in edits}
    ) == len(edits)


def hubs(size):
    """One class has `size` children, each with a restriction, and as many different instances."""
    lines = [
        f':c{n} rdfs:subClassOf :hub, [ owl:onProperty :r ; owl:someValuesFrom :hub ] ; rdfs:label "c {n}" . :i{n} a :hub ; :undeclared :hub .'
        for n in range(size)
    ]
    members = " ".join(f":i{n}" for n in range(size))
    return ontology(f"{' '.join(lines)} [] a owl:AllDifferent ; owl:members ( {members} ) .").table


@pytest.mark.parametrize("order", [lambda table: table, shuffled])
def test_neither_the_driver_nor_a_partition_gets_much(order, monkeypatch):
    monkeypatch.setattr(gathering, "FEW_PAIRS", 400)
    small, large, triples = Watched(8), Watched(8), order(hubs(3000))
    build_graph(small, cut(order(hubs(600)), 8), Settings())
    assert_same(large, cut(triples, 8), Settings(), whole_graph(triples, Settings()))
    assert large.most_on_driver < 1.3 * small.most_on_driver
    assert large.most_in_task < triples.nbytes / 2
    assert large.steps.count("_contract") < 12


def test_needless_steps_are_skipped():
    flow = Watched(2)
    build_graph(flow, cut(ontology(":A rdfs:subClassOf :B . :a a :A .").table, 2), Settings())
    assert flow.steps == [
        "_survey",
        "gather",
        "project",
        "classify",
        "assemble",
        "number_nodes",
        "number_rows",
    ]


TERMS = " ".join(f'obo:T_{n} rdfs:subClassOf obo:T_{n // 2} ; rdfs:label "term, number {n}" ; oio:hasOBONamespace "ns{n % 2}" .' for n in range(1, 40)) + """
obo:A_1 a owl:Class ; owl:deprecated true ; rdfs:label "oldest" ; obo:IAO_0100001 obo:Z_1 .
obo:Z_1 a owl:Class ; owl:deprecated true ; obo:IAO_0100001 obo:T_20 .
obo:A_2 a owl:Class ; rdfs:label "twice" . obo:Z_2 a owl:Class ; rdfs:label "twice" .
obo:T_7 oio:hasExactSynonym "seven" ."""  # fmt: skip


def seeds(tmp_path, listed=None, **options):
    if listed:
        (tmp_path / "seeds").write_text(listed)
        options["seeds"] = tmp_path / "seeds"
    flow = Flow(partitions=6)
    nodes = flow.collect(
        build_graph(flow, cut(ontology(TERMS).table, 6), Settings.of(**options)).nodes
    )
    return {short(row["name"]) for row in nodes.to_pylist() if row["seed"]}


def test_filters_and_seeds_reach_across_partitions(tmp_path):
    assert seeds(tmp_path, "term\noldest\nterm, number 3\nSeven\nT:39\n") == {
        "T_20",
        "T_3",
        "T_7",
        "T_39",
    }
    assert seeds(tmp_path, only_branches="T:4", only_namespaces="ns1") == {
        f"T_{n}" for n in (9, 17, 19, 33, 35, 37, 39)
    }
    assert seeds(tmp_path, only_prefixes=["a", "Z"]) == {"A_2", "Z_2"}
    assert len(seeds(tmp_path, only_prefixes="obo")) == 42


@pytest.mark.parametrize(
    ("listed", "options", "message"),
    [
        ("twice", {}, r"could be A:2 \(twice\), Z:2"),
        ("T:1\nsevem", {}, r"Unknown term 'sevem'\. Near 'sevem': T:7"),
        ("T:1\nT:38", {"only_namespaces": "ns1"}, r"T:38 .* left out"),
        (None, {"only_prefixes": "X"}, "has: a, t, z"),
    ],
)
def test_a_refusal_knows_every_partition(listed, options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        seeds(tmp_path, listed, **options)


@pytest.mark.slow
@pytest.mark.parametrize("partitions", [1, 3])
def test_on_spark(partitions, spark):
    triples, settings = (
        random_triples(3, axioms=150),
        Settings.of(only_prefixes="http://example.org/t#C"),
    )
    assert_same(
        Flow(spark, partitions=partitions),
        cut(triples, partitions),
        settings,
        whole_graph(triples, settings),
    )


@pytest.mark.slow
@pytest.mark.parametrize("strategy", ["projection", "mapping"])
def test_real_ontologies(strategy, ontologies):
    files = [
        path
        for folder in ("wild", "releases", "uses/anatomy")
        for path in (ontologies / folder).glob("*.*")
    ]
    settings = Settings.of(graph=strategy)
    for path in (path for path in files if path.stat().st_size < 500_000):
        read = read_ontology(LazySession(), path, imports="skip")
        expected = whole_graph(read.table, settings, read.prefixes)
        assert not any(n for name, n in expected.counts.items() if name.startswith("capped")), path
        assert_same(Flow(partitions=2), cut(shuffled(read.table), 2), settings, expected)
        assert_same(Flow(partitions=50), cut(read.table, 50), settings, expected)
