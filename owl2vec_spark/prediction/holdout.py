"""Removing links from an ontology, in every form in which it states them."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data import hierarchy, schemas
from owl2vec_spark.data.arrays import Ints, contiguous, hash_rows
from owl2vec_spark.data.graph import OntologyGraph
from owl2vec_spark.data.namespaces import OWL, RDF, TYPE, local_name
from owl2vec_spark.data.terms import is_entity
from owl2vec_spark.prediction.tasks import Task
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Dataset, Mapped, Part

# A predicate, and whether it runs from the tail to the head.
Form = tuple[str, bool]

# A predicate restates the links, as `has_subclass` or a parallel skos:broader does, if this many
# of its triples, and this share of them, join the two ends of one.
_FEWEST_RESTATED, _SHARE_RESTATED = 3, 0.8
_REIFICATIONS = (
    (OWL + "annotatedSource", OWL + "annotatedProperty", OWL + "annotatedTarget"),
    (RDF + "subject", RDF + "predicate", RDF + "object"),
)
_DECLARATIONS = {"class": OWL + "Class", "individual": OWL + "NamedIndividual"}


class Pairs(NamedTuple):
    """A set of (head, tail), as the sorted 64-bit hashes of their names."""

    hashes: np.ndarray

    @classmethod
    def of(cls, graph: OntologyGraph, pairs: Ints) -> "Pairs":
        names = [graph.nodes["name"].take(end) for end in pairs.T]
        return cls(np.sort(hash_rows(pa.table(names, ["head", "tail"]))))

    @classmethod
    def asserted(cls, graph: OntologyGraph, task: Task) -> "Pairs":
        return cls.of(graph, hierarchy.pairs(graph.links, task.via))

    def joined_by(self, edges: pa.Table, reverse: bool) -> np.ndarray:
        """Which edges run from the head of a pair to its tail, or the `reverse` way."""
        found = hash_rows(edges.select(["object", "subject"] if reverse else ["subject", "object"]))
        return np.searchsorted(self.hashes, found, "right") > np.searchsorted(self.hashes, found)


def hold_out(
    flow: Flow,
    triples: Dataset,
    nodes: Dataset,
    asserted: Mapped,
    hidden: Mapped | Pairs,
    task: Task,
) -> Dataset:
    """An ontology's triples, less those that state the `hidden` Pairs and the annotations on those.

    `nodes` are those of its graph, and `asserted` is all of the task's Pairs there.
    """
    inputs = {"triples": triples, "nodes": nodes.select("name", "kind")}
    return flow.stage(_hold_out, inputs, asserted=asserted, hidden=hidden, task=task)["triples"]


def _hold_out(
    flow: Flow,
    into: object,
    asserted: Mapped,
    hidden: Mapped | Pairs,
    task: Task,
    **inputs: Dataset,
) -> dict[str, Any]:
    grouped = flow.step(_by_subject, inputs, asserted=asserted)
    forms = _forms(sum(grouped.pop("usage"), Counter()), task)
    kept = flow.step(_remove, grouped, through_files=True, hidden=hidden, forms=forms)
    flow.drop(*grouped.values())
    return kept


def _by_subject(part: Part, triples: pa.Table, nodes: pa.Table, asserted: Pairs) -> dict[str, Any]:
    """Bring a reified axiom's triples together, and an entity to its declaration."""
    edges = triples.select(schemas.EDGES.names).filter(triples["datatype"].is_null())
    return {
        "triples": part.by_key(triples, "subject"),
        "nodes": part.by_key(nodes.filter(is_entity(nodes)), "name"),
        "usage": _usage(edges, asserted),
    }


def _remove(
    part: Part, triples: pa.Table, nodes: pa.Table, hidden: Pairs, forms: set[Form]
) -> dict[str, Any]:
    dropped = _states(triples, hidden, forms)
    for vocabulary in _REIFICATIONS:
        axioms, edges = _reified(triples, vocabulary)
        about = axioms.filter(_states(edges, hidden, forms))
        dropped |= np.array(pc.is_in(triples["subject"], contiguous(about)))
    return {"triples": pa.concat_tables([triples.filter(~dropped), *_declarations(triples, nodes)])}


