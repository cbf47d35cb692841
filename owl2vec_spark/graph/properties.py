"""Edges that the hierarchy of properties adds to a projection."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
import pyarrow as pa

from owl2vec_spark.data.namespaces import SUBCLASS_OF, TYPE
from owl2vec_spark.graph.axioms import Axiom
from owl2vec_spark.graph.expressions import KEYWORD, LITERAL, args_of, op_of
from owl2vec_spark.graph.limits import MAX_CHAIN_LENGTH, MAX_FACTOR
from owl2vec_spark.graph.tables import Column, Reading, among, distinct, rows_of
from owl2vec_spark.graph.vocabulary import BROADER, BUILT_IN, NARROWER

HIERARCHY = {
    "SubPropertyOf",
    "EquivalentProperties",
    "InverseProperties",
    "Symmetric",
    "PropertyChain",
}
# Before a property, the mark of its inverse. It is no name, so it never reaches the graph.
INVERSE = KEYWORD


def directed(term: str) -> str:
    """A property as its IRI, behind the INVERSE mark if it is read backwards."""
    return _flipped(directed(args_of(term)[0])) if op_of(term) == "inverse" else str(term)


def _flipped(relation: str) -> str:
    return relation[1:] if relation.startswith(INVERSE) else INVERSE + relation


class PropertyHierarchy:
    """s ⊑ r, s ≡ r, s inverse of r, and r symmetric, closed under one another, and the chains.

    Each axiom is its kind and its `directed` properties.
    """

    def __init__(self, axioms: Iterable[Axiom], class_inverses: bool) -> None:
        self._class_inverses = class_inverses
        self._parents: dict[str, list[str]] = defaultdict(list)
        self._closures: dict[str, list[str]] = {}
        self.chains: dict[str, list[Axiom]] = defaultdict(list)  # by their first step
        self.capped_chains = 0
        for kind, *terms in sorted({*axioms, ("InverseProperties", BROADER, NARROWER)}):
            if kind in ("SubPropertyOf", "EquivalentProperties"):
                self._include(terms[0], terms[-1], kind != "SubPropertyOf")
            elif kind in ("InverseProperties", "Symmetric"):
                self._include(terms[0], _flipped(terms[-1]), True)
            elif len(terms) > 1:
                alike = self.chains[terms[1]]
                if len(alike) < MAX_FACTOR and len(terms) <= MAX_CHAIN_LENGTH + 1:
                    alike.append(tuple(terms))
                else:
                    self.capped_chains += 1

    def _include(self, sub: str, sup: str, both_ways: bool) -> None:
        if sup.removeprefix(INVERSE).startswith(BUILT_IN):
            return
        self._parents[sub].append(sup)
        self._parents[_flipped(sub)].append(_flipped(sup))
        if both_ways:
            self._include(sup, sub, False)

    def _closure(self, relation: str) -> list[str]:
        """A property and those above it, the nearest first, up to one more than the cap."""
        if relation not in self._closures:
            found, seen = [relation], {relation}
            for sub in found:
                new = (sup for sup in self._parents.get(sub, ()) if sup not in seen)
                for sup in islice(new, MAX_FACTOR + 1 - len(found)):
                    found.append(sup)
                    seen.add(sup)
            self._closures[relation] = found
        return self._closures[relation]

    def leading_to(self, steps: set[str], predicates: Column) -> list[str]:
        """Those of some predicates whose edges give edges of these properties, either way round."""
        steps = steps | set(map(_flipped, steps))
        return [
            p for p in predicates.unique().to_pylist() if not steps.isdisjoint(self._closure(p))
        ]

    def expand(self, edges: pa.Table, counts: Counter[str]) -> Iterator[tuple[str, str, str, int]]:
        """(x s y) gives (x r y), and (y r x) where the edge can be read backwards."""
        projected = np.asarray(edges["reading"]) > Reading.VERBATIM
        claims = edges.drop(["via"]).filter(
            projected & ~among(edges["predicate"], [SUBCLASS_OF, TYPE])
        )
        for subject, predicate, value, reading in rows_of(distinct(claims)):
            closure = self._closure(predicate)
            if len(closure) > MAX_FACTOR:
                counts["capped_sub_properties"] += 1
            for relation in closure[:MAX_FACTOR]:
                if not relation.startswith(INVERSE):
                    yield subject, relation, value, reading
                elif value.startswith(LITERAL):
                    continue
                elif reading >= Reading.SIGNATURE:
                    yield value, relation[1:], subject, reading
                elif self._class_inverses:
                    yield value, relation[1:], subject, Reading.LOOSE
