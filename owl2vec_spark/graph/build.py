"""Ontology to graph: edges, axiom sentences and text."""

import gc
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from operator import itemgetter

import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.config import Settings
from owl2vec_spark.data import schemas
from owl2vec_spark.data.graph import OntologyGraph
from owl2vec_spark.data.namespaces import (
    OBO_IN_OWL,
    RDFS,
    SUBCLASS_OF,
    SUPERCLASS_OF,
    TYPE,
    TYPE_OF,
    expand,
)
from owl2vec_spark.errors import InputError
from owl2vec_spark.graph.annotations import Annotations, as_edges, text_nodes
from owl2vec_spark.graph.axioms import Axioms, read_axioms
from owl2vec_spark.graph.expressions import LITERAL, Triple
from owl2vec_spark.graph.limits import CAPS
from owl2vec_spark.graph.manchester import sentence
from owl2vec_spark.graph.mapping import map_to_rdf
from owl2vec_spark.graph.numbering import Numbering, distinct_rows, sorted_sentences
from owl2vec_spark.graph.projection import project_axioms
from owl2vec_spark.graph.roles import Roles
from owl2vec_spark.graph.selection import select
from owl2vec_spark.graph.statements import read_statements
from owl2vec_spark.graph.vocabulary import ANNOTATION_CLASSES, BROADER, DECLARATIONS, NARROWER
from owl2vec_spark.progress import log
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Dataset
from owl2vec_spark.spark.graphs import GraphParts
from owl2vec_spark.spark.session import Session
from owl2vec_spark.storage.location import Location

_REVERSE = {SUBCLASS_OF: SUPERCLASS_OF, TYPE: TYPE_OF}
_PROPERTY_OPTIONS = (
    "exclude_properties",
    "label_properties",
    "synonym_properties",
    "text_properties",
)


@contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """Millions of tuples that all stay alive would be scanned again and again for cycles."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def build_graph(
    flow: Flow,
    triples: Dataset,
    settings: Settings,
    prefixes: Mapping[str, str] | None = None,
    projected: bool = False,
) -> GraphParts:
    """The graph of some triples (schemas.TRIPLES). `projected` ones are edges as they stand."""
    graph = whole_graph(flow.collect(triples), settings, prefixes, projected, flow.spark)
    return GraphParts.of(graph, flow.partitions)


@_no_garbage_collection()
def whole_graph(
    triples: pa.Table,
    settings: Settings,
    prefixes: Mapping[str, str] | None = None,
    projected: bool = False,
    spark: Session | None = None,
) -> OntologyGraph:
    """The graph of some triples (schemas.TRIPLES). `projected` ones are edges as they stand."""
    prefixes = dict(prefixes or {})
    _warn_of_unused_properties(triples, settings, prefixes)
    excluded = frozenset(expand(name, prefixes) for name in settings.exclude_properties)
    capped = Counter(dict.fromkeys(CAPS, 0))
    statements = read_statements(triples, capped)
    axioms = read_axioms(statements, projected)
    inclusions = [(s, o) for s, p, o in statements.triples if p == RDFS + "subPropertyOf"]
    roles = Roles(inclusions, settings, prefixes)
    properties = [names for role, names in axioms.declared.items() if role.endswith("property")]
    copies, parts = text_nodes(statements, roles, axioms.classes.union(*properties), capped)
    annotations = Annotations(
        pa.concat_tables([statements.literals, copies]), roles, settings, prefixes
    )
    parts |= ANNOTATION_CLASSES
    entities = (axioms.classes | axioms.individuals) - parts
    deprecated = annotations.deprecated(statements.triples)
    left_out = parts if settings.keep_deprecated else parts | (deprecated & entities)
    if not (live := entities - left_out):
        cause = "every entity is deprecated" if entities else "it has no named class or individual"
        raise InputError(f"There is nothing to embed in this ontology: {cause}.")
    if axioms.malformed:
        log.warning(
            "Skipped %d axioms with an incomplete or circular expression.", axioms.malformed
        )

    projection = project_axioms(axioms, settings.class_inverses, excluded, capped)
    for cap, what in CAPS.items():
        if capped[cap]:
            log.warning("Left out %d %s, to keep the graph small.", capped[cap], what)
    texts = annotations.texts(axioms.declared["data property"], excluded)
    edges: Iterable[Triple] = projection.edges
    if projected:
        # A declaration gives a node's kind, and is no edge.
        edges = (e for e in statements.triples if e[1] != TYPE or e[2] not in DECLARATIONS)
    elif settings.graph == "mapping":
        edges = map_to_rdf(statements, axioms, excluded)
    if settings.literals and (projected or settings.graph == "mapping"):
        edges = chain(edges, annotations.all_as_edges())
    elif settings.literals:
        edges = chain(edges, (edge for edge in as_edges(texts) if edge[0] in entities))
    edges = _apply_options(edges, entities, left_out, excluded, settings)

    unwanted = left_out | excluded
    sentences = [words for words in map(sentence, axioms.axioms) if unwanted.isdisjoint(words)]
    links = [link for link in projection.links if left_out.isdisjoint(link)]
    aliases = [alias for alias in annotations.aliases(statements.triples) if alias[1] in entities]
    predicates = set(map(itemgetter(1), chain(edges, links)))
    runs = (edges, map(itemgetter(0, 1, 2), links), sentences)
    numbering = Numbering(*map(chain.from_iterable, runs), entities)
    in_edges, in_links, in_sentences, _ = numbering.numbers
    edge_table = distinct_rows(in_edges.reshape(-1, 3).T, schemas.NODE_EDGES)
    typed = (axiom[1] for axiom in axioms.axioms if axiom[0] == "ClassAssertion")
    declared = axioms.declared["class"].union(axioms.declared["individual"], typed)
    nodes = numbering.nodes(
        _kinds(axioms, predicates), annotations.labels, declared, deprecated, live
    )
    graph = OntologyGraph(
        nodes,
        edge_table,
        sorted_sentences(map(len, sentences), in_sentences),
        numbering.annotations(texts, nodes, left_out),
        distinct_rows([*in_links.reshape(-1, 3).T, [link[3] for link in links]], schemas.LINKS),
        numbering.aliases(aliases),
        prefixes,
        {
            "triples": triples.num_rows,
            "classes": len(axioms.classes - left_out),
            "individuals": len(axioms.individuals - left_out),
            "deprecated": len(deprecated & entities),
            "edges": edge_table.num_rows,
            "axioms": len(sentences),
            "axioms_by_kind": dict(sorted(Counter(map(itemgetter(0), axioms.axioms)).items())),
            "axioms_without_projected_edge": dict(sorted(projection.no_edge.items())),
            "malformed_axioms": axioms.malformed,
            **capped,
        },
    )
    seeds = Location.of(settings.seeds, spark) if settings.seeds else None
    return select(graph, settings, annotations.values(OBO_IN_OWL + "hasOBONamespace"), seeds)


def _apply_options(
    edges: Iterable[Triple],
    entities: set[str],
    left_out: set[str],
    excluded: frozenset[str],
    settings: Settings,
) -> list[Triple]:
    def in_taxonomy(subject: str, predicate: str, value: str) -> bool:
        upward = predicate in _REVERSE or predicate in (BROADER, NARROWER)
        return upward and subject in entities and value in entities

    def wanted(subject: str, predicate: str, value: str) -> bool:
        if subject in left_out or value in left_out or predicate in excluded:
            return False
        if value.startswith(LITERAL):
            # A literal inside an expression, such as a cardinality, is part of its structure.
            return settings.literals or not (subject in entities or settings.taxonomy_only)
        return not settings.taxonomy_only or in_taxonomy(subject, predicate, value)

    kept = [edge for edge in edges if wanted(*edge)]
    if settings.reverse_edges:
        kept += [(o, _REVERSE[p], s) for s, p, o in kept if p in _REVERSE and in_taxonomy(s, p, o)]
    return kept


def _kinds(axioms: Axioms, predicates: set[str]) -> dict[str, str]:
    declared = (names for role, names in axioms.declared.items() if role.endswith("property"))
    return (
        dict.fromkeys(chain(predicates, *declared), "property")
        | dict.fromkeys(axioms.individuals, "individual")
        | dict.fromkeys(axioms.classes, "class")
    )


def _warn_of_unused_properties(
    triples: pa.Table, settings: Settings, prefixes: Mapping[str, str]
) -> None:
    for option in _PROPERTY_OPTIONS:
        for name in getattr(settings, option):
            iri = expand(name, prefixes)
            if not any(pc.any(pc.equal(column, iri)).as_py() for column in triples.columns[:3]):
                log.warning("%s: the ontology does not use %s.", option, iri)
