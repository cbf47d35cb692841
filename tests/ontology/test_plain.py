"""What is read without Horned-OWL is what Horned-OWL would have read."""

from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from owl2vec_spark.errors import InputError
from owl2vec_spark.ontology import read_ontology
from owl2vec_spark.ontology.sources import InMemory
from owl2vec_spark.ontology.syntaxes import functional, manchester

names = st.sampled_from([":A", "x:B-1", "<http://x.org/C>", "<urn:D>", "x:a.b", "owl:Thing"])
properties = st.sampled_from(["rdfs:label", ":note", "<http://x.org/see>"])
pieces = [
    "a",
    " ",
    "é",
    '\\"',
    "\\\\",
    "\n",
    "\r\n",
    "\t",
    "\x01",
    "#",
    ")",
    "<",
    ",",
    "\nClass: :Z\n",
]
pieces += ['\nAnnotationAssertion(:note :Z \\"z\\")\n', '\nAnnotations: :note \\"z\\"\n']
marks = st.sampled_from(["", "@en", "@en-GB", "@zh-Hans", "^^xsd:string", "^^<http://x.org/t>"])
texts = st.builds(
    '"{}"{}'.format, st.lists(st.sampled_from(pieces), max_size=4).map("".join), marks
)
pairs = st.tuples(properties, texts | names)
annotations = st.tuples(st.lists(pairs, max_size=2), pairs)
frames = st.tuples(names, st.lists(annotations, max_size=3), st.lists(names, max_size=2))
gaps = st.sampled_from([" ", "\n    ", "\r\n", ' # a "remark\n'])


def as_functional(frames, gap):
    axioms = [
        f"AnnotationAssertion({''.join(f'Annotation({p} {v}) ' for p, v in nested)}"
        f"{predicate} {subject} {value})"
        for subject, own, _ in frames
        for nested, (predicate, value) in own
    ]
    prefixes = "Prefix(:=<urn:x#>) Prefix(x:=<http://x.org/>)"
    return gap.join([prefixes, "Ontology(<urn:o>", *axioms, ")"])


def as_manchester(frames, gap):
    def listed(pairs):
        return "Annotations: " + f",{gap}".join(map(" ".join, pairs)) + gap if pairs else ""

    lines = ["Prefix: : <urn:x#> Prefix: x: <http://x.org/> Ontology: <urn:o>"]
    for subject, own, parents in frames:
        lines += [f"Class: {subject}", listed([(listed(n) + p, v) for n, (p, v) in own])]
        if parents:
            lines.append(f"SubClassOf: {listed(own[0][0] if own else [])}{', '.join(parents)}")
    return gap.join(lines)


def triples(text):
    table = read_ontology(None, InMemory(text.encode(), "urn:o")).table
    return {tuple(row.values()) for row in table.to_pylist()}


@pytest.mark.parametrize(
    ("write", "reader", "pattern"),
    [(as_functional, functional, "_ASSERTION"), (as_manchester, manchester, "_PLAIN")],
)
@given(st.lists(frames, min_size=1, max_size=3), gaps)
@settings(max_examples=100)
def test_both_ways_give_the_same_triples(write, reader, pattern, frames, gap):
    found = triples(text := write(frames, gap))
    with mock.patch.object(reader, pattern, b"(?!)(?:%b)" % getattr(reader, pattern)):
        assert found == triples(text)


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ('Ontology(<urn:o>\nAnnotationAssertion(rdfs:label y:A "a")\n)', "line 2 .* prefix `y:`"),
        ('Ontology(<urn:o>\nAnnotationAssertion(rdfs:label owl:A "a\nb")\nOops\n)', "line 4"),
        ('Ontology: <urn:o>\nClass: owl:A\nAnnotations:\nrdfs:label "a"\nSubClassOf: )', "line 5"),
    ],
)
def test_an_error_names_its_line(text, fault):
    with pytest.raises(InputError, match=fault):
        triples(text)