def links_without(graph: OntologyGraph, pairs: Ints, task: Task) -> pa.Table:
    """The links that a graph would have after `hold_out`."""
    # A conjunct of a definition is another axiom, and stays.
    is_triple = np.array(pc.is_in(graph.links["via"], pa.array([task.via, "assertion"])))
    links, names = graph.links.filter(is_triple), graph.nodes["name"]
    edges = pa.table({end: names.take(links[end]) for end in schemas.EDGES.names})
    forms = _forms(_usage(edges, Pairs.asserted(graph, task)), task)
    is_triple[is_triple] = _states(edges, Pairs.of(graph, pairs), forms)
    return graph.links.filter(~is_triple)


def _usage(edges: pa.Table, asserted: Pairs) -> Counter[tuple[str, bool | None]]:
    """The number of each Form's edges that join an asserted pair, and under None of all edges."""
    predicates: dict[bool | None, pa.ChunkedArray] = {None: edges["predicate"]}
    for reverse in (False, True):
        predicates[reverse] = edges["predicate"].filter(asserted.joined_by(edges, reverse))
    counted = (
        (way, row) for way, it in predicates.items() for row in it.value_counts().to_pylist()
    )
    return Counter({(row["values"], way): row["counts"] for way, row in counted})


def _forms(usage: Counter[tuple[str, bool | None]], task: Task) -> set[Form]:
    """The ways in which this ontology writes a link of the task."""
    forms = {(task.predicate, False)}
    for (predicate, reverse), count in usage.items():
        # OWL's own predicates, such as equivalentClass, make other axioms.
        if reverse is None or predicate.startswith(OWL) or predicate == task.predicate:
            continue
        is_reverse_edge = reverse and local_name(predicate) == local_name(task.reverse_predicate)
        if is_reverse_edge or count >= max(
            _FEWEST_RESTATED, _SHARE_RESTATED * usage[predicate, None]
        ):
            forms.add((predicate, reverse))
    return forms


def _states(edges: pa.Table, pairs: Pairs, forms: Iterable[Form]) -> np.ndarray:
    """Which edges state one of the pairs."""
    found = np.zeros(len(edges), bool)
    for predicate, reverse in forms:
        rows = np.array(pc.equal(edges["predicate"], predicate))
        found[rows] |= pairs.joined_by(edges.filter(rows), reverse)
    return found


def _reified(triples: pa.Table, vocabulary: tuple[str, ...]) -> tuple[pa.ChunkedArray, pa.Table]:
    """The nodes that stand for a triple, and those triples."""
    parts = [triples.filter(pc.equal(triples["predicate"], name)) for name in vocabulary]
    nodes = parts[1]["subject"]
    ends = (part["object"].take(pc.index_in(nodes, contiguous(part["subject"]))) for part in parts)
    return nodes, pa.table([end.fill_null("") for end in ends], schema=schemas.EDGES)


def _declarations(triples: pa.Table, nodes: pa.Table) -> Iterable[pa.Table]:
    """An undeclared entity would vanish or change kind with its only axiom. All are declared,
    not only those, since a declaration must not give away that something was held out."""
    types = triples.filter(pc.equal(triples["predicate"], TYPE))
    for kind, name in _DECLARATIONS.items():
        declared = contiguous(types["subject"].filter(pc.equal(types["object"], name)))
        entities = nodes["name"].filter(pc.equal(nodes["kind"], kind))
        missing = entities.filter(pc.invert(pc.is_in(entities, declared)))
        rest = (
            pa.repeat(pa.scalar(it, pa.string()), len(missing)) for it in (TYPE, name, None, None)
        )
        yield pa.table([missing, *rest], schema=schemas.TRIPLES)
