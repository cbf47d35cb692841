"""A random ontology, written in each syntax, gives one graph, and so one corpus."""

import json
from xml.sax.saxutils import escape

import rdflib
from hypothesis import given, settings
from hypothesis import strategies as st

from owl2vec_spark.config import Settings
from owl2vec_spark.data.namespaces import OBO, OWL, RDFS
from owl2vec_spark.graph.build import whole_graph

CLASSES = [f"T_{number}" for number in range(5)]
RELATIONS = ["R_1", "R_2"]
named = st.sampled_from(CLASSES)
relations = st.sampled_from(RELATIONS)
words = st.text("abÉß猫\"\\<&!{}'#", min_size=1, max_size=5)
labels = st.dictionaries(named, st.lists(words, min_size=1, max_size=3).map(" ".join))
expressions = st.recursive(
    named,
    lambda inner: (
        st.tuples(st.sampled_from(["some", "only"]), relations, inner)
        | st.tuples(st.sampled_from(["and", "or"]), named, inner).filter(lambda e: e[1] != e[2])
        | st.tuples(st.just("not"), inner)
    ),
    max_leaves=4,
)
some_named = st.tuples(st.just("some"), relations, named)
# What OBO and OBO Graphs can say.
simple_axioms = st.tuples(st.just("SubClassOf"), named, named | some_named) | st.tuples(
    st.just("EquivalentClasses"), named, st.tuples(st.just("and"), named, some_named)
)
any_axioms = st.tuples(
    st.sampled_from(["SubClassOf", "EquivalentClasses", "DisjointClasses"]), named, expressions
).filter(lambda axiom: axiom[1] != axiom[2])

OPERATORS = {
    "some": "SomeValuesFrom",
    "only": "AllValuesFrom",
    "and": "IntersectionOf",
    "or": "UnionOf",
    "not": "ComplementOf",
}


def quoted(text):
    return json.dumps(text, ensure_ascii=False)


def kind(name):
    return "Class" if name in CLASSES else "ObjectProperty"


def element(operator):
    return "Object" + OPERATORS[operator] if operator in OPERATORS else operator


def turtle(axioms, labels):
    def node(e):
        if isinstance(e, str):
            return ":" + e
        name = "owl:" + OPERATORS[e[0]][0].lower() + OPERATORS[e[0]][1:]
        if e[0] in ("some", "only"):
            return f"[a owl:Restriction; owl:onProperty :{e[1]}; {name} {node(e[2])}]"
        operands = " ".join(map(node, e[1:]))
        return f"[a owl:Class; {name} {operands if e[0] == 'not' else f'({operands})'}]"

    verbs = {"S": "rdfs:subClassOf", "E": "owl:equivalentClass", "D": "owl:disjointWith"}
    lines = [f"@prefix : <{OBO}>. @prefix owl: <{OWL}>. @prefix rdfs: <{RDFS}>."]
    lines += [f":{name} a owl:{kind(name)} ." for name in CLASSES + RELATIONS]
    lines += [f":{name} rdfs:label {quoted(text)} ." for name, text in labels.items()]
    return "\n".join(lines + [f":{a} {verbs[verb[0]]} {node(b)} ." for verb, a, b in axioms])


def functional(axioms, labels):
    def node(e):
        return ":" + e if isinstance(e, str) else f"{element(e[0])}({' '.join(map(node, e[1:]))})"

    lines = [f"Declaration({kind(name)}(:{name}))" for name in CLASSES + RELATIONS]
    lines += [f"AnnotationAssertion(rdfs:label :{n} {quoted(text)})" for n, text in labels.items()]
    return f"Prefix(:=<{OBO}>) Ontology({' '.join([*lines, *map(node, axioms)])})"


def owlxml(axioms, labels):
    def node(e):
        if isinstance(e, str):
            return f'<{kind(e)} IRI="{OBO}{e}"/>'
        return f"<{element(e[0])}>{''.join(map(node, e[1:]))}</{element(e[0])}>"

    lines = [f"<Declaration>{node(name)}</Declaration>" for name in CLASSES + RELATIONS]
    lines += [
        f'<AnnotationAssertion><AnnotationProperty abbreviatedIRI="rdfs:label"/>'
        f"<IRI>{OBO}{name}</IRI><Literal>{escape(text)}</Literal></AnnotationAssertion>"
        for name, text in labels.items()
    ]
    return f'<Ontology xmlns="{OWL}">{"".join([*lines, *map(node, axioms)])}</Ontology>'


