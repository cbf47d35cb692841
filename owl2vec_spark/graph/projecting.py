"""The steps that turn a partition's triples into edges, sentences, text and facts about terms."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data import schemas
from owl2vec_spark.data.arrays import contiguous
from owl2vec_spark.data.namespaces import OWL, SKOS, SUBCLASS_OF, TYPE
from owl2vec_spark.graph import annotations, entities
from owl2vec_spark.graph.axioms import Axiom, may_be_axiom, read_axioms, seems_web_link
from owl2vec_spark.graph.chains import start_chains
from owl2vec_spark.graph.expressions import KEYWORD, hashed
from owl2vec_spark.graph.manchester import INFIX, sentence
from owl2vec_spark.graph.mapping import map_to_rdf
from owl2vec_spark.graph.projection import HALVES, Projection, are_plain, join_halves
from owl2vec_spark.graph.properties import HIERARCHY, PropertyHierarchy, directed
from owl2vec_spark.graph.schema import Schema
from owl2vec_spark.graph.statements import read_statements
from owl2vec_spark.graph.tables import (
    EDGES,
    FACTS,
    SENTENCES,
    Is,
    Reading,
    among,
    are_named,
    begins,
    distinct,
    facts_of,
    filled,
    has,
    no_garbage_collection,
    rows_of,
    stacked,
    table_of,
    where,
)
from owl2vec_spark.spark.datasets import Part

# A triple of an undeclared property, with the sentence that it gives if it is an assertion.
_UNDECLARED = pa.schema([*schemas.EDGES, SENTENCES.field("tokens")])
# The predicate of an axiom between two names, its kind, its `via`, and what its subject is.
_TAXONOMY = (
    (SUBCLASS_OF, "SubClassOf", "subclass", Is.CLASS),
    (TYPE, "ClassAssertion", "type", Is.INDIVIDUAL | Is.DECLARED),
)


@no_garbage_collection()
def project(
    part: Part, triples: pa.Table, schema: Schema, twins: pa.Table | None = None
) -> dict[str, Any]:
    """All that follows from one axiom alone."""
    counts: Counter[str] = Counter()
    statements = read_statements(triples, schema, twins, counts)
    plain, literals, send = statements.plain, statements.literals, schema.ranges.send
    stated = pa.concat_tables([plain, table_of(statements.triples, schemas.EDGES)])
    is_taxonomy = _in_taxonomy(plain, schema)
    others = rows_of(plain.filter(~is_taxonomy & may_be_axiom(plain, schema)))
    axioms, undeclared = read_axioms(
        [*others, *statements.triples], statements.nodes, schema, counts
    )

    rules = Projection(schema)
    said = [_sentence(axiom, rules.add(axiom)) for axiom in axioms]
    edges, sentences = [table_of(rules.edges, EDGES)], [table_of(said, SENTENCES)]
    halves = [table_of(rules.halves, HALVES)]
    facts = [entities.used_in(axioms, schema), entities.stated_in(stated, literals)]
    for predicate, kind, via, flags in _TAXONOMY:
        rows = distinct(plain.filter(is_taxonomy & among(plain["predicate"], [predicate])))
        edges.append(filled(EDGES, *rows.columns, via, Reading.LOOSE))
        sentences.append(filled(SENTENCES, _infix(rows, INFIX[kind]), kind, None, None))
        facts += [facts_of(rows["subject"], flags), facts_of(rows["object"], Is.CLASS)]
        if predicate == TYPE:
            halves.append(filled(HALVES, rows["subject"], "type", rows["object"], ""))
    halves = pa.concat_tables(halves)
    if OWL + "hasValue" not in schema.predicates:
        halves = halves.filter(~among(halves["role"], ["type"]))

    verbatim = filled(EDGES, *map_to_rdf(statements, stated, schema).columns, "", Reading.VERBATIM)
    edges = [_allowed(pa.concat_tables(edges), schema), table_of(rules.links, EDGES), verbatim]
    doubtful = send(table_of(((*t, sentence(("Assertion", *t))) for t in undeclared), _UNDECLARED))
    is_label = among(literals["predicate"], schema.roles.labels)
    return {
        **_sent(schema, pa.concat_tables(edges), pa.concat_tables(sentences), facts),
        "halves": send(halves if schema.projects else HALVES.empty_table()),
        "undeclared": doubtful,
        "doubts": schema.ranges.ask(doubtful._replace(table=doubtful.table.select([0, 2]))),
        "literals": send(literals),
        "mentions": send(annotations.mentions(stated, schema), "object"),
        "aliases": send(annotations.aliases(stated, literals, schema.prefixes)),
        "hierarchy": [(a[0], *map(directed, a[1:])) for a in axioms if a[0] in HIERARCHY],
        "property_labels": list(
            rows_of(literals.filter(is_label & among(literals["subject"], schema.predicates)))
        ),
        "counts": counts,
    }


def describe_ends(part: Part, facts: pa.Table, doubts: pa.Table) -> dict[str, Any]:
    """Tell the holders of undeclared properties' triples what the terms at their ends are."""
    facts = distinct(
        facts.filter(has(facts, Is.CLASS | Is.INDIVIDUAL) & among(facts["name"], doubts["name"]))
    )
    ends = doubts.join(facts, "name", join_type="inner", use_threads=False)
    return {"ends": part.to(ends.select(FACTS.names), np.asarray(ends["asker"]))}


