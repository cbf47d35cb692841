"""The triples of an ontology, sorted into structure and text, with canonical blank nodes."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data.arrays import contiguous
from owl2vec_spark.data.namespaces import OWL, TYPE
from owl2vec_spark.graph.anonymous import name_anonymous
from owl2vec_spark.graph.expressions import (
    BLANK,
    BOOLEANS,
    FIRST,
    INVERSE_OF,
    LITERAL,
    NIL,
    ON_PROPERTY,
    REST,
    SWRL,
    Expression,
    Expressions,
    MalformedError,
    Triple,
    is_structural,
)
from owl2vec_spark.graph.vocabulary import AXIOM_KINDS, CHARACTERISTICS


@dataclass
class Statements:
    triples: list[Triple]  # all but annotations of named subjects and the insides of expressions
    nodes: list[Expression]  # axioms that RDF writes as a node, such as AllDisjointClasses
    literals: pa.Table  # schemas.TRIPLES: every literal of a named subject
    malformed: int  # triples left out because an expression in them is broken


def read_statements(table: pa.Table) -> Statements:
    table = _without_metadata(table)
    is_literal = pc.is_valid(table["datatype"])
    of_named = pc.and_(is_literal, pc.invert(pc.starts_with(table["subject"], BLANK)))
    data_properties = _typed(table, OWL + "DatatypeProperty")
    structural = [p for p in table["predicate"].unique().to_pylist() if is_structural(p)]
    logical = pc.is_in(table["predicate"], pa.array([*data_properties, *structural], pa.string()))
    triples = _as_tuples(table.filter(pc.or_(pc.invert(of_named), logical)))

    descriptions, stated = _separate(triples, set(structural))
    expressions = Expressions(descriptions, name_anonymous(triples, descriptions))
    used = {value for facts in descriptions.values() for _, value in facts}
    statements = Statements([], [], table.filter(of_named), 0)
    for triple in stated:
        subject, predicate, value = triple
        try:
            if subject.startswith(BLANK) or value.startswith(BLANK) or value in descriptions:
                used.update((subject, value))
                triple = (expressions.term(subject), predicate, expressions.term(value, predicate))
            statements.triples.append(triple)
        except MalformedError:
            statements.malformed += 1
    for node in descriptions.keys() - used:
        try:
            if isinstance(term := expressions.term(node), Expression) and term.op == "node":
                statements.nodes.append(term)
        except MalformedError:
            statements.malformed += 1
    return statements


def _typed(table: pa.Table, *types: str) -> list[str]:
    matches = pc.and_(
        pc.equal(table["predicate"], TYPE), pc.is_in(table["object"], pa.array(types))
    )
    return table["subject"].filter(matches).to_pylist()


def _without_metadata(table: pa.Table) -> pa.Table:
    """Drop the ontology's header and annotations of axioms. No walk from an entity meets them."""
    reifies = pc.equal(table["predicate"], OWL + "annotatedSource")
    subjects = table["subject"].filter(reifies).to_pylist()
    # Some vocabularies give the ontology and an entity one IRI.
    entities = set(_typed(table, OWL + "Class", OWL + "NamedIndividual"))
    header = set(_typed(table, OWL + "Ontology")) - entities
    nested = table.filter(pc.starts_with(table["object"], BLANK))
    while header:
        subjects += header
        of_header = pc.is_in(nested["subject"], pa.array(header))
        header = set(nested["object"].filter(of_header).to_pylist())
        nested = nested.filter(pc.invert(of_header))
    return table.filter(pc.invert(pc.is_in(table["subject"], pa.array(subjects, pa.string()))))


def _as_tuples(table: pa.Table) -> list[Triple]:
    def strings(name: str) -> np.ndarray:
        # One Python string for each distinct value, not for each row.
        encoded = contiguous(table[name].cast(pa.large_string()).dictionary_encode())
        return encoded.dictionary.to_numpy(zero_copy_only=False)[np.array(encoded.indices)]

    values, is_literal = strings("object"), np.array(pc.is_valid(table["datatype"]))
    values[is_literal] = LITERAL + values[is_literal]
    return list(zip(strings("subject"), strings("predicate"), values, strict=True))


def _separate(
    triples: list[Triple], structural: set[str]
) -> tuple[dict[str, list[tuple[str, str]]], list[Triple]]:
    """The description of each expression, and the triples that state something."""
    descriptions = defaultdict(list)
    rest = []
    for triple in triples:
        subject, predicate, value = triple
        if subject == NIL:
            continue
        if predicate not in structural:
            rest.append(triple)
        elif subject.startswith(BLANK) or predicate in (FIRST, REST) or predicate.startswith(SWRL):
            descriptions[subject].append((predicate, value))
        elif predicate == INVERSE_OF:
            rest.append(triple)
        else:
            # OWL 1 writes a definition on the named class itself.
            stand_in = f"{BLANK} {subject}"
            descriptions[stand_in].append((predicate, value))
            if predicate in BOOLEANS or predicate in (ON_PROPERTY, OWL + "onDatatype"):
                rest.append((subject, OWL + "equivalentClass", stand_in))
    stated = []
    for triple in rest:
        subject, predicate, value = triple
        if subject not in descriptions or predicate in AXIOM_KINDS or value in CHARACTERISTICS:
            stated.append(triple)
        elif predicate == TYPE:
            descriptions[subject].append((predicate, value))
    return dict(descriptions), stated
