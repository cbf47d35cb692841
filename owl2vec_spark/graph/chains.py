"""s1 ∘ … ∘ sn ⊑ r: a path along those properties from x to y gives (x r y).

A path waits at the owner of its last node, which has that node's hops, and grows by one a step.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from owl2vec_spark.data import schemas
from owl2vec_spark.graph.expressions import Triple
from owl2vec_spark.graph.limits import MAX_FACTOR, capped_pairs
from owl2vec_spark.graph.properties import INVERSE, PropertyHierarchy
from owl2vec_spark.graph.ranges import Ranges
from owl2vec_spark.graph.tables import Reading, among, rows_of, table_of
from owl2vec_spark.spark.datasets import Part

# `chain` is the implied property, and then the steps that are still to be taken. `grown` is how
# many times over the earlier steps have multiplied the paths.
PATHS = pa.schema(
    {
        "subject": pa.string(),
        "object": pa.string(),
        "chain": pa.list_(pa.string()),
        "grown": pa.int32(),
    }
)
_Path = tuple[str, str, tuple[str, ...], int]


def start_chains(edges: pa.Table, hierarchy: PropertyHierarchy, ranges: Ranges) -> dict[str, Any]:
    later = {step for chains in hierarchy.chains.values() for chain in chains for step in chain[2:]}
    wanted = hierarchy.leading_to({*later, *hierarchy.chains}, edges["predicate"])
    hops = []
    for s, p, o, reading in hierarchy.expand(
        edges.filter(among(edges["predicate"], wanted)), Counter()
    ):
        if reading in (Reading.SOME, Reading.ASSERTION):
            hops.append((s, p, o))
        if reading == Reading.ASSERTION:
            hops.append((o, INVERSE + p, s))
    paths = [(s, o, (c[0], *c[2:]), 1) for s, p, o in hops for c in hierarchy.chains.get(p, ())]
    sent = ranges.send(table_of((hop for hop in hops if hop[1] in later), schemas.EDGES))
    return {"hops": sent, "about_hops": ranges.ask(sent), **_sent(paths, ranges)}


def extend_chains(part: Part, paths: pa.Table, hops: pa.Table, ranges: Ranges) -> dict[str, Any]:
    counts: Counter[str] = Counter()
    return {**_sent(list(_extended(paths, hops, counts)), ranges), "counts": counts}


def finish_chains(paths: pa.Table, hops: pa.Table, counts: Counter[str]) -> Iterator[Triple]:
    """The edges of paths that lack one hop at most."""
    for start, end, (implied,), _ in _extended(paths, hops, counts):
        yield (end, implied[1:], start) if implied.startswith(INVERSE) else (start, implied, end)


def _sent(paths: list[_Path], ranges: Ranges) -> dict[str, Any]:
    sent = ranges.send(table_of(paths, PATHS), "object")
    lacking = max((len(chain) - 1 for _, _, chain, _ in paths), default=0)
    return {"paths": sent, "about_paths": ranges.ask(sent), "lacking": lacking}


def _extended(paths: pa.Table, hops: pa.Table, counts: Counter[str]) -> Iterator[_Path]:
    waiting, ends, grown = defaultdict(set), defaultdict(set), Counter[tuple[str, str]]()
    for start, end, (implied, *steps), factor in rows_of(paths):
        if steps:
            waiting[hop := (end, steps[0])].add((start, (implied, *steps[1:])))
            grown[hop] = max(grown[hop], factor)
        else:
            yield start, end, (implied,), factor
    for node, step, end in rows_of(hops):
        ends[node, step].add(end)
    for hop in waiting.keys() & ends.keys():
        factor = min(grown[hop] * min(len(waiting[hop]), len(ends[hop])), MAX_FACTOR)
        pairs = capped_pairs(waiting[hop], ends[hop], counts, "capped_chains", grown[hop])
        yield from ((start, end, chain, factor) for (start, chain), end in pairs)
