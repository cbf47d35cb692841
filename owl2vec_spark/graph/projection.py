"""The projection strategy: each axiom as edges between named entities."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data.namespaces import OWL, SUBCLASS_OF, TYPE
from owl2vec_spark.graph.axioms import Axiom
from owl2vec_spark.graph.expressions import BLANK, LITERAL, args_of, hashed, is_named, op_of
from owl2vec_spark.graph.limits import capped_pairs
from owl2vec_spark.graph.properties import HIERARCHY, directed
from owl2vec_spark.graph.schema import Schema
from owl2vec_spark.graph.tables import Edge, Reading, among, are_named, begins, rows_of

SAME_AS, DISJOINT_WITH = OWL + "sameAs", OWL + "disjointWith"

# Half of an edge, which two axioms about one `key` give together. `term` is the Domain or Range
# of the key; a class whose `relation` has the key as its "value"; or a "type" of the key.
HALVES = pa.schema([(name, pa.string()) for name in ("key", "role", "term", "relation")])
# For the subject's half: the object's, the edge's reading, and the cap.
_OTHER_HALF = {
    "Domain": ("Range", Reading.SIGNATURE, "capped_domain_ranges"),
    "value": ("type", Reading.LOOSE, "capped_value_types"),
}


def join_halves(halves: pa.Table, counts: Counter[str]) -> Iterator[Edge]:
    """r has domain A and range B; A ⊑ r value b and b : B."""
    wanted = halves["key"].filter(among(halves["role"], _OTHER_HALF))
    found = defaultdict(list)
    for key, role, term, relation in rows_of(halves.filter(among(halves["key"], wanted))):
        found[key, role].append((term, relation))
    for (key, role), subjects in found.items():
        if role in _OTHER_HALF:
            other, reading, cap = _OTHER_HALF[role]
            for start, end in capped_pairs(subjects, found.get((key, other), ()), counts, cap):
                yield start[0], start[1], end[0], "", reading


def are_plain(edges: pa.Table) -> np.ndarray:
    """Which edges are between named entities, or to a literal, and are no tautology."""
    subject, predicate, value = edges.columns[:3]
    trivial = np.array(pc.equal(subject, value), bool) & among(predicate, [SUBCLASS_OF, SAME_AS])
    return are_named(subject) & are_named(predicate) & ~begins(value, BLANK) & ~trivial


class Projection:
    """The rules for single axioms, but for A ⊑ B and a : A. A row may be listed more than once."""

    def __init__(self, schema: Schema) -> None:
        self._is_class, self._data_properties = schema.is_class, schema.data_properties
        self.edges: list[Edge] = []
        self.links: list[Edge] = []  # those that are no edge
        self.halves: list[tuple[str, str, str, str]] = []

    def add(self, axiom: Axiom) -> str | None:
        """Project an axiom. If it gives no edge, return its form, such as `SubClassOf max`."""
        kind, before = axiom[0], len(self.edges)
        if kind in ("Domain", "Range"):
            if kind == "Domain" or axiom[1] not in self._data_properties:
                relation = directed(axiom[1])
                for named in self._named_in(axiom[2], ("and", "or")):
                    self.halves.append((relation, kind, named, relation))
            return None
        if kind == "ClassAssertion":
            self.halves += [(axiom[1], "type", t, "") for t in self._named_in(axiom[2], ("and",))]
        elif kind in ("DisjointClasses", "DisjointUnion"):
            self.links += self._disjointness(axiom[1 + (kind == "DisjointUnion") :])
        self.edges += self._edges(axiom)
        if len(self.edges) > before or kind in HIERARCHY:
            return None
        return " ".join([kind, *dict.fromkeys(filter(None, map(op_of, axiom[1:])))])

    def _disjointness(self, members: tuple[str, ...]) -> Iterator[Edge]:
        """It gives no edge, but it rules suggestions out."""
        named = list(filter(self._is_class, members))
        if len(named) == 2:
            yield named[0], DISJOINT_WITH, named[1], "disjoint", Reading.NO_EDGE
        elif len(named) > 2:
            # Pairs would grow with the square of the set.
            group = hashed(DISJOINT_WITH, *named)
            yield from (
                (one, DISJOINT_WITH, group, "disjoint_set", Reading.NO_EDGE) for one in named
            )

    def _edges(self, axiom: Axiom) -> Iterator[Edge]:
        match axiom:
            case ("Assertion", subject, relation, value):
                yield subject, relation, value, "assertion", Reading.ASSERTION
            case ("SubClassOf", sub, sup) if self._is_class(sub):
                yield from self._superclass(sub, SUBCLASS_OF, sup, "restriction")
            case ("SubClassOf", sub, sup) if self._is_class(sup):
                yield from self._subclass(sub, sup)
            case ("EquivalentClasses", first, second) if self._is_class(first):
                yield from self._equivalence(first, second)
            case ("DisjointUnion", whole, *parts) if self._is_class(whole):
                for part in parts:
                    yield from self._subclass(part, whole)
            case ("ClassAssertion", individual, kind) if is_named(individual):
                yield from self._superclass(individual, TYPE, kind, "restriction")
            case ("SameIndividual", first, second):
                yield first, SAME_AS, second, "assertion", Reading.LOOSE
                yield second, SAME_AS, first, "assertion", Reading.LOOSE

    def _equivalence(self, named: str, other: str) -> Iterator[Edge]:
        """A ≡ X is A ⊑ X and X ⊑ A."""
        if self._is_class(other):
            yield named, SUBCLASS_OF, other, "equivalent", Reading.LOOSE
            yield other, SUBCLASS_OF, named, "equivalent", Reading.LOOSE
            return
        yield from self._superclass(named, SUBCLASS_OF, other, "differentia")
        if op_of(other) in ("or", "oneOf"):
            yield from self._subclass(other, named)

    def _superclass(self, subject: str, predicate: str, term: str, via: str) -> Iterator[Edge]:
        """A ⊑ X1 and … Xn, each Xi on its own; A ⊑ Q r.D; A ⊑ r value b. Likewise for a : X."""
        if self._is_class(term):
            via = "type_conjunct" if predicate == TYPE else "conjunct"
            yield subject, predicate, term, via, Reading.LOOSE
        elif op_of(term) == "and":
            for operand in args_of(term):
                yield from self._superclass(subject, predicate, operand, via)
        else:
            yield from self._restriction(subject, term, via, certain=True)

    def _subclass(self, term: str, parent: str) -> Iterator[Edge]:
        """B or C ⊑ A; {a, b} ⊑ A; Q r.D ⊑ A."""
        op = op_of(term)
        if self._is_class(term):
            yield term, SUBCLASS_OF, parent, "member", Reading.LOOSE
        elif op == "or":
            for operand in args_of(term):
                yield from self._subclass(operand, parent)
        elif op == "oneOf":
            yield from ((one, TYPE, parent, "member", Reading.LOOSE) for one in args_of(term))
        elif op != "value":
            yield from self._restriction(parent, term, "restriction", certain=False)

    def _restriction(self, subject: str, term: str, via: str, certain: bool) -> Iterator[Edge]:
        """Q r.D, where Q is some, only, or a qualified cardinality of at least one; r value b.

        `certain` holds while every instance of the subject must have such a successor.
        """
        op, args = op_of(term), args_of(term)
        if op == "value":
            relation = directed(args[0])
            yield subject, relation, args[1], via, Reading.SOME if certain else Reading.LOOSE
            self.halves.append((args[1], "value", subject, relation))
        elif op in ("some", "only") or (op in ("min", "exactly") and _at_least_one(args)):
            certain = certain and op != "only"
            yield from self._filler(subject, directed(args[0]), args[-1], via, certain)

    def _filler(
        self, subject: str, relation: str, term: str, via: str, certain: bool
    ) -> Iterator[Edge]:
        """Each named class in D, through and/or. A nested restriction also starts at A."""
        op = op_of(term)
        if self._is_class(term) and relation not in self._data_properties:
            yield subject, relation, term, via, Reading.SOME if certain else Reading.LOOSE
        elif op in ("and", "or"):
            for operand in args_of(term):
                yield from self._filler(subject, relation, operand, via, certain and op == "and")
        elif op == "oneOf":
            yield from ((subject, relation, one, via, Reading.LOOSE) for one in args_of(term))
        else:
            yield from self._restriction(subject, term, via, certain=False)

    def _named_in(self, term: str, through: tuple[str, ...]) -> Iterator[str]:
        if self._is_class(term):
            yield term
        elif op_of(term) in through:
            for operand in args_of(term):
                yield from self._named_in(operand, through)


def _at_least_one(args: tuple[str, ...]) -> bool:
    return len(args) == 3 and args[1].removeprefix(LITERAL).strip("+0 ") != ""
