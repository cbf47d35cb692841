"""An ontology's logical axioms and entities, read back from RDF."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from owl2vec_spark.data.namespaces import OWL, SKOS, THING, TYPE
from owl2vec_spark.graph.expressions import (
    LITERAL,
    SWRL,
    Expression,
    MalformedError,
    Triple,
    in_order,
    is_named,
    items,
)
from owl2vec_spark.graph.statements import Statements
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
_ON_CLASSES = {"SubClassOf", "EquivalentClasses", "DisjointClasses", "DisjointUnion"}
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


@dataclass
class Axioms:
    # Not a set, whose order would jump about in memory on each pass.
    axioms: dict[Axiom, None] = field(default_factory=dict)
    classes: set[str] = field(default_factory=set)
    individuals: set[str] = field(default_factory=set)  # a punned IRI counts as a class
    declared: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    malformed: int = 0

    def is_class(self, term: str) -> bool:
        """Whether a term in a class's place is a named class of the ontology's own."""
        return (
            is_named(term)
            and not term.startswith(BUILT_IN)
            and term not in self.declared["datatype"]
        )


def read_axioms(statements: Statements, projected: bool = False) -> Axioms:
    """With `projected`, every triple between two resources is an assertion."""
    found = Axioms(malformed=statements.malformed)
    others = []
    for triple in statements.triples:
        subject, predicate, value = triple
        if predicate == TYPE and value in DECLARATIONS:
            found.declared[DECLARATIONS[value]].add(subject)
        if predicate == TYPE or predicate in AXIOM_KINDS:
            _add(found, _stated(*triple))
        else:
            others.append(triple)
    for node in statements.nodes:
        _add(found, _from_node(node))

    declared = found.declared
    annotations = declared["annotation property"] - declared["object property"]
    for axiom in [a for a in found.axioms if a[0] in _ON_ANNOTATIONS and a[1] in annotations]:
        del found.axioms[axiom]
    _collect_entities(found)
    for subject, predicate, value in _assertions(found, others, projected):
        found.axioms["Assertion", subject, predicate, value] = None
        found.individuals.update((subject, value))
    properties = declared["object property"] | declared["data property"] | annotations
    found.classes = set(filter(found.is_class, found.classes))
    found.individuals = set(filter(found.is_class, found.individuals - found.classes - properties))
    return found


def _add(found: Axioms, axioms: Iterator[Axiom]) -> None:
    try:
        for axiom in axioms:
            found.axioms[axiom] = None
    except MalformedError:
        found.malformed += 1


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


def _collect_entities(found: Axioms) -> None:
    """An entity is a class or individual if it is declared or used as one."""
    classes, individuals = found.classes, found.individuals
    classes |= found.declared["class"]
    individuals |= found.declared["individual"]
    data_properties = found.declared["data property"]

    def used_as_class(term: str) -> None:
        if not isinstance(term, Expression):
            classes.add(term)
            return
        op, args = term.op, term.args
        if op in ("oneOf", "value"):
            individuals.update(args[op == "value" :])
        elif op in ("and", "or", "not"):
            for operand in args:
                used_as_class(operand)
        elif op not in ("node", "list", "inverse", "Self") and args[0] not in data_properties:
            used_as_class(args[-1])

    for kind, *terms in found.axioms:
        if kind in ("SameIndividual", "DifferentIndividuals"):
            individuals.update(terms)
        elif kind == "NegativeAssertion":
            individuals.update(terms[::2])
        elif kind == "ClassAssertion":
            individuals.add(terms[0])
            used_as_class(terms[1])
        elif kind == "HasKey":
            used_as_class(terms[0])
        elif kind == "Domain" or (kind == "Range" and terms[0] not in data_properties):
            used_as_class(terms[1])
        elif kind in _ON_CLASSES:
            for term in terms:
                used_as_class(term)


def _assertions(found: Axioms, triples: list[Triple], projected: bool) -> list[Triple]:
    """The triples that are property assertions rather than annotations."""
    declared = found.declared
    logical = declared["object property"] | declared["data property"] | SKOS_RELATIONS
    schema = found.classes | logical | declared["annotation property"]

    def is_assertion(subject: str, predicate: str, value: str) -> bool:
        if projected or (
            predicate in logical and (predicate not in WEB_LINKS or value.startswith(LITERAL))
        ):
            return True
        if predicate in declared["annotation property"] or value.startswith(LITERAL):
            return False
        if predicate.startswith(ANNOTATION_NAMESPACES):
            return False
        # An undeclared property of a class is a link to a web page unless it reaches an entity.
        is_link = subject in schema or predicate in WEB_LINKS or _DOCUMENT.search(value)
        return not is_link or value in found.classes or value in found.individuals

    return [triple for triple in triples if is_assertion(*triple)]
