"""OBO and OBO Graphs JSON."""

import json
import logging

import pytest

from owl2vec_spark.data.namespaces import OBO
from owl2vec_spark.errors import InputError

HEADER = "format-version: 1.4\nontology: t\n"
TYPEDEFS = """
[Typedef]
id: part_of
xref: BFO:0000050

[Typedef]
id: seen_in
is_metadata_tag: true
"""


@pytest.fixture
def term(read, write, short):
    return lambda text: short(read(write("t.obo", f"{HEADER}[Term]\nid: T:1\n{text}\n{TYPEDEFS}")))


@pytest.mark.parametrize(
    ("clauses", "triples"),
    [
        ("name: hot dog! ! a remark", ['T_1 label "hot dog!"', 'T_1 id "T:1"', "T_1 type Class"]),
        ('name: a {b} c\\! {source="x}!"}', ['T_1 label "a {b} c!"']),
        ("name: long \\\nname", ['T_1 label "long name"']),
        ('def: "A \\"b\\" ! c\\nd" [X:1, broken', ['T_1 IAO_0000115 "A "b" ! c\nd"']),
        ('synonym: "a" EXACT plural []', ['T_1 hasExactSynonym "a"']),
        ('synonym: "a" []', ['T_1 hasRelatedSynonym "a"']),
        ('narrow_synonym: "a" []', ['T_1 hasNarrowSynonym "a"']),
        ('xref: X:1 "text" {a="b"}', ['T_1 hasDbXref "X:1"']),
        ("creation_date: last spring", ['T_1 creation_date "last spring"']),
        ("alt_id: T:9", ['T_1 hasAlternativeId "T:9"', 'T_9 deprecated "true"']),
        ("is_obsolete: true\nreplaced_by: T:2", ['T_1 deprecated "true"', 'T_1 IAO_0100001 "T:2"']),
        ('is_a: T:2 {source="a b"} ! two', ["T_1 subClassOf T_2"]),
        ("is_a:\tT:2\t! two", ["T_1 subClassOf T_2"]),
        ("relationship: part_of T:2", ["_ onProperty BFO_0000050", "_ someValuesFrom T_2"]),
        ("relationship: part_of T:2 {cardinality=2}", ['_ qualifiedCardinality "2"']),
        ('relationship: part_of T:2 {cardinality="0"}', ["_ complementOf T_2"]),
        ('relationship: part_of T:2 {all_only="true"}', ["_ allValuesFrom T_2"]),
        ("relationship: seen_in T:2", ["T_1 seen_in T_2"]),
        ("intersection_of: T:2\nintersection_of: part_of T:3", ["_ intersectionOf _"]),
        ("union_of: T:2\nunion_of: T:3", ["T_1 equivalentClass _", "_ unionOf _", "_ first T_3"]),
        ('property_value: P:1 "a b" xsd:string', ['T_1 P_1 "a b"']),
        ("property_value: P:1 T:2 ! two", ["T_1 P_1 T_2"]),
        ("[Instance]\nid: T:5\ninstance_of: T:1", ["T_5 type T_1", "T_5 type NamedIndividual"]),
        ("[Typedef]\nid: r\ntransitive_over: part_of", ["r propertyChainAxiom _", "_ first r"]),
        ("[Typedef]\nid: r\nis_a: part_of", ["r subPropertyOf BFO_0000050"]),
    ],
)
def test_clauses(term, clauses, triples):
    assert term(clauses) >= set(triples)


def test_a_gci_is_not_a_plain_is_a(term):
    triples = term('is_a: T:2 {gci_relation="part_of", gci_filler="T:3"}')
    assert {"_ subClassOf T_2", "_ first T_1", "_ someValuesFrom T_3"} <= triples
    assert not any(triple.startswith("T_1 subClassOf") for triple in triples)