@no_garbage_collection()
def join(
    part: Part,
    halves: pa.Table,
    schema: Schema,
    hierarchy: PropertyHierarchy,
    edges: pa.Table | None = None,
    undeclared: pa.Table | None = None,
    ends: pa.Table | None = None,
) -> dict[str, Any]:
    """All that follows from two axioms about one term, and the first step of each chain."""
    counts: Counter[str] = Counter()
    found = list(join_halves(halves, counts))
    said, related = [], list[str]()
    for subject, predicate, value, tokens in (
        _assertions(undeclared, ends, schema) if ends is not None else ()
    ):
        found.append((subject, predicate, value, "assertion", Reading.ASSERTION))
        said.append((tokens, "Assertion", hashed(subject, predicate, value), None))
        related += subject, value
    new = _allowed(table_of(found, EDGES), schema)
    sent = _sent(schema, new, table_of(said, SENTENCES), [facts_of(related, Is.RELATED)])
    chains = start_chains(
        pa.concat_tables([edges, new] if edges else [new]), hierarchy, schema.ranges
    )
    return {**sent, **chains, "counts": counts}


def _assertions(undeclared: pa.Table, ends: pa.Table, schema: Schema) -> Iterator[Any]:
    """An undeclared property is an annotation, unless it reaches an entity or joins individuals."""
    known = set(ends["name"].to_pylist())
    no_individuals = schema.properties.union(ends["name"].filter(has(ends, Is.CLASS)).to_pylist())
    for subject, predicate, value, tokens in rows_of(undeclared):
        if value in known or not (subject in no_individuals or seems_web_link(predicate, value)):
            yield subject, predicate, value, tokens


def _in_taxonomy(plain: pa.Table, schema: Schema) -> np.ndarray:
    """A ⊑ B and a : A. They are most axioms, and so never become Python objects."""
    subject, predicate, value = plain.columns
    subclass = among(predicate, [SUBCLASS_OF]) & schema.are_classes(subject)
    subclass &= np.array(pc.not_equal(subject, value), bool)
    member = among(predicate, [TYPE]) & ~begins(value, SKOS)
    return (subclass | member) & schema.are_classes(value)


def _infix(rows: pa.Table, word: str) -> pa.Array:
    size = len(rows)
    terms = stacked(rows["subject"], rows["object"], pa.array([KEYWORD + word]))
    at = np.stack([np.arange(size), np.full(size, 2 * size), size + np.arange(size)], axis=1)
    bounds = np.arange(size + 1, dtype=np.int32) * 3
    return pa.ListArray.from_arrays(bounds, contiguous(terms.take(at.ravel())))


def _sentence(axiom: Axiom, unprojected: str | None) -> tuple[list[str], str, str, str | None]:
    return sentence(axiom), axiom[0], hashed(*axiom), unprojected


def _allowed(edges: pa.Table, schema: Schema) -> pa.Table:
    """The projection less the excluded properties. Under other strategies it gives only links."""
    edges = where(edges, ~among(edges["predicate"], schema.excluded))
    is_link = are_plain(edges) & are_named(edges["object"]) & ~among(edges["via"], [""])
    via = pc.if_else(is_link, edges["via"], "")
    reading = edges["reading"] if schema.projects else Reading.NO_EDGE
    return where(filled(EDGES, *edges.columns[:3], via, reading), is_link | schema.projects)


def _sent(
    schema: Schema, edges: pa.Table, sentences: pa.Table, facts: list[pa.Table]
) -> dict[str, Any]:
    send = schema.ranges.send
    rows = {"edges": send(edges), "sentences": send(sentences)}
    questions = schema.ranges.ask(*rows.values())
    return {**rows, "questions": questions, "facts": send(pa.concat_tables(facts))}
