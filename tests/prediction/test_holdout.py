"""A held-out link is gone in every form."""

import pytest

from owl2vec_spark.config import Settings
from owl2vec_spark.data.namespaces import OWL2VEC
from owl2vec_spark.graph.build import whole_graph
from owl2vec_spark.prediction.holdout import Pairs, hold_out
from owl2vec_spark.prediction.tasks import TASKS, positives
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Dataset, Mapped
from tests.samples import ontology, short

TASK = TASKS["subsumption"]
CHAIN = [(f":C{n}", f":C{n + 1}") for n in range(5)]


def each(template, pairs=CHAIN):
    return " ".join(template.format(child, parent) for child, parent in pairs)


def held_out(text, partitions=1):
    """The triples that remain without C0 ⊑ C1."""
    flow, source = Flow(partitions=partitions), ontology(each("{} rdfs:subClassOf {} .") + text)
    full = whole_graph(source.table, Settings())
    hidden = Pairs.of(full, positives(full, TASK)[:1])
    links = Mapped(Pairs.asserted(full, TASK)), hidden, TASK
    return flow.collect(hold_out(flow, source.dataset(flow), Dataset.of(full.nodes), *links))


@pytest.mark.parametrize("partitions", [1, 7])
@pytest.mark.parametrize(
    "text",
    [
        f":C1 <{OWL2VEC}superClassOf> :C0 .",
        each("{1} :has_subclass {0} ."),
        each("{0} skos:broader {1} . {1} skos:narrower {0} ."),
        "[] rdf:subject :C0 ; rdf:predicate rdfs:subClassOf ; rdf:object :C1 .",
        each("""{1} :below {0} . [] a owl:Axiom ; owl:annotatedSource {1} ;
            owl:annotatedProperty :below ; owl:annotatedTarget {0} ."""),
    ],
    ids=["reverse edge", "inverse", "parallel", "RDF reification", "an inverse's annotation"],
)
def test_no_triple_restates_the_link(text, partitions):
    rows = held_out(text, partitions).select(["subject", "predicate", "object"]).to_pylist()
    said = [" ".join(map(short, row.values())) for row in rows]
    assert [line for line in said if "C0" in line.split()] == ["C0 type Class"]
    assert "C1 subClassOf C2" in said


@pytest.mark.parametrize(
    "text",
    [
        ":C0 :part_of :C1 .",
        each("{0} :part_of {1} . {0} :part_of :Other ."),
        each("{0} owl:equivalentClass {1} ."),
    ],
)
def test_another_relation_between_the_two_stays(text):
    pairs = [(short(r["subject"]), short(r["object"])) for r in held_out(text).to_pylist()]
    assert pairs.count(("C0", "C1")) == 1


def test_a_punned_class_keeps_its_kind():
    nodes = whole_graph(held_out(":C0 a owl:NamedIndividual ."), Settings()).nodes.to_pylist()
    assert [node["kind"] for node in nodes if short(node["name"]) == "C0"] == ["class"]
