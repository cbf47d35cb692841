"""The triples of an ontology, sorted into structure and text, with canonical blank nodes."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from operator import itemgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data.arrays import contiguous
from owl2vec_spark.data.namespaces import OWL, SUBCLASS_OF, TYPE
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
    is_named,
    is_structural,
    large_parts,
)
from owl2vec_spark.graph.limits import MAX_FACTOR
from owl2vec_spark.graph.vocabulary import AXIOM_KINDS, CHARACTERISTICS

_STILL_DECLARES = {
    SUBCLASS_OF: OWL + "Class",
    OWL + "equivalentClass": OWL + "Class",
    OWL + "disjointWith": OWL + "Class",
    OWL + "disjointUnionOf": OWL + "Class",
    TYPE: OWL + "NamedIndividual",
}


@dataclass
class Statements:
    triples: list[Triple]  # all but annotations of named subjects and the insides of expressions
    nodes: list[Expression]  # axioms that RDF writes as a node, such as AllDisjointClasses
    literals: pa.Table  # schemas.TRIPLES: every literal of an entity or anonymous individual
    malformed: int  # triples left out because an expression in them is broken


def read_statements(table: pa.Table, counts: Counter[str]) -> Statements:
    table = _without_metadata(table)
    is_literal = pc.is_valid(table["datatype"])
    of_named = pc.and_(is_literal, pc.invert(pc.starts_with(table["subject"], BLANK)))
    data_properties = _typed(table, OWL + "DatatypeProperty")
    structural = [p for p in table["predicate"].unique().to_pylist() if is_structural(p)]
    logical = pc.is_in(table["predicate"], pa.array([*data_properties, *structural], pa.string()))
    triples = _as_tuples(table.filter(pc.or_(pc.invert(of_named), logical)))

    descriptions, stated = _separate(triples, set(structural))
    anonymous = name_anonymous(triples, descriptions)
    expressions = Expressions(descriptions, anonymous)
    at = pc.index_in(table["subject"], pa.array(list(anonymous), pa.string()))
    renamed = table.set_column(
        0, "subject", pa.array(list(anonymous.values()), pa.string()).take(at)
    )
    literals = pa.concat_tables(
        [table.filter(of_named), renamed.filter(pc.and_(is_literal, pc.is_valid(at)))]
    )
    large = {}
    used = {value for facts in descriptions.values() for _, value in facts}
    statements = Statements([], [], literals, 0)
    for triple in stated:
        subject, predicate, value = triple
        try:
            if subject.startswith(BLANK) or value.startswith(BLANK) or value in descriptions:
                used.update((subject, value))
                triple = (expressions.term(subject), predicate, expressions.term(value, predicate))
                if parts := large_parts(triple):
                    large[triple, subject, value] = parts
                    continue
            statements.triples.append(triple)
        except MalformedError:
            statements.malformed += 1
    statements.triples += _within_cap(large, counts)
    for node in descriptions.keys() - used:
        try:
            if isinstance(term := expressions.term(node), Expression) and term.op == "node":
                statements.nodes.append(term)
        except MalformedError:
            statements.malformed += 1
    return statements


def _within_cap(
    large: dict[tuple[Triple, str, str], set[int]], counts: Counter[str]
) -> Iterator[Triple]:
    """One large blank node is spelt out in each axiom that refers to it, so only so many may."""
    uses: Counter[int] = Counter()
    for (triple, _, _), parts in sorted(large.items(), key=itemgetter(0)):
        if all(uses[part] < MAX_FACTOR for part in parts):
            uses.update(parts)
            yield triple
            continue
        counts["capped_shared_expressions"] += 1
        if declaration := _STILL_DECLARES.get(triple[1]):
            yield from ((end, TYPE, declaration) for end in triple[::2] if is_named(end))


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
