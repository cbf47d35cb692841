"""Which entities are embedded: the filters by prefix, namespace and branch, and the seed list."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.config import Settings
from owl2vec_spark.data import hierarchy
from owl2vec_spark.data.arrays import Ints
from owl2vec_spark.data.graph import checksums, digest_of
from owl2vec_spark.data.namespaces import STANDARD_PREFIXES, contract
from owl2vec_spark.errors import InputError
from owl2vec_spark.graph.finding import Finder
from owl2vec_spark.graph.tables import among, begins, stacked, strings
from owl2vec_spark.graph.vocabulary import BROADER, NARROWER
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Dataset, Part
from owl2vec_spark.spark.graphs import GraphParts
from owl2vec_spark.storage.location import Location

_MOST_LISTED = 20


def select(
    flow: Flow, graph: GraphParts, sums: Counter[str], namespaces: Dataset, settings: Settings
) -> GraphParts:
    """Narrow the `selected` and `seed` columns, and take the digest from the tables' checksums.

    An entity must pass every filter given.
    """
    inputs, seeds = {"nodes": graph.nodes, "namespaces": namespaces}, None
    if settings.only_branches or settings.seeds:
        finder = Finder(flow, graph, settings.only_branches)
    elif not (settings.only_prefixes or settings.only_namespaces):
        return replace(graph, digest=digest_of(sums))
    if settings.only_branches:
        inputs["inside"] = _branches(flow, graph, finder, list(settings.only_branches))
    if settings.seeds:
        seeds = finder.resolve_file(place := Location.of(settings.seeds, flow.spark))
    constants: dict[str, Any] = {"settings": settings, "prefixes": graph.prefixes, "seeds": seeds}
    out = flow.step(_narrow, inputs, through_files=True, starts=graph.starts, **constants)

    for option in ("only_prefixes", "only_namespaces"):
        for value in getattr(settings, option):
            if not any(value in matched for matched, _ in out[option]):
                present = sorted(set().union(*(some for _, some in out[option])))
                known = ", ".join(present[:_MOST_LISTED]) or "none"
                raise InputError(
                    f"{option}: no entity matches {value!r}. The ontology has: {known}."
                )
    if not any(out["any"]):
        raise InputError("There is nothing to embed: no entity passes all of the filters.")
    if len(left_out := np.concatenate(out["left_out"])):
        node = int(np.searchsorted(finder.ids, left_out[0]))
        raise InputError(f"{place}: {finder.index.why_no_vector(node)}")
    digest = digest_of({**sums, "nodes": sum(out["checksum"])})
    return replace(graph, nodes=out["nodes"], digest=digest)


def _narrow(
    part: Part,
    nodes: pa.Table,
    namespaces: pa.Table,
    settings: Settings,
    prefixes: Mapping[str, str],
    seeds: Ints | None,
    starts: list[int],
    inside: pa.Table | None = None,
) -> dict[str, Any]:
    ids, names = starts[part.number] + np.arange(len(nodes)), nodes["name"]
    selected = np.array(nodes["selected"], bool)
    live = names.filter(selected if settings.only_prefixes else np.zeros_like(selected))
    own = strings(contract(name, prefixes).split(":")[0].lower() for name in live.to_pylist())
    by_prefix = {
        p: live.filter(_has_prefix(live, own, p, prefixes)) for p in settings.only_prefixes
    }
    spaces = pc.utf8_lower(namespaces["object"])
    by_space = {
        n: namespaces["subject"].filter(among(spaces, [n.lower()]))
        for n in settings.only_namespaces
    }
    out: dict[str, Any] = {}
    for option, members, present in (
        ("only_prefixes", by_prefix, own),
        ("only_namespaces", by_space, namespaces["object"]),
    ):
        matched = [value for value, some in members.items() if len(some)]
        out[option] = matched, sorted(present.unique().to_pylist())[:_MOST_LISTED]
        if members:
            selected &= among(names, stacked(*members.values()))
    if inside is not None:
        selected &= np.isin(ids, np.asarray(inside["node"]))
    listed = selected if seeds is None else np.isin(ids, seeds)
    nodes = nodes.drop(["selected", "seed"]).append_column("selected", pa.array(selected))
    nodes = nodes.append_column("seed", pa.array(selected & listed))
    checksum = checksums({"nodes": nodes}, starts[part.number])["nodes"]
    left_out = ids[listed & ~selected][:1]
    return out | {"nodes": nodes, "any": selected.any(), "left_out": left_out, "checksum": checksum}


def _has_prefix(names: Any, own: Any, prefix: str, prefixes: Mapping[str, str]) -> np.ndarray:
    """By a name's own CURIE, by a prefix that the ontology declares, or by the start of its IRI."""
    if ":" in prefix.rstrip(":"):
        return begins(names, prefix)
    prefix = prefix.lower().rstrip(":_")
    matches = among(own, [prefix])
    for namespace in (
        space
        for short, space in (STANDARD_PREFIXES | dict(prefixes)).items()
        if short.lower() == prefix
    ):
        matches |= begins(names, namespace)
    return matches


def _branches(flow: Flow, graph: GraphParts, finder: Finder, roots: list[str]) -> Dataset:
    """The ids of some terms and all below them. Each step follows links to the partition's edge."""
    skos: dict[str, Any] = {"broader": finder.id_of(BROADER), "narrower": finder.id_of(NARROWER)}
    tops = finder.resolve(roots)
    out = flow.step(_downward, graph.tables("links"), starts=graph.starts, tops=tops, **skos)
    inputs = {**out, "inside": Dataset(out["reached"].schema)}
    while inputs["reached"].rows:
        inputs |= flow.step(_descend, inputs, starts=graph.starts)
    return inputs["inside"]


def _downward(
    part: Part, links: pa.Table, starts: list[int], tops: Ints, broader: Ints, narrower: Ints
) -> dict[str, Any]:
    def asserted(predicate: Ints) -> Ints:
        rows = links.filter(np.isin(np.asarray(links["predicate"]), predicate))
        return hierarchy.pairs(rows, "assertion")

    upward = hierarchy.pairs(links, *hierarchy.SUBSUMING, *hierarchy.TYPING, "member")
    children, parents = np.concatenate([upward, asserted(broader), asserted(narrower)[:, ::-1]]).T
    return {
        "below": part.by_range(pa.table({"parent": parents, "child": children}), "parent", starts),
        "reached": part.by_range(pa.table({"node": tops}), "node", starts),
    }


def _descend(
    part: Part, below: pa.Table, reached: pa.Table, inside: pa.Table, starts: list[int]
) -> dict[str, Any]:
    first, size = starts[part.number], starts[part.number + 1] - starts[part.number]
    pairs = np.stack([np.asarray(column) for column in below.columns], axis=1) - first
    is_local = (pairs[:, 1] >= 0) & (pairs[:, 1] < size)
    before, new = np.asarray(inside["node"]), np.unique(np.asarray(reached["node"])) - first
    if len(new):
        start = hierarchy.adjacency(np.stack([0 * new, new], axis=1), size)[0]
        new = hierarchy.reachable(start, hierarchy.adjacency(pairs[is_local], size)).indices
        new = np.setdiff1d(new, before - first)
    onward = first + pairs[~is_local & np.isin(pairs[:, 0], new), 1]
    return {
        "inside": pa.table({"node": np.concatenate([before, first + new])}),
        "reached": part.by_range(pa.table({"node": onward}), "node", starts),
    }
