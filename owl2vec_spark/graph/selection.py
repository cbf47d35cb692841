"""Which entities are embedded: the filters by prefix, namespace and branch, and the seed list."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.config import Settings
from owl2vec_spark.data import hierarchy
from owl2vec_spark.data.graph import OntologyGraph
from owl2vec_spark.data.namespaces import contract
from owl2vec_spark.data.terms import TermIndex
from owl2vec_spark.errors import InputError
from owl2vec_spark.graph.vocabulary import BROADER, NARROWER
from owl2vec_spark.storage.lists import read_rows
from owl2vec_spark.storage.location import Location


def select(
    graph: OntologyGraph,
    settings: Settings,
    namespaces: Iterable[tuple[str, str]],
    seeds: Location | None,
) -> OntologyGraph:
    """Narrow a graph's `selected` and `seed` columns. An entity must pass every filter given."""
    selected = np.array(graph.nodes["selected"])
    if settings.only_prefixes:
        selected &= _with_prefixes(graph, settings.only_prefixes, selected)
    if settings.only_namespaces:
        selected &= _in_namespaces(graph, settings.only_namespaces, list(namespaces))
    if settings.only_branches:
        selected &= _in_branches(graph, settings.only_branches)
    if not selected.any():
        raise InputError("There is nothing to embed: no entity passes all of the filters.")
    seed = selected & _listed(graph, seeds, selected) if seeds else selected
    nodes = graph.nodes.drop(["selected", "seed"]).append_column("selected", pa.array(selected))
    return replace(graph, nodes=nodes.append_column("seed", pa.array(seed)))


def _with_prefixes(graph: OntologyGraph, wanted: tuple[str, ...], among: np.ndarray) -> np.ndarray:
    names = graph.nodes["name"]
    own = np.array([contract(n, graph.prefixes).split(":")[0].lower() for n in names.to_pylist()])
    chosen = np.zeros(len(names), bool)
    for prefix in wanted:
        matches = own == prefix.lower().rstrip(":_")
        if ":" in prefix.rstrip(":"):
            matches = np.array(pc.starts_with(names, prefix))
        if not (matches & among).any():
            raise _nothing("only_prefixes", prefix, own[among])
        chosen |= matches
    return chosen


def _in_namespaces(
    graph: OntologyGraph, wanted: tuple[str, ...], namespaces: list[tuple[str, str]]
) -> np.ndarray:
    members = []
    for name in wanted:
        if not (found := [iri for iri, own in namespaces if own.lower() == name.lower()]):
            raise _nothing("only_namespaces", name, [own for _, own in namespaces])
        members += found
    return np.array(pc.is_in(graph.nodes["name"], pa.array(members)))


def _nothing(option: str, value: str, present: Iterable[str]) -> InputError:
    known = ", ".join(sorted(set(present))[:20]) or "none"
    return InputError(f"{option}: no entity matches {value!r}. The ontology has: {known}.")


def _in_branches(graph: OntologyGraph, roots: tuple[str, ...]) -> np.ndarray:
    index = TermIndex(graph)
    predicates = graph.nodes["name"].take(graph.links["predicate"])
    upward = np.concatenate(
        [
            hierarchy.pairs(graph.links, *hierarchy.SUBSUMING, *hierarchy.TYPING, "member"),
            hierarchy.pairs(graph.links.filter(pc.equal(predicates, BROADER)), "assertion"),
            hierarchy.pairs(graph.links.filter(pc.equal(predicates, NARROWER)), "assertion")[
                :, ::-1
            ],
        ]
    )
    size = graph.nodes.num_rows
    start = hierarchy.adjacency(np.array([(0, index.resolve(root)) for root in roots]), size)[0]
    return hierarchy.reachable(start, hierarchy.adjacency(upward[:, ::-1], size)).toarray()[0]


def _listed(graph: OntologyGraph, place: Location, selected: np.ndarray) -> np.ndarray:
    index = TermIndex(graph)
    listed = np.zeros(len(selected), bool)
    listed[index.resolve_all([row[0] for row in read_rows(place, index.knows)], place)] = True
    if (left_out := np.flatnonzero(listed & ~selected)).size:
        raise InputError(f"{place}: {index.why_no_vector(int(left_out[0]))}")
    return listed
