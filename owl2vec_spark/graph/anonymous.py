"""Names for anonymous individuals that depend on neither the parser nor the run."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from owl2vec_spark.graph.expressions import BLANK, Triple, hashed
from owl2vec_spark.graph.tables import encoded, in_order, table_of
from owl2vec_spark.spark.datasets import Part

_ROUNDS = 8
# A group of anonymous individuals goes by its least label.
_SHAPES = pa.schema([("shape", pa.string()), ("group", pa.string()), ("home", pa.int32())])


def name_anonymous(
    triples: Iterable[Triple], expressions: Container[str], ranks: Mapping[str, int]
) -> dict[str, str]:
    """A distinct name for each blank node that is not an expression.

    Groups of one shape differ by their rank. With several partitions, `ranks` gives that.
    """
    names: dict[str, str] = {}
    twins: Counter[str] = Counter()
    for shape, members in _shapes(triples, expressions):
        rank = str(ranks.get(min(members), twins[shape]))
        names |= {node: hashed(shape, rank, str(at)) for at, node in enumerate(members)}
        twins[shape] += 1
    return names


def list_shapes(triples: Iterable[Triple], expressions: Container[str], home: int) -> pa.Table:
    return table_of(((s, min(nodes), home) for s, nodes in _shapes(triples, expressions)), _SHAPES)


def rank_twins(part: Part, shapes: pa.Table) -> dict[str, Any]:
    """Tell each group's partition the group's rank among those of its shape."""
    shapes = in_order(shapes)
    codes = encoded(shapes["shape"])[1]
    ranks = np.arange(len(codes)) - np.searchsorted(codes, codes)
    twins = pa.table({"group": shapes["group"], "rank": ranks})
    return {"twins": part.to(twins, np.asarray(shapes["home"]))}


def _shapes(
    triples: Iterable[Triple], expressions: Container[str]
) -> Iterator[tuple[str, list[str]]]:
    """For each connected group of anonymous individuals, a hash of its shape and its members."""
    around: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for subject, predicate, value in triples:
        if subject.startswith(BLANK) and subject not in expressions:
            around[subject].add((">" + predicate, value))
        if value.startswith(BLANK) and value not in expressions:
            around[value].add(("<" + predicate, subject))
    for first in sorted(around):
        group, pending = {}, [first]
        while pending:
            if (node := pending.pop()) in around:
                group[node] = around.pop(node)
                pending.extend(other for _, other in group[node])
        if group:
            yield _shape(group)


def _shape(around: dict[str, set[tuple[str, str]]]) -> tuple[str, list[str]]:
    """Colour refinement tells nodes apart by their surroundings. Those that stay alike are put in
    the order of a traversal, so that twin structures keep their own members together.
    """
    colours = dict.fromkeys(around, BLANK)

    def colour(node: str) -> str:
        return colours.get(node, BLANK) if node.startswith(BLANK) else node

    for _ in range(_ROUNDS):
        told_apart = len(set(colours.values()))
        colours = {
            node: hashed(colours[node], *sorted(edge + colour(other) for edge, other in edges))
            for node, edges in around.items()
        }
        if len(set(colours.values())) in (told_apart, len(colours)):
            break

    members: dict[str, None] = {}
    pending = [min(around, key=lambda node: (colours[node], node))]
    while pending:
        node = pending.pop()
        if node in around and node not in members:
            members[node] = None
            neighbours = sorted((edge, colour(other), other) for edge, other in around[node])
            pending.extend(other for _, _, other in neighbours)
    return hashed(*sorted(colours.values())), list(members)
