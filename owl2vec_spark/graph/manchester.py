"""Axioms as sentences in Manchester syntax, without brackets and commas."""

from collections.abc import Iterable, Iterator

from owl2vec_spark.data.namespaces import OWL, TYPE, local_name
from owl2vec_spark.graph.axioms import Axiom
from owl2vec_spark.graph.expressions import KEYWORD, NIL, SWRL, Expression

INFIX = {
    "SubClassOf": "SubClassOf",
    "EquivalentClasses": "EquivalentTo",
    "DisjointClasses": "DisjointWith",
    "DisjointUnion": "DisjointUnionOf",
    "HasKey": "HasKey",
    "ClassAssertion": "Type",
    "SameIndividual": "SameAs",
    "DifferentIndividuals": "DifferentFrom",
    "SubPropertyOf": "SubPropertyOf",
    "EquivalentProperties": "EquivalentTo",
    "DisjointProperties": "DisjointWith",
    "InverseProperties": "InverseOf",
    "Domain": "Domain",
    "Range": "Range",
    "NegativeAssertion": "not",
}
_GROUPS = {"DisjointClasses", "DisjointProperties", "DifferentIndividuals"}
_FACETS = {"minInclusive": ">=", "minExclusive": ">", "maxInclusive": "<=", "maxExclusive": "<"}


def sentence(axiom: Axiom) -> list[str]:
    kind, *terms = axiom
    if kind in _GROUPS and len(terms) != 2:
        phrase = [KEYWORD + kind, *terms]
    elif kind in INFIX:
        # An axiom such as A ≡ A has one distinct operand.
        phrase = [terms[0], KEYWORD + INFIX[kind], *(terms[1:] or terms)]
    elif kind == "Assertion":
        phrase = terms
    elif kind == "PropertyChain":
        phrase = [*_joined("o", terms[1:]), KEYWORD + "SubPropertyOf", terms[0]]
    elif kind == "Rule":
        phrase = [KEYWORD + kind, *_joined("->", terms)]
    else:
        phrase = [KEYWORD + kind, *terms]
    tokens: list[str] = []
    _write(phrase, tokens)
    return tokens


def _write(phrase: Iterable[str], tokens: list[str]) -> None:
    for term in phrase:
        if isinstance(term, Expression):
            _write(_phrase(term), tokens)
        elif term != NIL:
            tokens.append(term)


def _phrase(term: Expression) -> Iterable[str]:
    if term.op in ("and", "or"):
        return _joined(term.op, term.args)
    if term.op in ("not", "inverse"):
        return [KEYWORD + term.op, *term.args]
    if term.op in ("oneOf", "list"):
        return term.args
    if term.op == "node":
        return _parts(term)
    return [term.args[0], KEYWORD + term.op, *term.args[1:]]


def _parts(node: Expression) -> Iterator[str]:
    """A datatype with its facets, one facet, or an atom of a rule."""
    for predicate, value in sorted(node.facts, key=lambda fact: "#argument" in fact[0]):
        if predicate == TYPE:
            continue
        if not predicate.startswith((OWL, SWRL)):
            name = local_name(predicate)
            yield KEYWORD + _FACETS.get(name, name)
        yield value


def _joined(word: str, terms: Iterable[str]) -> list[str]:
    return [part for term in terms for part in (KEYWORD + word, term)][1:]
