"""The projection strategy: each axiom as edges between named entities."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from owl2vec_spark.data.namespaces import OWL, SUBCLASS_OF, TYPE
from owl2vec_spark.graph.axioms import Axiom, Axioms
from owl2vec_spark.graph.expressions import LITERAL, Triple, args_of, hashed, is_named, op_of
from owl2vec_spark.graph.limits import capped_pairs
from owl2vec_spark.graph.properties import Edge, PropertyHierarchy, Reading, directed, follow_chains

SAME_AS = OWL + "sameAs"
DISJOINT_WITH = OWL + "disjointWith"

# The property axioms, which shape other axioms' edges and give none of their own.
_HIERARCHY = {
    "SubPropertyOf",
    "EquivalentProperties",
    "InverseProperties",
    "Symmetric",
    "PropertyChain",
}
_ON_PROPERTIES = {*_HIERARCHY, "Domain", "Range"}


@dataclass
class Projection:
    """An edge or link may be listed more than once."""

    edges: list[Triple]
    links: list[tuple[str, str, str, str]]  # schemas.LINKS
    no_edge: Counter[str]


def project_axioms(
    axioms: Axioms, class_inverses: bool, excluded: frozenset[str], counts: Counter[str]
) -> Projection:
    rules = _Rules(axioms)
    direct: list[Edge] = list(rules.domains_and_ranges(counts))
    no_edge: Counter[str] = Counter()
    for axiom in axioms.axioms:
        before = len(direct)
        direct.extend(rules.edges(axiom))
        if len(direct) == before and axiom[0] not in _ON_PROPERTIES:
            no_edge[_kind(axiom)] += 1
    direct.extend(rules.value_types(counts))
    direct = [edge for edge in direct if edge[1] not in excluded]
    plain = [edge for edge in direct if _is_plain(edge[0], edge[1], edge[2])]
    links = [edge[:4] for edge in plain if edge[3] and is_named(edge[2])]

    schema = [(a[0], *map(directed, a[1:])) for a in axioms.axioms if a[0] in _HIERARCHY]
    hierarchy = PropertyHierarchy(schema, class_inverses)
    counts["capped_chains"] += hierarchy.capped_chains
    claims = {(s, directed(p), o, r) for s, p, o, _, r in direct if p not in (SUBCLASS_OF, TYPE)}
    related = dict.fromkeys(hierarchy.expand(claims, counts))
    chained = follow_chains(hierarchy, related, counts) if hierarchy.chains else ()
    derived = chain((edge[:3] for edge in related), chained)
    return Projection(
        [edge[:3] for edge in plain if edge[1] in (SUBCLASS_OF, TYPE)]
        + [edge for edge in derived if _is_plain(*edge) and edge[1] not in excluded],
        [*links, *_disjointness(axioms)],
        no_edge,
    )


def _disjointness(axioms: Axioms) -> Iterator[tuple[str, str, str, str]]:
    """Disjointness gives no edge, but it rules suggestions out."""
    for axiom in axioms.axioms:
        if axiom[0] in ("DisjointClasses", "DisjointUnion"):
            members = axiom[1:] if axiom[0] == "DisjointClasses" else axiom[2:]
            named = [member for member in members if member in axioms.classes]
            if len(named) == 2:
                yield named[0], DISJOINT_WITH, named[1], "disjoint"
            elif len(named) > 2:
                # Pairs would grow with the square of the set.
                group = hashed(DISJOINT_WITH, *named)
                yield from ((member, DISJOINT_WITH, group, "disjoint_set") for member in named)


def _is_plain(subject: str, predicate: str, value: str) -> bool:
    """Whether an edge is between named entities, or to a literal, and is no tautology."""
    if subject == value and predicate in (SUBCLASS_OF, SAME_AS):
        return False
    return is_named(subject) and is_named(predicate) and not value.startswith("_:")


def _kind(axiom: Axiom) -> str:
    """An axiom's kind with its outermost operators, such as `SubClassOf max`."""
    return " ".join([axiom[0], *dict.fromkeys(filter(None, map(op_of, axiom[1:])))])


