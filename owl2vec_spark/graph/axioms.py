"""An ontology's logical axioms, read back from RDF."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from owl2vec_spark.data.namespaces import OWL, SKOS, THING, TYPE
from owl2vec_spark.graph.expressions import (
    LITERAL,
    SWRL,
    Expression,
    MalformedError,
    Triple,
    in_order,
    items,
)
from owl2vec_spark.graph.schema import Schema
from owl2vec_spark.graph.tables import among
from owl2vec_spark.graph.vocabulary import (
    ANNOTATION_NAMESPACES,
    AXIOM_KINDS,
    BUILT_IN,
    CHARACTERISTICS,
    DECLARATIONS,
    SKOS_RELATIONS,
    WEB_LINKS,
)

# The kind of axiom, then its terms.
Axiom = tuple[str, ...]

_UNORDERED = {
    "EquivalentClasses",
    "DisjointClasses",
    "SameIndividual",
    "DifferentIndividuals",
    "EquivalentProperties",
    "DisjointProperties",
    "InverseProperties",
}
_WITH_LIST = {"DisjointUnion", "HasKey", "PropertyChain"}
_ON_ANNOTATIONS = {"SubPropertyOf", "Domain", "Range"}
_GROUPS = {
    OWL + "AllDisjointClasses": "DisjointClasses",
    OWL + "AllDisjointProperties": "DisjointProperties",
    OWL + "AllDifferent": "DifferentIndividuals",
}
_DOCUMENT = re.compile(
    r"^(mailto|tel):|^(https?|ftp)://[^#]*\.(html?|pdf|png|jpe?g|gif|svg|webp|tiff?)$",
    re.IGNORECASE,
)


def may_be_axiom(plain: pa.Table, schema: Schema) -> np.ndarray:
    """Which triples between names are neither declarations nor known to be annotations."""
    logical = (
        p for p in schema.predicates if p in AXIOM_KINDS or _asserts(p, "", schema) is not False
    )
    is_type = among(plain["predicate"], [TYPE])
    declares = among(plain["object"], DECLARATIONS.keys() - {THING})
    return np.where(is_type, ~declares, among(plain["predicate"], logical))


def read_axioms(
    triples: Iterable[Triple], nodes: Iterable[Expression], schema: Schema, counts: Counter[str]
) -> tuple[list[Axiom], list[Triple]]:
    """The distinct axioms, and the triples of undeclared properties, which may be assertions."""
    # Not a set, whose order would jump about in memory on each pass.
    axioms: dict[Axiom, None] = {}
    undeclared = []

    def add(found: Iterator[Axiom]) -> None:
        try:
            for axiom in found:
                if axiom[0] not in _ON_ANNOTATIONS or axiom[1] not in schema.annotation_properties:
                    axioms[axiom] = None
        except MalformedError:
            counts["malformed_axioms"] += 1

    for subject, predicate, value in triples:
        if predicate == TYPE or predicate in AXIOM_KINDS:
            add(_stated(subject, predicate, value))
        elif asserts := _asserts(predicate, value, schema):
            axioms["Assertion", subject, predicate, value] = None
        elif asserts is None:
            undeclared.append((subject, predicate, value))
    for node in nodes:
        add(_from_node(node))
    return list(axioms), undeclared


def _asserts(predicate: str, value: str, schema: Schema) -> bool | None:
    """Whether a triple is a property assertion, or None if that depends on what its ends are."""
    is_literal = value.startswith(LITERAL)
    if schema.projected or predicate in SKOS_RELATIONS:
        return True
    if predicate in schema.logical:
        return True if is_literal or predicate not in WEB_LINKS else None
    is_annotation = predicate in schema.annotation_properties or is_literal
    return False if is_annotation or predicate.startswith(ANNOTATION_NAMESPACES) else None


def seems_web_link(predicate: str, value: str) -> bool:
    return predicate in WEB_LINKS or bool(_DOCUMENT.search(value))


def _stated(subject: str, predicate: str, value: str) -> Iterator[Axiom]:
    kind = AXIOM_KINDS.get(predicate)
    if kind in _UNORDERED:
        yield (kind, *in_order([subject, value]))
    elif kind in _WITH_LIST:
        yield (kind, subject, *items(value))
    elif kind:
        yield (kind, subject, value)
    elif value in CHARACTERISTICS:
        yield (CHARACTERISTICS[value], subject)
    elif value == THING or not value.startswith((*BUILT_IN, SKOS)):
        yield ("ClassAssertion", subject, value)


def _from_node(node: Expression) -> Iterator[Axiom]:
    facts = dict(node.facts)
    members = facts.get(OWL + "members") or facts.get(OWL + "distinctMembers")
    target = facts.get(OWL + "targetIndividual") or facts.get(OWL + "targetValue")
    source, relation = facts.get(OWL + "sourceIndividual"), facts.get(OWL + "assertionProperty")
    if members and facts.get(TYPE) in _GROUPS:
        yield (_GROUPS[facts[TYPE]], *items(members))
    elif source and relation and target:
        yield ("NegativeAssertion", source, relation, target)
    elif SWRL + "body" in facts and SWRL + "head" in facts:
        yield ("Rule", facts[SWRL + "body"], facts[SWRL + "head"])
