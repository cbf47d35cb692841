"""The two prediction tasks, and their pairs."""

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from owl2vec_spark.data import hierarchy
from owl2vec_spark.data.arrays import Ints
from owl2vec_spark.data.graph import OntologyGraph
from owl2vec_spark.data.namespaces import SUBCLASS_OF, SUPERCLASS_OF, TYPE, TYPE_OF


@dataclass(frozen=True)
class Task:
    name: str
    predicate: str
    reverse_predicate: str
    via: str  # the links that are its positives
    first_steps: tuple[str, ...]  # the links with which a head's ancestors or types begin
    head_kind: str


TASKS = {
    "subsumption": Task(
        "subsumption", SUBCLASS_OF, SUPERCLASS_OF, "subclass", hierarchy.SUBSUMING, "class"
    ),
    "membership": Task("membership", TYPE, TYPE_OF, "type", hierarchy.TYPING, "individual"),
}


def candidates_of(graph: OntologyGraph) -> Ints:
    return np.flatnonzero(pc.and_(graph.nodes["seed"], pc.equal(graph.nodes["kind"], "class")))


def positives(graph: OntologyGraph, task: Task) -> Ints:
    """The task's asserted pairs among embedded entities, sorted by IRI."""
    pairs = hierarchy.pairs(graph.links, task.via)
    return pairs[np.array(graph.nodes["seed"])[pairs].all(axis=1) & (pairs[:, 0] != pairs[:, 1])]


def without(pairs: Ints, others: Ints) -> Ints:
    return pairs[~np.isin(hierarchy.keys(pairs), hierarchy.keys(others))]
