import pytest

from tests.samples import edges, graph


def on(relation, how, filler):
    return f"[ a owl:Restriction ; owl:onProperty {relation} ; owl:{how} {filler} ]"


def some(relation, filler):
    return on(relation, "someValuesFrom", filler)


def both(*parts):
    return f"[ a owl:Class ; owl:intersectionOf ( {' '.join(parts)} ) ]"


def either(*parts):
    return f"[ a owl:Class ; owl:unionOf ( {' '.join(parts)} ) ]"


def counted(how, number):
    return on(":r", f"{how} {number} ; owl:onClass", ":B")


SUB, SAME = ":A rdfs:subClassOf", ":A owl:equivalentClass"
PROPERTIES = "".join(f":{name} a owl:ObjectProperty . " for name in "rst")
CHAIN = ":t owl:propertyChainAxiom ( :r :s )"

RULES = {
    "subclass": (f"{SUB} :B", "A subClassOf B"),
    "equivalence": (f"{SAME} :B", "A subClassOf B, B subClassOf A"),
    "membership": (":a a :A", "a type A"),
    "sameAs": (":a owl:sameAs :b", "a sameAs b, b sameAs a"),
    "assertion": (":a :r :b", "a r b"),
    "some": (f"{SUB} {some(':r', ':B')}", "A r B"),
    "only": (f"{SAME} {on(':r', 'allValuesFrom', ':B')}", "A r B"),
    "min": (f"{SUB} {counted('minQualifiedCardinality', 10)}", "A r B"),
    "exactly": (f"{SUB} {counted('qualifiedCardinality', 1)}", "A r B"),
    "restriction on the left": (f"{some(':r', ':B')} rdfs:subClassOf :A", "A r B"),
    "fillers": (f"{SUB} {some(':r', either(':B', both(':C', ':D')))}", "A r B, A r C, A r D"),
    "nested": (f"{SUB} {some(':r', both(':B', some(':s', ':C')))}", "A r B, A s C"),
    "value": (f":b a :B . {SUB} {on(':r', 'hasValue', ':b')}", "A r b, A r B, b type B"),
    "conjuncts": (f"{SAME} {both(':B', some(':r', ':C'))}", "A subClassOf B, A r C"),
    "union": (f"{SAME} {either(':B', ':C')}", "B subClassOf A, C subClassOf A"),
    "union on the left": (
        f"{either(':B', ':C')} rdfs:subClassOf :A",
        "B subClassOf A, C subClassOf A",
    ),
    "disjoint union": (":A owl:disjointUnionOf ( :B :C )", "B subClassOf A, C subClassOf A"),
    "enumeration": (f"{SAME} [ a owl:Class ; owl:oneOf ( :a :b ) ]", "a type A, b type A"),
    "OWL 1 definition": (":A owl:intersectionOf ( :B :C )", "A subClassOf B, A subClassOf C"),
    "domain and range": (f":r rdfs:domain {either(':A', ':B')} ; rdfs:range :C", "A r C, B r C"),
    "domainIncludes": (
        ":r <https://schema.org/domainIncludes> :A, :B ; <http://schema.org/rangeIncludes> :C",
        "A r C, B r C",
    ),
    "sub-property": (f":s rdfs:subPropertyOf :r . {SUB} {some(':s', ':B')}", "A s B, A r B"),
    "equivalent property": (":s owl:equivalentProperty :r . :a :r :b", "a r b, a s b"),
    "inverse": (":s owl:inverseOf :r . :a :s :b", "a s b, b r a"),
    "inverse signature": (":s owl:inverseOf :r ; rdfs:domain :A ; rdfs:range :B", "A s B, B r A"),
    "no class inverse": (f":s owl:inverseOf :r . {SUB} {some(':r', ':B')}", "A r B"),
    "inverse expression": (
        f":s owl:inverseOf :r . {SUB} {some('[ owl:inverseOf :r ]', ':B')}",
        "A s B",
    ),
    "symmetric": (":r a owl:SymmetricProperty . :a :r :b", "a r b, b r a"),
    "chain": (
        f"{CHAIN} . {SUB} {some(':r', ':B')} . :B rdfs:subClassOf {some(':s', ':C')}",
        "A r B, B s C, A t C",
    ),
    "chain after sub-properties": (
        f"{CHAIN} . :q a owl:ObjectProperty ; rdfs:subPropertyOf :r . :a :q :b . :b :s :c",
        "a q b, a r b, b s c, a t c",
    ),
    "chain once": (
        ":r owl:propertyChainAxiom ( :r :s ) . :a :r :b . :b :s :c . :c :s :d",
        "a r b, b s c, c s d, a r c",
    ),
    "no chain through only": (
        f"{CHAIN} . {SUB} {on(':r', 'allValuesFrom', ':B')} . :B rdfs:subClassOf {some(':s', ':C')}",
        "A r B, B s C",
    ),
    "SKOS": (":a a skos:Concept ; skos:broader :b", "a broader b, b narrower a"),
    "punning": (f"{SUB} :B ; a :C ; :r :B", "A subClassOf B, A type C, A r B"),
}


@pytest.mark.parametrize("rule", RULES)
def test_rule_gives_its_edges(rule):
    text, expected = RULES[rule]
    assert edges(f"{PROPERTIES} {text} .") == set(expected.split(", "))


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (f"{SUB} [ a owl:Class ; owl:complementOf :B ]", "SubClassOf not"),
        (f"{SUB} {counted('minQualifiedCardinality', 0)}", "SubClassOf min"),
        (f"{SUB} {counted('qualifiedCardinality', 0)}", "SubClassOf exactly"),
        (f"{SUB} {counted('maxQualifiedCardinality', 2)}", "SubClassOf max"),
        (f"{SUB} {some(':r', 'owl:Thing')}", "SubClassOf some"),
        (f"{SUB} {either(':B', ':C')}", "SubClassOf or"),
        (f"{both(':B', ':C')} rdfs:subClassOf :A", "SubClassOf and"),
        (":r a owl:TransitiveProperty . :A a owl:Class", "Transitive"),
    ],
)
def test_axiom_with_no_edge_is_counted_and_still_a_sentence(text, kind):
    made = graph(f"{PROPERTIES} {text} .")
    assert made.edges.num_rows == 0
    assert made.counts["axioms_without_projected_edge"] == {kind: 1}
    assert made.axioms.num_rows == 1


MIXED = f"""{PROPERTIES} :n a owl:DatatypeProperty . :s owl:inverseOf :r .
{SUB} :B, {some(":r", ":C")} ; rdfs:comment "two words" ; rdfs:seeAlso <http://example.org/page> ;
   oio:hasDbXref "X:1" . :a a :A ; :n 3 .
:Old a owl:Class ; owl:deprecated true ; rdfs:subClassOf :B ."""
PLAIN = {"A subClassOf B", "A r C", "a type A"}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, PLAIN),
        ({"taxonomy_only": True}, PLAIN - {"A r C"}),
        ({"exclude_properties": [":r"]}, PLAIN - {"A r C"}),
        ({"reverse_edges": True}, PLAIN | {"B superClassOf A", "A typeOf a"}),
        ({"literals": True}, PLAIN | {"a n 3", "A comment two words"}),
        ({"class_inverses": True}, PLAIN | {"C s A"}),
        ({"keep_deprecated": True}, PLAIN | {"Old subClassOf B"}),
        ({"graph": "mapping", "taxonomy_only": True}, PLAIN - {"A r C"}),
    ],
)
def test_option(options, expected):
    assert edges(MIXED, **options) == expected
