"""Two ontologies as one graph, in which their properties are terms too."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.config import Settings
from owl2vec_spark.data import schemas
from owl2vec_spark.data.arrays import Ints, contiguous, with_columns
from owl2vec_spark.data.graph import OntologyGraph
from owl2vec_spark.data.namespaces import OBO_IN_OWL, OWL, RDF, RDFS
from owl2vec_spark.errors import InputError
from owl2vec_spark.graph.build import whole_graph
from owl2vec_spark.ontology import Ontology
from owl2vec_spark.pipeline.embedding import graph_of
from owl2vec_spark.prediction.steps import graph_from
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Dataset, Part, Routed

# SSSOM's names for the kinds of term. Only terms of one kind are matched.
KINDS = ("owl class", "owl named individual", "owl object property", "owl data property")
_PROPERTIES = {RDF + "Property": 2, OWL + "ObjectProperty": 2, OWL + "DatatypeProperty": 3}
_BUILT_IN = "^(" + "|".join(map(re.escape, (OBO_IN_OWL, OWL, RDF, RDFS))) + ")"
_TABLES = ("nodes", "annotations", "links")


def tables_of(flow: Flow, ontology: Ontology, settings: Settings, side: str) -> dict[str, Dataset]:
    """What `merged` needs of one ontology."""
    graph, triples = graph_of(flow, ontology, settings), {"triples": ontology.dataset(flow)}
    names = sorted({name for found in flow.step(_declared, triples)["names"] for name in found})
    tables = graph.tables(*_TABLES) | flow.step(_about, triples, through_files=True, names=names)
    return {f"{side}_{name}": dataset for name, dataset in tables.items()}


def _declarations(triples: pa.Table) -> pa.Table:
    is_type = pc.field("predicate") == RDF + "type"
    return triples.filter(is_type & pc.field("object").isin(list(_PROPERTIES)))


def _declared(part: Part, triples: pa.Table) -> dict[str, Any]:
    return {"names": _declarations(triples)["subject"].to_pylist()}


def _about(part: Part, triples: pa.Table, names: list[str]) -> dict[str, Any]:
    is_about = pc.is_in(triples["subject"], pa.array(names, pa.string()))
    return {"properties": Routed(triples.filter(is_about), 0, 1)}


def merged(settings: Settings, **tables: pa.Table) -> tuple[OntologyGraph, Ints, Ints]:
    """The graph, and each node's side and kind, as Terms takes them."""
    graphs, sides, kinds = [], [], []
    for number, side in enumerate(("source", "target")):
        graph = graph_from({name: tables[f"{side}_{name}"] for name in _TABLES}, {})
        for each, own in [
            (graph, kinds_of(graph)),
            *_properties(tables[f"{side}_properties"], settings),
        ]:
            graphs.append(each)
            sides.append(np.full(len(own), number))
            kinds.append(own)
    starts = np.cumsum([0, *map(len, kinds)])

    def moved(name: str, *columns: str) -> pa.Table:
        own = zip((getattr(it, name) for it in graphs), starts, strict=False)
        return pa.concat_tables(
            with_columns(table, **{c: pc.add(table[c], np.int32(start)) for c in columns})
            for table, start in own
        )

    whole = {"nodes": moved("nodes"), "annotations": moved("annotations", "node")}
    whole["links"] = moved("links", *schemas.NODE_EDGES.names)
    is_built_in = pc.match_substring_regex(whole["nodes"]["name"], _BUILT_IN)
    wanted = np.where(is_built_in, -1, np.concatenate(kinds))
    return graph_from(whole, {}), np.concatenate(sides), wanted


def kinds_of(graph: OntologyGraph) -> Ints:
    return np.where(graph.nodes["seed"], pc.equal(graph.nodes["kind"], "individual"), -1)


def _properties(triples: pa.Table, settings: Settings) -> list[tuple[OntologyGraph, Ints]]:
    """Properties are read as if they were classes, so that the same rules find their text."""
    declared = _declarations(triples).sort_by([("object", "descending")])
    links = triples.filter(pc.field("predicate") == RDFS + "subPropertyOf")
    restated = [
        triples.filter(triples["datatype"].is_valid()),
        with_columns(declared, object=pa.repeat(OWL + "Class", len(declared))),
        with_columns(links, predicate=pa.repeat(RDFS + "subClassOf", len(links))),
    ]
    try:
        graph = whole_graph(pa.concat_tables(restated), Settings(language=settings.language), {})
    except InputError:  # It has none, or only obsolete ones.
        return []
    rows = np.asarray(
        pc.index_in(graph.nodes["name"], contiguous(declared["subject"])).fill_null(-1)
    )
    kinds = np.array([*map(_PROPERTIES.get, declared["object"].to_pylist()), -1])[rows]
    return [(graph, np.where(graph.nodes["seed"], kinds, -1))]
