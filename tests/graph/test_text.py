"""Text in its less usual places, and things that are no entities."""

import pytest

from tests.samples import graph, short

PREFIXES = """@prefix xl: <http://www.w3.org/2008/05/skos-xl#> . @prefix foaf: <http://xmlns.com/foaf/0.1/> .
@prefix dct: <http://purl.org/dc/terms/> . """


def entities(text, **options):
    """Each entity that gets a vector: its label, then its other text. `=` marks an exact synonym."""
    made = graph(PREFIXES + text, **options)
    nodes = made.nodes.to_pylist()
    found = {short(row["name"]): [row["label"]] for row in nodes if row["seed"]}
    for row in made.annotations.to_pylist():
        if nodes[row["node"]]["seed"]:
            role = "=" if row["exact"] else row["role"]
            found[short(nodes[row["node"]]["name"])].append(f"{role} {row['text']}")
    return found


BELOW = ":p rdfs:subPropertyOf"
TEXTS = {
    "SKOS-XL": ('; xl:prefLabel :l ; xl:altLabel [ xl:literalForm "leek"@en ] . :l a :Term ; xl:literalForm "porret"@en . :Term owl:deprecated true', ["porret", "= leek"]),
    "SKOS-XL in two languages": ('; xl:prefLabel [ xl:literalForm "Lauch"@de ], [ xl:literalForm "leek"@en ]', ["leek"]),
    "typed nodes": ('; oio:hasRelatedSynonym :g ; oio:hasDefinition :h . :g a oio:Synonym, owl:NamedIndividual ; rdfs:label "leek" . :h a oio:Definition ; rdfs:label "an onion" . oio:Synonym a owl:Class', ["A", "definition an onion", "synonym leek"]),
    "untyped nodes": ('; oio:hasExactSynonym :g ; skos:note [ rdf:value "mild" ] . :g rdfs:label "leek"', ["A", "= leek", "text mild"]),
    "a cross-reference node": ('; oio:hasDbXref :g . :g a oio:DbXref ; rdfs:label "some book"', ["A"]),
    "own datatypes": ('; dct:description "an onion"^^:Markup ; rdfs:comment "mild"^^xsd:token, "true"^^xsd:boolean, "P1Y"^^xsd:duration', ["A", "definition an onion", "text mild"]),
    "below a label": (f'; :q "leek" . :q rdfs:subPropertyOf :p . {BELOW} rdfs:label', ["leek"]),
    "a standard label comes first": (f'; :p "allium" ; rdfs:label "leek" . {BELOW} rdfs:label', ["leek", "= allium"]),
    "a data property below a label": (f'; :p "leek" . {BELOW} skos:prefLabel ; a owl:DatatypeProperty', ["leek"]),
    "below a synonym": (f'; :p "leek" . {BELOW} oio:hasBroadSynonym', ["A", "synonym leek"]),
    "below an exact synonym": (f'; :p "leek" . {BELOW} skos:altLabel', ["A", "= leek"]),
    "known properties keep their role": ('; skos:altLabel "leek" ; oio:hasNarrowSynonym "baby leek" . skos:altLabel rdfs:subPropertyOf rdfs:label . oio:hasNarrowSynonym rdfs:subPropertyOf obo:IAO_0000118', ["A", "synonym baby leek", "= leek"]),
    "both exact and related": ('; oio:hasExactSynonym "leek" ; oio:hasRelatedSynonym "leek"', ["A", "= leek"]),
}  # fmt: skip


@pytest.mark.parametrize("case", TEXTS)
def test_text_reaches_its_entity_and_gets_no_vector(case):
    text, expected = TEXTS[case]
    assert entities(f":A a owl:Class {text} .") == {"A": expected}


def test_an_entity_is_no_text_node():
    text = ':A a owl:Class ; oio:hasExactSynonym :b, :C . :b a owl:NamedIndividual ; rdfs:label "bee" . :C rdfs:subClassOf :A ; rdfs:label "sea" .'
    assert entities(text) == {"A": ["A"], "b": ["bee"], "C": ["sea"]}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (":a foaf:page :web ; foaf:depiction :picture", ""),
        (":a foaf:homepage :web . foaf:homepage a owl:ObjectProperty", ""),
        (":a :shown <http://example.org/a.PNG> ; :write <mailto:a@example.org>", ""),
        (":a foaf:page :web . :web a :A", "web"),
        (":a foaf:knows :b", "b"),
    ],
)
def test_a_page_or_picture_is_no_entity_unless_the_ontology_says_so(text, expected):
    assert set(entities(f":a a :A . {text} .")) == {"a", "A", *expected.split()}


@pytest.mark.parametrize("parent", ["oio:ObsoleteClass", "owl:DeprecatedClass"])
def test_a_class_below_the_obsolete_class_is_deprecated(parent):
    text = f":A a owl:Class . :Old rdfs:subClassOf {parent} ."
    assert set(entities(text)) == {"A"}
    assert "Old" in entities(text, keep_deprecated=True)
