from dataclasses import replace

import pytest

from owl2vec_spark.data.namespaces import contract, merge_prefixes
from owl2vec_spark.data.terms import TermIndex
from owl2vec_spark.errors import InputError
from tests import samples

GARDEN = """
:egg a owl:Class ; rdfs:label "eggplant" ; oio:hasExactSynonym "Aubergine", "purple one" ;
    oio:hasBroadSynonym "nightshade" ; rdfs:subClassOf [ owl:onProperty :in ; owl:someValuesFrom :bed ] .
:plum a owl:Class ; rdfs:label "plum" ; skos:altLabel "purple one", "eggplant", "gage" .
:old a owl:Class ; rdfs:label "gage" ; owl:deprecated true .
:was a owl:Class ; rdfs:label "plum" ; owl:deprecated true ; obo:IAO_0100001 :egg .
:bed a owl:Class . :in a owl:ObjectProperty ; rdfs:label "grows in" .
:up a owl:Class ; rdfs:label "positive regulation of growth" .
:sweet a owl:Class ; rdfs:label "hyperglycemia" . :big a owl:Class ; rdfs:label "non-small cell" .
:on a owl:Class ; rdfs:label "saturated fat" .
<http://www.ebi.ac.uk/efo/EFO_0900001> a owl:Class . <http://mouse.owl#MA_0000001> a owl:Class .
<http://cmt#Paper> a owl:Class . <http://ekaw#Paper> a owl:Class .
<http://seedontology.org/topic_0292> a owl:Class .
"""


@pytest.fixture(scope="module")
def graph():
    return samples.graph(GARDEN)


@pytest.mark.parametrize(
    ("term", "ending"),
    [
        ("aubergine", "#egg"),
        ("eggplant", "#egg"),
        ("plum", "#plum"),
        ("gage", "#plum"),
        ("EFO:0900001", "EFO_0900001"),
        ("ma:0000001", "MA_0000001"),
        ("cmt:Paper", "cmt#Paper"),
        ("ekaw:Paper", "ekaw#Paper"),
        ("SEED:topic_0292", "topic_0292"),
        ("SEED_topic:0292", "topic_0292"),
    ],
)
def test_a_name_resolves(graph, term, ending):
    assert graph.nodes["name"][TermIndex(graph).resolve(term)].as_py().endswith(ending)


@pytest.mark.parametrize(
    ("term", "message"),
    [
        ("purple one", r"could be :egg \(eggplant\), :plum \(plum\)"),
        ("Paper", "could be http://cmt#Paper .*, http://ekaw#Paper"),
        ("other:Paper", "Unknown"),
        ("nightshade", "synonym, not marked as exact, of :egg"),
        ("grows in", r":in \(grows in\) is a property"),
        (":in", "is a property"),
        ("aubergin", "Near 'aubergin': :egg"),
        ("postive regulation of growth", "Near .*: :up"),
        ("nonsmall cell", "Near .*: :big"),
    ],
)
def test_a_name_that_does_not_resolve_is_explained(graph, term, message):
    with pytest.raises(InputError, match=message):
        TermIndex(graph).resolve(term)


@pytest.mark.parametrize(
    "term", ["negative regulation of growth", "hypoglycemia", "small cell", "unsaturated fat"]
)
def test_the_opposite_term_is_no_near_match(graph, term):
    assert str(TermIndex(graph).unknown([term])) == f"Unknown term {term!r}."


def test_a_run_that_does_not_mark_exact_synonyms_has_them_in_its_triples(graph):
    older = replace(graph, annotations=graph.annotations.drop(["exact"]))
    index = TermIndex(older, lambda: samples.ontology(GARDEN).table)
    assert index.describe(index.resolve("aubergine")) == ":egg (eggplant)"
    assert index.find("nightshade") is None


@pytest.mark.parametrize(
    ("iri", "curie"),
    [
        ("http://x/EFO_0900001", "EFO:0900001"),
        ("http://human.owl#NCI_C12219", "NCI:C12219"),
        ("http://www.orpha.net/ORDO/Orphanet_58", "Orphanet:58"),
        ("http://x/Vintage_2001", "x:Vintage_2001"),
        ("http://x/Own_0000001", "mine:0000001"),
    ],
)
def test_the_printed_curie(iri, curie):
    assert contract(iri, {"x": "http://x/", "mine": "http://x/Own_"}) == curie


def test_documents_that_share_a_prefix_each_get_a_name():
    spaces = ["http://cmt#", "http://a.org/pizza.owl#", "http://b.org/pizza/v2/"]
    merged = merge_prefixes({"": space} for space in spaces)
    assert [contract(s + "X", merged) for s in spaces] == ["cmt:X", "pizza:X", "pizza2:X"]
    assert merge_prefixes([{"": spaces[0]}] * 2) == {"": spaces[0]}
