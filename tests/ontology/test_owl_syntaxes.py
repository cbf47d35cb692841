"""OWL/XML, functional and Manchester syntax."""

import pytest
import rdflib
from rdflib.compare import isomorphic

from owl2vec_spark.data.namespaces import OWL, RDFS, TYPE, XSD
from owl2vec_spark.errors import InputError
from owl2vec_spark.ontology.reasoning import _write_ntriples

PREFIXES = (
    f"@prefix : <urn:x#>. @prefix owl: <{OWL}>. @prefix rdfs: <{RDFS}>. @prefix xsd: <{XSD}>."
)
ON_R = "a owl:Restriction; owl:onProperty :r"
DECLARED = "Ontology Class ObjectProperty DatatypeProperty NamedIndividual AnnotationProperty"


def functional(axioms):
    return f"Prefix(:=<urn:x#>)\nOntology(<urn:o>\n{axioms}\n)"


@pytest.mark.parametrize(
    ("axiom", "turtle"),
    [
        ("EquivalentClasses(:A :B :C)", ":A owl:equivalentClass :B. :B owl:equivalentClass :C."),
        ("DisjointClasses(:A :B)", ":A owl:disjointWith :B."),
        ("DisjointClasses(:A :B :C)", "[] a owl:AllDisjointClasses; owl:members (:A :B :C)."),
        ("DisjointUnion(:A :B :C)", ":A owl:disjointUnionOf (:B :C)."),
        ("HasKey(:A (:r) (:d))", ":A owl:hasKey (:r :d)."),
        (
            "SubObjectPropertyOf(ObjectPropertyChain(:s :r) :r)",
            ":r owl:propertyChainAxiom (:s :r).",
        ),
        ("IrreflexiveObjectProperty(:r)", ":r a owl:IrreflexiveProperty."),
        ("ObjectPropertyAssertion(ObjectInverseOf(:r) :a _:b)", "[] :r :a."),
        ('AnnotationAssertion(rdfs:label :A "<\\"é\\">"@en_GB)', ":A rdfs:label '<\"é\">'@en-gb."),
        ("ClassAssertion(ObjectHasSelf(:r) :a)", f":a a [{ON_R}; owl:hasSelf true]."),
        ('ClassAssertion(DataHasValue(:r "1"^^xsd:integer) :a)', f":a a [{ON_R}; owl:hasValue 1]."),
        (
            "ClassAssertion(ObjectMinCardinality(2 :r) :a)",
            f':a a [{ON_R}; owl:minCardinality "2"^^xsd:nonNegativeInteger].',
        ),
        (
            'DataPropertyRange(:d DatatypeRestriction(xsd:int xsd:minInclusive "1"^^xsd:integer))',
            ":d rdfs:range [a rdfs:Datatype; owl:onDatatype xsd:int;"
            " owl:withRestrictions ([xsd:minInclusive 1])].",
        ),
        (
            'NegativeDataPropertyAssertion(:d :a "1"^^xsd:integer)',
            "[] a owl:NegativePropertyAssertion; owl:sourceIndividual :a;"
            " owl:assertionProperty :d; owl:targetValue 1.",
        ),
    ],
)
def test_the_mapping_to_rdf(read, write, tmp_path, axiom, turtle):
    _write_ntriples(read(write("a.owl", functional(axiom))).table, tmp_path / "a.nt")
    found = rdflib.Graph().parse(tmp_path / "a.nt")
    for kind in DECLARED.split():
        found.remove((None, rdflib.URIRef(TYPE), rdflib.URIRef(OWL + kind)))
    assert isomorphic(found, rdflib.Graph().parse(data=PREFIXES + turtle, format="turtle"))


def test_owlxml_with_entities_relative_iris_and_an_extension(read, write, short):
    text = f"""<!DOCTYPE Ontology [<!ENTITY x 'urn:x#'>]>
    <Ontology xmlns="{OWL}" xml:base="urn:x" ontologyIRI="urn:x" versionIRI="urn:x:2">
      <Prefix name="x" IRI="&x;"/>
      <SubClassOf><Class IRI="#A"/><Class abbreviatedIRI="x:B"/></SubClassOf>
      <DescriptionGraphRule/>
    </Ontology>"""
    ontology = read(write("a.owl", text))
    assert {"A subClassOf B", "A type Class"} <= short(ontology)
    assert {"urn:x#A", "urn:x#B"} <= set(ontology.table["subject"].to_pylist())
    assert (ontology.iri, ontology.release) == ("urn:x", "urn:x:2")
    assert ontology.skipped["DescriptionGraphRule elements"]["line"] == 5


