"""Blank nodes read as class expressions and lists, each named by a hash of its content.

A term is a string: an IRI, `_:hash`, or text behind the LITERAL or KEYWORD mark.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from owl2vec_spark.data.namespaces import OWL, RDF, RDFS, TYPE, XSD
from owl2vec_spark.errors import InputError
from owl2vec_spark.graph.limits import MAX_FACTOR

LITERAL, KEYWORD, BLANK = "\x01", "\x02", "_:"
UNNAMED = (BLANK, LITERAL, KEYWORD)
Triple = tuple[str, str, str]

MAX_NESTING = 200
MAX_TERMS = 5_000_000

SWRL = "http://www.w3.org/2003/11/swrl#"
FIRST, REST, NIL = RDF + "first", RDF + "rest", RDF + "nil"
ON_PROPERTY, INVERSE_OF = OWL + "onProperty", OWL + "inverseOf"

BOOLEANS = {
    OWL + "intersectionOf": "and",
    OWL + "unionOf": "or",
    OWL + "oneOf": "oneOf",
    OWL + "complementOf": "not",
    OWL + "datatypeComplementOf": "not",
}
_QUANTIFIERS = {
    OWL + "someValuesFrom": "some",
    OWL + "allValuesFrom": "only",
    OWL + "hasValue": "value",
    OWL + "hasSelf": "Self",
    OWL + "minCardinality": "min",
    OWL + "minQualifiedCardinality": "min",
    OWL + "maxCardinality": "max",
    OWL + "maxQualifiedCardinality": "max",
    OWL + "cardinality": "exactly",
    OWL + "qualifiedCardinality": "exactly",
}
_QUALIFIERS = (OWL + "onClass", OWL + "onDataRange")
_SETS = (
    "intersectionOf unionOf oneOf members distinctMembers disjointUnionOf hasKey withRestrictions"
)
_UNORDERED = {OWL + name for name in _SETS.split()} | {SWRL + "body", SWRL + "head"}
_PARTS = (
    "onProperty onProperties onClass onDataRange onDatatype withRestrictions inverseOf members "
    "distinctMembers sourceIndividual assertionProperty targetIndividual targetValue"
)
_STRUCTURAL = {OWL + name for name in _PARTS.split()} | {*BOOLEANS, *_QUANTIFIERS, FIRST, REST}


def is_structural(predicate: str) -> bool:
    """Whether a predicate says what a blank node is, rather than stating an axiom about it."""
    return predicate in _STRUCTURAL or predicate.startswith((XSD, SWRL, RDF + "langRange"))


def describes_any_subject(predicate: str) -> bool:
    """Whether a structural predicate makes its subject an expression even if that has an IRI."""
    return predicate in (FIRST, REST) or predicate.startswith(SWRL)


def is_named(term: str) -> bool:
    return not term.startswith(UNNAMED)


def hashed(*parts: str) -> str:
    return BLANK + hashlib.blake2b("\0".join(parts).encode(), digest_size=12).hexdigest()


class MalformedError(Exception):
    """An expression or list that is incomplete or holds itself."""


class Expression(str):
    """An anonymous expression, which as a string is its `_:hash`.

    `op` is a Manchester word, `oneOf`, `list`, or `node` for a bundle of facets or axiom parts.
    `facts` are its (predicate, term) pairs in RDF.
    """

    __slots__ = ("args", "depth", "facts", "large", "op", "size")
    op: str
    args: tuple[str, ...]
    facts: tuple[tuple[str, str], ...]
    large: tuple["Expression", ...]  # the arguments of over MAX_FACTOR terms
    size: int
    depth: int


def _expression(
    name: str, op: str, args: Iterable[str], facts: Iterable[tuple[str, str]]
) -> Expression:
    made = Expression(name)
    made.op, made.args, made.facts = op, tuple(args), tuple(facts)
    nested = [arg for arg in made.args if isinstance(arg, Expression)]
    made.size = len(made.args) + sum(arg.size for arg in nested)
    made.large = tuple(arg for arg in nested if arg.size > MAX_FACTOR)
    made.depth = (op != "list") + max((arg.depth for arg in nested), default=0)
    _check_nesting(made.depth)
    if made.size > MAX_TERMS:
        raise InputError(f"A class expression has over {MAX_TERMS:,} terms, which is the limit.")
    return made


def _check_nesting(depth: int) -> None:
    if depth > MAX_NESTING:
        raise InputError(
            f"A class expression is nested over {MAX_NESTING} deep, which is the limit."
        )


def op_of(term: str) -> str | None:
    return term.op if isinstance(term, Expression) else None


def args_of(term: str) -> tuple[str, ...]:
    return term.args if isinstance(term, Expression) else ()


def large_parts(terms: Iterable[str]) -> set[int]:
    """The identity of each large expression among some terms or inside them."""
    found, pending = set(), list(terms)
    while pending:
        term = pending.pop()
        if isinstance(term, Expression) and term.size > MAX_FACTOR and id(term) not in found:
            found.add(id(term))
            pending += term.large
    return found


def items(term: str) -> tuple[str, ...]:
    """The members of a list."""
    if term != NIL and op_of(term) != "list":
        raise MalformedError
    return args_of(term)


def in_order(terms: Iterable[str]) -> list[str]:
    """Unordered operands in their one order: names first."""
    return sorted(set(terms), key=lambda term: (term.startswith(BLANK), term))


def list_triples(members: Iterable[str]) -> Iterator[Triple]:
    """A list's cells, from the last to the first."""
    rest = NIL
    for member in reversed(list(members)):
        cell = hashed(member, rest)
        yield cell, REST, rest
        yield cell, FIRST, member
        rest = cell