def test_a_definition_is_not_kept_without_one_of_its_operands(term):
    assert "T_1 equivalentClass T_2" not in term("intersection_of: T:2\nintersection_of: a b c")
    assert "T_1 equivalentClass T_2" not in term("intersection_of: T:2")


def test_the_header(read, write, short):
    axiom = f"Ontology(\\nSubClassOf(<{OBO}T_7> <{OBO}T_8>))"
    header = f"data-version: 2\nidspace: X urn:x#\ndefault-namespace: n\nowl-axioms: {axiom}\n"
    ontology = read(write("t.owl", f"{HEADER}{header}[Term]\nid: X:1\n"))
    assert (ontology.iri, ontology.release) == (OBO + "t.owl", OBO + "t/2/t.owl")
    assert ontology.prefixes == {"X": "urn:x#"}
    assert "urn:x#1" in ontology.table["subject"].to_pylist()
    assert {'1 hasOBONamespace "n"', "T_7 subClassOf T_8"} <= short(ontology)


def test_what_is_skipped_is_counted_in_one_warning(read, write, caplog):
    text = f"{HEADER}[Term]\nid: T:1\nis_a:\nis_a: T:2 T:3\nisa: T:4\n[Term]\nname: nameless\n"
    path = write("t.obo", text)
    with caplog.at_level(logging.WARNING):
        skipped = read(path).skipped
    assert skipped["malformed is_a clauses"] == {"count": 2, "file": str(path), "line": 5}
    assert sorted(entry["line"] for entry in skipped.values()) == [5, 7, 8]
    (warning,) = caplog.messages
    assert f"malformed is_a clauses: 2, first in {path}, line 5" in warning


@pytest.mark.parametrize(
    ("end", "cause"),
    [
        ('def: "Half a sent', "cut off in the middle of line 5"),
        ("[Ter", "cut off in the middle of line 5"),
        ("\nid: T:2\n", "id at line 6 has no .Term."),
    ],
)
def test_broken_files(read, write, end, cause):
    with pytest.raises(InputError, match=cause):
        read(write("t.obo", f"{HEADER}[Term]\nid: T:1\n{end}"))


def test_windows_line_ends_and_no_header(read, write):
    text = "[Term]\nid: T:1\nname: one\nis_a: T:2\n"
    windows = write("b.owl", "\ufeff" + text.replace("\n", " \r\n"))
    assert read(windows).table.equals(read(write("a.obo", text)).table)


def test_obo_graphs(read, write, short):
    meta = {
        "definition": {"val": "The first."},
        "synonyms": [{"pred": "hasExactSynonym", "val": "uno"}],
        "deprecated": True,
    }
    graph = {
        "nodes": [
            {"id": OBO + "T_1", "lbl": "one", "type": "CLASS", "meta": meta},
            {"id": "T:5", "type": "INDIVIDUAL"},
        ],
        "edges": [
            {"sub": "T:1", "pred": "is_a", "obj": "T:2"},
            {"sub": "T:1", "pred": "R:1", "obj": "T:3"},
            {"sub": "T:5", "pred": "R:1", "obj": "T:6"},
        ],
        "logicalDefinitionAxioms": [{"definedClassId": "T:4", "restrictions": [None]}],
        "domainRangeAxioms": [{"predicateId": "R:1", "rangeClassIds": ["T:3"]}],
    }
    ontology = read(write("t.json", json.dumps({"graphs": [graph]})))
    assert short(ontology) >= {
        *('T_1 label "one"', 'T_1 IAO_0000115 "The first."', 'T_1 hasExactSynonym "uno"'),
        *('T_1 deprecated "true"', "T_1 subClassOf T_2", "_ someValuesFrom T_3"),
        *("T_5 R_1 T_6", "R_1 range T_3"),
    }
    assert list(ontology.skipped) == ["logical definitions with a missing operand"]
    with pytest.raises(InputError, match="no 'id' key"):
        read(write("t.json", '{"graphs": [{"nodes": [{}]}]}'))
