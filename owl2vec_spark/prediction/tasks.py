"""The two prediction tasks, their pairs, and an ontology without some of those."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data import hierarchy, schemas
from owl2vec_spark.data.arrays import Ints, contiguous
from owl2vec_spark.data.graph import OntologyGraph
from owl2vec_spark.data.namespaces import OWL, SUBCLASS_OF, TYPE
from owl2vec_spark.data.terms import is_entity


@dataclass(frozen=True)
class Task:
    name: str
    predicate: str
    via: str  # the links that are its positives
    first_steps: tuple[str, ...]  # the links with which a head's ancestors or types begin
    head_kind: str


TASKS = {
    "subsumption": Task("subsumption", SUBCLASS_OF, "subclass", hierarchy.SUBSUMING, "class"),
    "membership": Task("membership", TYPE, "type", hierarchy.TYPING, "individual"),
}


def candidates_of(graph: OntologyGraph) -> Ints:
    return np.flatnonzero(pc.and_(graph.nodes["seed"], pc.equal(graph.nodes["kind"], "class")))


def positives(graph: OntologyGraph, task: Task) -> Ints:
    """The task's asserted pairs among embedded entities, sorted by IRI."""
    pairs = hierarchy.pairs(graph.links, task.via)
    return pairs[np.array(graph.nodes["seed"])[pairs].all(axis=1) & (pairs[:, 0] != pairs[:, 1])]


def without(pairs: Ints, others: Ints) -> Ints:
    return pairs[~np.isin(hierarchy.keys(pairs), hierarchy.keys(others))]


def hold_out(triples: pa.Table, graph: OntologyGraph, pairs: Ints, task: Task) -> pa.Table:
    """An ontology's triples, less some pairs' axioms and the annotations on those axioms."""
    names = graph.nodes["name"]
    hidden = pc.binary_join_element_wise(names.take(pairs[:, 0]), names.take(pairs[:, 1]), "\0")

    def is_hidden(heads: pa.ChunkedArray, tails: pa.ChunkedArray) -> np.ndarray:
        return np.array(
            pc.is_in(pc.binary_join_element_wise(heads, tails, "\0"), contiguous(hidden))
        )

    def having(predicate: str) -> pa.Table:
        return triples.filter(pc.equal(triples["predicate"], predicate))

    def of_axioms(axioms: pa.ChunkedArray, part: str) -> pa.ChunkedArray:
        rows = having(OWL + part)
        return rows["object"].take(pc.index_in(axioms, contiguous(rows["subject"])))

    stated = having(task.predicate)
    dropped = np.array(pc.equal(triples["predicate"], task.predicate))
    dropped[dropped] = is_hidden(stated["subject"], stated["object"])
    about = having(OWL + "annotatedProperty")
    axioms = about["subject"].filter(pc.equal(about["object"], task.predicate))
    ends = of_axioms(axioms, "annotatedSource"), of_axioms(axioms, "annotatedTarget")
    dropped |= np.array(pc.is_in(triples["subject"], contiguous(axioms.filter(is_hidden(*ends)))))
    return pa.concat_tables([triples.filter(~dropped), _missing_declarations(triples, graph)])


def _missing_declarations(triples: pa.Table, graph: OntologyGraph) -> pa.Table:
    """An undeclared entity would vanish with its only axiom. All are declared, not only those,
    since a declaration must not give away that something was held out."""
    kinds = pa.array([OWL + "Class", OWL + "NamedIndividual"])
    declares = pc.and_(pc.equal(triples["predicate"], TYPE), pc.is_in(triples["object"], kinds))
    entities = graph.nodes.filter(is_entity(graph.nodes))
    declared = pc.is_in(entities["name"], contiguous(triples["subject"].filter(declares)))
    missing = entities.filter(pc.invert(declared))
    objects = pc.if_else(pc.equal(missing["kind"], "class"), *kinds)
    nulls = pa.nulls(missing.num_rows, pa.string())
    columns = [missing["name"], pa.repeat(TYPE, missing.num_rows), objects, nulls, nulls]
    return pa.table(columns, schema=schemas.TRIPLES)