def manchester(axioms, labels):
    def node(e):
        if isinstance(e, str):
            return e
        return f"(not {node(e[1])})" if e[0] == "not" else f"({e[1]} {e[0]} {node(e[2])})"

    verbs = {"S": "SubClassOf", "E": "EquivalentTo", "D": "DisjointWith"}
    lines = [f"Prefix: : <{OBO}>", "Ontology: <urn:o>"]
    lines += [f"{kind(name)}: {name}" for name in CLASSES + RELATIONS]
    lines += [f"Class: {n} Annotations: rdfs:label {quoted(text)}" for n, text in labels.items()]
    return "\n".join(lines + [f"Class: {a} {verbs[verb[0]]}: {node(b)}" for verb, a, b in axioms])


def obo(axioms, labels):
    lines = ["format-version: 1.4", *(f"[Typedef]\nid: {name}" for name in RELATIONS)]
    for name in CLASSES:
        lines.append(f"[Term]\nid: {name}")
        if name in labels:
            lines.append("name: " + "".join("\\" * (c in '\\!{"') + c for c in labels[name]))
        for _, _, b in (axiom for axiom in axioms if axiom[1] == name):
            if isinstance(b, str):
                lines.append(f"is_a: {b}")
            elif b[0] == "some":
                lines.append(f"relationship: {b[1]} {b[2]}")
            else:
                lines.append(f"intersection_of: {b[1]}\nintersection_of: {b[2][1]} {b[2][2]}")
    return "\n".join(lines).replace("T_", "T:").replace("R_", "R:") + "\n"


def obographs(axioms, labels):
    nodes = [{"id": OBO + name, "type": "CLASS", "lbl": labels.get(name)} for name in CLASSES]
    nodes += [{"id": OBO + name, "type": "PROPERTY"} for name in RELATIONS]
    edges, definitions = [], []
    for _, a, b in axioms:
        if isinstance(b, str):
            edges.append({"sub": OBO + a, "pred": "is_a", "obj": OBO + b})
        elif b[0] == "some":
            edges.append({"sub": OBO + a, "pred": OBO + b[1], "obj": OBO + b[2]})
        else:
            some = {"propertyId": OBO + b[2][1], "fillerId": OBO + b[2][2]}
            definitions.append(
                {"definedClassId": OBO + a, "genusIds": [OBO + b[1]], "restrictions": [some]}
            )
    graph = {"nodes": nodes, "edges": edges, "logicalDefinitionAxioms": definitions}
    return json.dumps({"graphs": [graph]})


def assert_one_graph(read, folder, axioms, labels, writers):
    texts = {writer.__name__: writer(axioms, labels) for writer in writers}
    rdf = rdflib.Graph().parse(data=texts["turtle"], format="turtle")
    texts |= {syntax: rdf.serialize(format=syntax) for syntax in ("xml", "nt", "json-ld")}
    texts["trig"] = f"<urn:graph> {{\n{texts['nt']}}}"
    texts["nquads"] = texts["nt"].replace(" .\n", " <urn:graph> .\n")
    digests = {}
    for syntax, text in texts.items():
        (path := folder / "random.owl").write_text(text, "utf-8")
        digests[syntax] = whole_graph(read(path).table, Settings.of()).digest
    assert digests == dict.fromkeys(texts, digests["turtle"])


@settings(max_examples=20)
@given(axioms=st.lists(any_axioms, max_size=6), labels=labels)
def test_any_class_axioms(read, tmp_path_factory, axioms, labels):
    writers = [turtle, functional, owlxml, manchester]
    assert_one_graph(read, tmp_path_factory.getbasetemp(), axioms, labels, writers)


@settings(max_examples=20)
@given(
    # An OBO term has one definition at most.
    axioms=st.lists(simple_axioms, max_size=6, unique_by=lambda a: a if a[0][0] == "S" else a[1]),
    labels=labels,
)
def test_the_axioms_that_obo_can_say_too(read, tmp_path_factory, axioms, labels):
    writers = [turtle, functional, owlxml, manchester, obo, obographs]
    assert_one_graph(read, tmp_path_factory.getbasetemp(), axioms, labels, writers)
