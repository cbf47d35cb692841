"""A partition's triples, sorted into structure and text, with canonical blank nodes."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa

from owl2vec_spark.data.namespaces import OWL, SUBCLASS_OF, TYPE
from owl2vec_spark.graph.anonymous import list_shapes, name_anonymous
from owl2vec_spark.graph.expressions import (
    BLANK,
    BOOLEANS,
    INVERSE_OF,
    LITERAL,
    NIL,
    ON_PROPERTY,
    Expression,
    Expressions,
    MalformedError,
    Triple,
    describes_any_subject,
    is_named,
    is_structural,
    large_parts,
)
from owl2vec_spark.graph.limits import MAX_FACTOR
from owl2vec_spark.graph.schema import Schema
from owl2vec_spark.graph.tables import among, are_literals, begins, encoded, rows_of, strings, where
from owl2vec_spark.graph.vocabulary import AXIOM_KINDS, CHARACTERISTICS, REIFIES
from owl2vec_spark.spark.datasets import Part

_STILL_DECLARES = {
    SUBCLASS_OF: OWL + "Class",
    OWL + "equivalentClass": OWL + "Class",
    OWL + "disjointWith": OWL + "Class",
    OWL + "disjointUnionOf": OWL + "Class",
    TYPE: OWL + "NamedIndividual",
}


@dataclass
class Statements:
    plain: pa.Table  # schemas.EDGES: the triples between two names, which are most
    triples: list[Triple]  # the others, but for annotations and the insides of expressions
    nodes: list[Expression]  # axioms that RDF writes as a node, such as AllDisjointClasses
    literals: pa.Table  # schemas.TRIPLES: every literal of an entity or anonymous individual


def read_statements(
    table: pa.Table, schema: Schema, twins: pa.Table | None, counts: Counter[str]
) -> Statements:
    table = _without_metadata(table, schema.headers)
    is_plain, triples = _split(table, schema)
    descriptions, stated = _separate(triples)
    anonymous = name_anonymous(triples, descriptions, dict(rows_of(twins)) if twins else {})
    expressions = Expressions(descriptions, anonymous)
    plain = table.select(range(3)).filter(is_plain)
    statements = Statements(plain, [], [], _literals(table, anonymous))
    used = {value for facts in descriptions.values() for _, value in facts}
    large = {}
    for subject, predicate, value in stated:
        used.update((subject, value))
        try:
            triple = (expressions.term(subject), predicate, expressions.term(value, predicate))
        except MalformedError:
            counts["malformed_axioms"] += 1
            continue
        if parts := large_parts(triple):
            large[triple, subject, value] = parts
        else:
            statements.triples.append(triple)
    statements.triples += _within_cap(large, counts)
    for node in descriptions.keys() - used:
        try:
            if isinstance(term := expressions.term(node), Expression) and term.op == "node":
                statements.nodes.append(term)
        except MalformedError:
            counts["malformed_axioms"] += 1
    return statements


def find_shapes(part: Part, triples: pa.Table, schema: Schema) -> dict[str, Any]:
    """The groups of anonymous individuals, sent to where those of the same shape are."""
    _, tuples = _split(_without_metadata(triples, schema.headers), schema)
    return {"shapes": part.by_key(list_shapes(tuples, _separate(tuples)[0], part.number), "shape")}


def _without_metadata(table: pa.Table, headers: set[str]) -> pa.Table:
    """Drop the ontology's header and annotations of axioms. No walk from an entity meets them."""
    subjects = table["subject"].filter(among(table["predicate"], [REIFIES])).to_pylist()
    nested = table.filter(begins(table["object"], BLANK) & ~are_literals(table))
    while headers:
        subjects += headers
        of_header = among(nested["subject"], headers)
        headers = set(nested["object"].filter(of_header).to_pylist())
        nested = nested.filter(~of_header)
    return where(table, ~among(table["subject"], subjects))


def _split(table: pa.Table, schema: Schema) -> tuple[np.ndarray, list[Triple]]:
    """Which rows are between two names, and all others but text as tuples."""
    subject, predicate, value = table.columns[:3]
    is_literal = are_literals(table)
    describes = among(predicate, filter(describes_any_subject, schema.predicates))
    described = subject.filter(describes & among(subject, schema.described))
    nested = begins(subject, BLANK) | among(predicate, filter(is_structural, schema.predicates))
    nested |= is_literal & among(predicate, schema.data_properties)
    nested |= ~is_literal & (begins(value, BLANK) | among(value, described))
    nested |= ~is_literal & (among(subject, described) | among(subject, [NIL]))
    # One Python string for each distinct term, not for each row.
    columns = map(encoded, table.filter(nested).columns[:3])
    subjects, predicates, values = (np.array(t.to_pylist(), object)[at] for t, at in columns)
    values[is_literal[nested]] = LITERAL + values[is_literal[nested]]
    return ~nested & ~is_literal, list(zip(subjects, predicates, values, strict=True))


def _literals(table: pa.Table, anonymous: dict[str, str]) -> pa.Table:
    is_literal, subject = are_literals(table), table["subject"]
    rows = table.filter(is_literal & among(subject, anonymous))
    names = strings(anonymous[node] for node in rows["subject"].to_pylist())
    of_named = table.filter(is_literal & ~begins(subject, BLANK))
    return pa.concat_tables([of_named, rows.set_column(0, "subject", names)])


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


def _separate(triples: list[Triple]) -> tuple[dict[str, list[tuple[str, str]]], list[Triple]]:
    """The description of each expression, and the triples that state something."""
    structural = set(filter(is_structural, set(map(itemgetter(1), triples))))
    descriptions = defaultdict(list)
    rest = []
    for triple in triples:
        subject, predicate, value = triple
        if subject == NIL:
            continue
        if predicate not in structural:
            rest.append(triple)
        elif subject.startswith(BLANK) or describes_any_subject(predicate):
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