class _Rules:
    def __init__(self, axioms: Axioms) -> None:
        self._axioms = axioms
        self._classes = axioms.classes
        self._values: dict[str, list[tuple[str, str]]] = defaultdict(list)
        self._types: dict[str, list[str]] = defaultdict(list)
        for axiom in axioms.axioms:
            if axiom[0] == "ClassAssertion":
                self._types[axiom[1]].extend(self._named_in(axiom[2], ("and",)))

    def edges(self, axiom: Axiom) -> Iterator[Edge]:
        match axiom:
            case ("SubClassOf", sub, sup) if sub in self._classes:
                if sup in self._classes:
                    yield sub, SUBCLASS_OF, sup, "subclass", Reading.LOOSE
                else:
                    yield from self._superclass(sub, SUBCLASS_OF, sup, "restriction")
            case ("SubClassOf", sub, sup) if sup in self._classes:
                yield from self._subclass(sub, sup)
            case ("EquivalentClasses", first, second) if first in self._classes:
                yield from self._equivalence(first, second)
            case ("DisjointUnion", whole, *parts) if whole in self._classes:
                for part in parts:
                    yield from self._subclass(part, whole)
            case ("ClassAssertion", individual, kind) if is_named(individual):
                if kind in self._classes:
                    yield individual, TYPE, kind, "type", Reading.LOOSE
                else:
                    yield from self._superclass(individual, TYPE, kind, "restriction")
            case ("SameIndividual", first, second):
                yield first, SAME_AS, second, "assertion", Reading.LOOSE
                yield second, SAME_AS, first, "assertion", Reading.LOOSE
            case ("Assertion", subject, relation, value):
                yield subject, relation, value, "assertion", Reading.ASSERTION

    def _equivalence(self, named: str, other: str) -> Iterator[Edge]:
        """A ≡ X is A ⊑ X and X ⊑ A."""
        if other in self._classes:
            yield named, SUBCLASS_OF, other, "equivalent", Reading.LOOSE
            yield other, SUBCLASS_OF, named, "equivalent", Reading.LOOSE
            return
        yield from self._superclass(named, SUBCLASS_OF, other, "differentia")
        if op_of(other) in ("or", "oneOf"):
            yield from self._subclass(other, named)

    def _superclass(self, subject: str, predicate: str, term: str, via: str) -> Iterator[Edge]:
        """A ⊑ X1 and … Xn, each Xi on its own; A ⊑ Q r.D; A ⊑ r value b. Likewise for a : X."""
        if term in self._classes:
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
        if term in self._classes:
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
            yield subject, args[0], args[1], via, Reading.SOME if certain else Reading.LOOSE
            self._values[args[1]].append((subject, directed(args[0])))
        elif op in ("some", "only") or (op in ("min", "exactly") and _at_least_one(args)):
            yield from self._filler(subject, args[0], args[-1], via, certain and op != "only")

    def _filler(
        self, subject: str, relation: str, term: str, via: str, certain: bool
    ) -> Iterator[Edge]:
        """Each named class in D, through and/or. A nested restriction also starts at A."""
        op = op_of(term)
        if term in self._classes:
            yield subject, relation, term, via, Reading.SOME if certain else Reading.LOOSE
        elif op in ("and", "or"):
            for operand in args_of(term):
                yield from self._filler(subject, relation, operand, via, certain and op == "and")
        elif op == "oneOf":
            yield from ((subject, relation, one, via, Reading.LOOSE) for one in args_of(term))
        else:
            yield from self._restriction(subject, term, via, certain=False)

    def value_types(self, counts: Counter[str]) -> Iterator[Edge]:
        """A ⊑ r value b, and b : B."""
        for value, users in self._values.items():
            types = self._types.get(value, ())
            for (subject, relation), kind in capped_pairs(
                users, types, counts, "capped_value_types"
            ):
                yield subject, relation, kind, "", Reading.LOOSE

    def domains_and_ranges(self, counts: Counter[str]) -> Iterator[Edge]:
        """r has domain A and range B, also for the named members of unions."""
        ends: dict[str, dict[str, list[str]]] = {"Domain": {}, "Range": {}}
        for axiom in self._axioms.axioms:
            if axiom[0] in ends:
                named = self._named_in(axiom[2], ("and", "or"))
                ends[axiom[0]].setdefault(axiom[1], []).extend(named)
        for relation, domains in ends["Domain"].items():
            ranges = ends["Range"].get(relation, ())
            for domain, target in capped_pairs(domains, ranges, counts, "capped_domain_ranges"):
                yield domain, relation, target, "", Reading.SIGNATURE

    def _named_in(self, term: str, through: tuple[str, ...]) -> Iterator[str]:
        if term in self._classes:
            yield term
        elif op_of(term) in through:
            for operand in args_of(term):
                yield from self._named_in(operand, through)


def _at_least_one(args: tuple[str, ...]) -> bool:
    return len(args) == 3 and args[1].removeprefix(LITERAL).strip("+0 ") != ""