def test_a_rule(read, write, short):
    atoms = "Body(ClassAtom(:A Variable(:v))) Head(ObjectPropertyAtom(:r Variable(:v) :a))"
    assert short(read(write("a.owl", functional(f"DLSafeRule({atoms})")))) >= {
        *("_ type Imp", "_ body _", "_ head _", "v type Variable"),
        *("_ classPredicate A", "_ propertyPredicate r", "_ argument1 v", "_ argument2 a"),
    }


def test_iris_that_are_not_strictly_iris(read, write):
    path = write("a.owl", functional("SubClassOf(<#A> <urn:x#a|b 5%>)"))
    subjects = set(read(path).table["subject"].to_pylist())
    assert {path.as_uri() + "#A", "urn:x#a%7Cb%205%25"} < subjects


def test_manchester_does_not_guess_the_kind_of_an_imported_property(read, write, short):
    text = "Prefix: : <urn:x#>\nOntology: <urn:o>\nClass: A SubClassOf: age min 1"
    triples = short(read(write("a.owl", text)))
    assert "_ onProperty age" in triples and "age type ObjectProperty" not in triples


MANCHESTER = "Prefix: : <urn:x#>\nOntology: <urn:o>\nClass: A SubClassOf: "
OWLXML = f'<Ontology xmlns="{OWL}">\n<SubClassOf><Class IRI="urn:A"/>%s</SubClassOf></Ontology>'


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (functional("SubClassOf(:A :B)")[:-1], "cut off"),
        (functional("SubClassOf(:A y:B)"), "undefined prefix at line 3"),
        (functional(f"SubClassOf(:A {'ObjectComplementOf(' * 9999}:B{')' * 9999})"), "128 levels"),
        (MANCHESTER + "B and\n", "Manchester syntax.*line 3"),
        (MANCHESTER + "r some " * 9999 + "B", "128 levels"),
        (MANCHESTER + "(" * 9999 + "B" + ")" * 9999, "128 levels"),
        (MANCHESTER + "Annotations: " * 9999, "128 levels"),
        (MANCHESTER + 'Annotations: rdfs:label "b" @en, ' * 9999, "128 levels"),
        (MANCHESTER + "<urn:r>some" * 9999, "128 levels"),
        (OWLXML % "", "SubClassOf at line 2 has too few"),
        (OWLXML % "<Klass/>", "Klass at line 2 is not OWL 2"),
        (OWLXML % '<Class abbreviatedIRI="y:B"/>', "undeclared prefix"),
        (OWLXML % ("<ObjectUnionOf>" * 999 + "</ObjectUnionOf>" * 999), "128 levels"),
        ((OWLXML % '<Class IRI="urn:B"/>')[:-11], "cut off"),
    ],
    ids=lambda value: value[-20:],
)
def test_broken_files(read, write, content, cause):
    with pytest.raises(InputError, match=rf"broken\.owl: .*{cause}"):
        read(write("broken.owl", content))


def test_long_is_not_deep(read, write, short):
    text = MANCHESTER + " and ".join(f"r some B{i}" for i in range(300))
    assert "_ someValuesFrom B299" in short(read(write("a.owl", text)))


@pytest.mark.parametrize(
    "text",
    [
        "B " + 'Annotations: rdfs:label "b"@en ' * 300,
        "B " + 'Annotations: Annotations: rdfs:comment "c" rdfs:label "b" ' * 300,
        "B Annotations: " + ", ".join(['Annotations: rdfs:comment "c" rdfs:label "b"'] * 300),
        ", ".join(['Annotations: rdfs:comment "c"^^xsd:string B'] * 300),
    ],
    ids=range(4),
)
def test_many_annotations_are_not_deep(read, write, short, text):
    assert "A subClassOf B" in short(read(write("a.owl", MANCHESTER + text)))


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("r max 1 and B", "(r max 1) and B"),
        (
            "B that inverse r min 2 or <urn:x#r> exactly 1 or B",
            "B and (inverse r min 2) or (r exactly 1) or B",
        ),
    ],
)
def test_manchester_cardinalities_need_no_filler(read, write, written, meant):
    start = 'Prefix: : <urn:x#> Ontology: Class: A Annotations: rdfs:label "a that r max 1 and b"'
    tables = [read(write("a.omn", f"{start} SubClassOf: {it}")).table for it in (written, meant)]
    assert tables[0].equals(tables[1]) and "a that r max 1 and b" in tables[0]["object"].to_pylist()