class Expressions:
    """Gives the canonical term for a node, from the structural triples that describe it."""

    def __init__(
        self, descriptions: Mapping[str, list[tuple[str, str]]], anonymous: Mapping[str, str]
    ) -> None:
        self._descriptions, self._anonymous = descriptions, anonymous
        self._known: dict[tuple[str, bool], str] = {}
        self._open: set[str] = set()

    def term(self, node: str, predicate: str = "") -> str:
        if node not in self._descriptions:
            return self._anonymous.get(node, node)
        key = (node, predicate in _UNORDERED)
        if key not in self._known:
            if node in self._open:
                raise MalformedError
            self._open.add(node)
            try:
                # A level of nesting is an expression and, often, its list.
                _check_nesting(len(self._open) // 2)
                is_list = any(p == FIRST for p, _ in self._descriptions[node])
                self._known[key] = self._list(*key) if is_list else self._described(node)
            finally:
                self._open.remove(node)
        return self._known[key]

    def _list(self, node: str, unordered: bool) -> str:
        members, cells = [], set()
        while node != NIL:
            cell = dict(sorted(self._descriptions.get(node, ())))
            if node in cells or FIRST not in cell or REST not in cell:
                raise MalformedError
            cells.add(node)
            members.append(self.term(cell[FIRST]))
            node = cell[REST]
        members = in_order(members) if unordered else members
        *_, (name, _, _) = list_triples(members)
        return _expression(name, "list", members, ())

    def _described(self, node: str) -> str:
        facts = set()
        for predicate, value in self._descriptions[node]:
            facts.add((predicate, self.term(value, predicate)))
        return _interpret(sorted(facts))


def _interpret(facts: list[tuple[str, str]]) -> Expression:
    values = defaultdict(list)
    for predicate, value in facts:
        values[predicate].append(value)
    parts = [(p, value) for p, value in facts if p != TYPE]
    operators = [(p, value) for p, value in parts if p in _QUANTIFIERS or p in BOOLEANS]
    properties = values[ON_PROPERTY] + values[OWL + "onProperties"]
    args: Iterable[str]
    if len(operators) > 1:
        # OWL 1 files put a minimum and a maximum on one node, and mean both.
        shared = [fact for fact in facts if fact not in operators]
        op, args = "and", [_interpret(sorted([*shared, operator])) for operator in operators]
    elif operators and operators[0][0] in BOOLEANS:
        op, operand = BOOLEANS[operators[0][0]], operators[0][1]
        args = [operand] if op == "not" else items(operand)
        is_data = {RDFS + "Datatype", OWL + "DataRange"} & set(values[TYPE])
        facts = [*parts, (TYPE, RDFS + "Datatype" if is_data else OWL + "Class")]
    elif operators or properties:
        if not operators or len(properties) != 1:
            raise MalformedError
        op, operand = _QUANTIFIERS[operators[0][0]], operators[0][1]
        fillers = [value for p, value in parts if p in _QUALIFIERS]
        args = [properties[0], *([] if op == "Self" else [operand]), *fillers[:1]]
        facts = [*parts, (TYPE, OWL + "Restriction")]
    elif values[INVERSE_OF]:
        op, args, facts = "inverse", values[INVERSE_OF][:1], parts
    else:
        op, args = "node", [value for _, value in parts]
    return _expression(hashed(*(part for fact in facts for part in fact)), op, args, facts)
