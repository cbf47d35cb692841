"""The step that gives a range's edges, links, sentences and text their final form, by name."""

from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data import schemas
from owl2vec_spark.data.namespaces import OBO_IN_OWL, SUBCLASS_OF, SUPERCLASS_OF, TYPE, TYPE_OF
from owl2vec_spark.graph.annotations import choose_labels, choose_texts
from owl2vec_spark.graph.chains import finish_chains
from owl2vec_spark.graph.expressions import LITERAL
from owl2vec_spark.graph.mapping import declarations
from owl2vec_spark.graph.projection import are_plain
from owl2vec_spark.graph.properties import PropertyHierarchy
from owl2vec_spark.graph.schema import Schema
from owl2vec_spark.graph.tables import (
    Column,
    Is,
    Reading,
    among,
    are_named,
    begins,
    encoded,
    filled,
    has,
    no_garbage_collection,
    stacked,
    strings,
    table_of,
    where,
)
from owl2vec_spark.graph.vocabulary import BROADER, NARROWER
from owl2vec_spark.spark.datasets import Part

_REVERSE = {SUBCLASS_OF: SUPERCLASS_OF, TYPE: TYPE_OF}


@no_garbage_collection()
def assemble(
    part: Part,
    edges: pa.Table,
    sentences: pa.Table,
    paths: pa.Table,
    hops: pa.Table,
    literals: pa.Table,
    facts: pa.Table,
    answers: pa.Table,
    schema: Schema,
    hierarchy: PropertyHierarchy,
    roles: dict[str, str | None],
) -> dict[str, Any]:
    settings, counts = schema.settings, Counter[str]()
    left_out = stacked(*(rows["name"].filter(has(rows, Is.LEFT_OUT)) for rows in (facts, answers)))
    literals = where(literals, are_named(literals["subject"]))
    labels = choose_labels(literals, schema)
    texts = choose_texts(literals, labels, roles, settings.language)

    reading, triples = np.asarray(edges["reading"]), edges.select(range(3))
    found = [triples.filter(reading == Reading.VERBATIM)]
    if schema.projects:
        derived = [edge[:3] for edge in hierarchy.expand(edges, counts)]
        derived += finish_chains(paths, hops, counts)
        upward = triples.filter((reading > Reading.VERBATIM) & among(edges["predicate"], _REVERSE))
        found += [where(t, are_plain(t)) for t in (upward, table_of(derived, schemas.EDGES))]
    elif not schema.projected:
        found.append(declarations(facts))
    if settings.literals:
        entities = facts["name"].filter(has(facts, Is.ENTITY))
        rows = texts.filter(among(texts["subject"], entities)) if schema.projects else literals
        values = pc.binary_join_element_wise(LITERAL, rows["object"], "")
        found.append(filled(schemas.EDGES, rows["subject"], rows["predicate"], values))
    others = answers["name"].filter(~has(answers, Is.ENTITY))
    walked = schema.ranges.send(_apply_options(pa.concat_tables(found), left_out, others, schema))

    wanted = ~np.any([among(column, left_out) for column in triples.columns], axis=0)
    links = where(edges.select(range(4)), wanted & ~among(edges["via"], [""]))
    sentences = _distinct_axioms(sentences)
    tokens = sentences["tokens"].combine_chunks()
    unwanted = among(tokens.flatten(), stacked(left_out, strings(schema.excluded)))
    spoilt = np.bincount(np.asarray(tokens.value_parent_indices())[unwanted], minlength=len(tokens))
    kept = where(sentences.select(["tokens"]), spoilt == 0)
    predicates = stacked(walked.table["predicate"], links["predicate"]).unique()
    spaces = among(literals["predicate"], [OBO_IN_OWL + "hasOBONamespace"])
    return {
        "edges": walked,
        "links": links,
        "sentences": kept,
        "questions": schema.ranges.ask(walked, *(part.to(t, part.number) for t in (links, kept))),
        "labels": labels.select(["subject", "object"]),
        "texts": where(texts, ~among(texts["subject"], left_out)).drop(["predicate"]),
        "namespaces": literals.select([0, 2]).filter(spaces & bool(settings.only_namespaces)),
        "predicates": predicates.to_pylist(),
        "axioms_by_kind": _tally(sentences["kind"]),
        "axioms_without_projected_edge": _tally(sentences["unprojected"].drop_null()),
        "counts": counts,
    }


def _apply_options(edges: pa.Table, left_out: Column, others: Column, schema: Schema) -> pa.Table:
    """`others` are the names in these edges that are no entity's."""
    settings, (subject, predicate, value) = schema.settings, edges.columns
    of_entity, to_entity = (schema.are_classes(c) & ~among(c, others) for c in (subject, value))
    in_taxonomy = among(predicate, [*_REVERSE, BROADER, NARROWER]) & of_entity & to_entity
    # A literal inside an expression, such as a cardinality, is part of its structure.
    wanted = np.where(
        begins(value, LITERAL),
        settings.literals | ~(of_entity | settings.taxonomy_only),
        in_taxonomy | (not settings.taxonomy_only),
    )
    wanted &= ~(
        among(subject, left_out) | among(value, left_out) | among(predicate, schema.excluded)
    )
    found = [where(edges, wanted)]
    for forward, backward in _REVERSE.items() if settings.reverse_edges else ():
        rows = where(edges, wanted & in_taxonomy & among(predicate, [forward]))
        found.append(filled(schemas.EDGES, rows["object"], backward, rows["subject"]))
    return pa.concat_tables(found)


def _distinct_axioms(sentences: pa.Table) -> pa.Table:
    keep = np.array(pc.is_null(sentences["key"]), bool)
    firsts = np.unique(encoded(sentences["key"].drop_null())[1], return_index=True)[1]
    keep[np.flatnonzero(~keep)[firsts]] = True
    return where(sentences, keep)


def _tally(column: Column) -> Counter[str]:
    return Counter({row["values"]: row["counts"] for row in pc.value_counts(column).to_pylist()})
