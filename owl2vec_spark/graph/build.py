"""Ontology to graph: the steps, in their order. Only the schema and counts reach the driver."""

from collections import Counter
from collections.abc import Mapping
from itertools import accumulate, chain
from typing import Any

import pyarrow as pa

from owl2vec_spark.config import Settings
from owl2vec_spark.data import schemas
from owl2vec_spark.data.graph import GRAPH_TABLES, OntologyGraph
from owl2vec_spark.errors import InputError
from owl2vec_spark.graph.annotations import roles_of_predicates
from owl2vec_spark.graph.anonymous import rank_twins
from owl2vec_spark.graph.assembly import assemble
from owl2vec_spark.graph.chains import PATHS, extend_chains
from owl2vec_spark.graph.entities import classify
from owl2vec_spark.graph.gathering import blank_nodes, gather, join_pieces
from owl2vec_spark.graph.limits import CAPS
from owl2vec_spark.graph.numbering import number_nodes, number_rows
from owl2vec_spark.graph.projecting import join, project
from owl2vec_spark.graph.properties import PropertyHierarchy
from owl2vec_spark.graph.schema import Schema, Survey
from owl2vec_spark.graph.selection import select
from owl2vec_spark.graph.statements import find_shapes
from owl2vec_spark.progress import log
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Dataset, Part
from owl2vec_spark.spark.graphs import GraphParts


def build_graph(
    flow: Flow,
    triples: Dataset,
    settings: Settings,
    prefixes: Mapping[str, str] | None = None,
    projected: bool = False,
) -> GraphParts:
    """The graph of some triples (schemas.TRIPLES). `projected` ones are edges as they stand."""
    prefixes = dict(prefixes or {})
    options: dict[str, Any] = {"settings": settings, "prefixes": prefixes, "projected": projected}
    out = flow.stage(_build, {"triples": triples}, **options)
    starts, counts, sums = out["summary"]
    tables = {name: out[name] for name in (*GRAPH_TABLES, "named_edges")}
    graph = GraphParts(**tables, starts=starts, prefixes=prefixes, counts=counts, digest="")
    return select(flow, graph, sums, out["namespaces"], settings)


def whole_graph(
    triples: pa.Table,
    settings: Settings,
    prefixes: Mapping[str, str] | None = None,
    projected: bool = False,
) -> OntologyGraph:
    """The same graph by plain calls, as one table each."""
    flow = Flow()
    return build_graph(flow, Dataset.of(triples), settings, prefixes, projected).collect(flow)


def _build(flow: Flow, into: Any, triples: Dataset, **options: Any) -> dict[str, Any]:
    schema, gathered, size = _gather(flow, triples, options)
    rows = flow.step(project, gathered, schema=schema)
    flow.drop(*gathered.values())
    hierarchy = PropertyHierarchy(chain(*rows["hierarchy"]), schema.settings.class_inverses)
    roles = roles_of_predicates(chain(*rows["property_labels"]), schema)
    rows = _join(flow, rows, schema, hierarchy)

    literals = rows["literals"] if rows["mentions"].rows else Dataset(schemas.TRIPLES)
    inputs = {**_only(rows, "facts questions mentions"), "literals": literals}
    kinds = flow.step(classify, inputs, schema=schema)
    counts = _total(rows["counts"] + kinds["counts"])
    if not counts["classes"] + counts["individuals"]:
        none = (
            "every entity is deprecated"
            if counts["deprecated"]
            else "it has no named class or individual"
        )
        raise InputError(f"There is nothing to embed in this ontology: {none}.")

    inputs = _only(rows, "edges sentences paths hops") | _only(kinds, "known answers")
    inputs["literals"] = rows["literals"] + kinds["copies"]
    named = flow.step(assemble, inputs, schema=schema, hierarchy=hierarchy, roles=roles)
    inputs = _only(named, "questions labels texts") | {
        "known": kinds["known"],
        "aliases": rows["aliases"],
    }
    nodes = flow.step(
        number_nodes, inputs, properties=schema.properties.union(*named["predicates"])
    )
    del rows, kinds, literals
    starts = [0, *accumulate(nodes["size"])]
    inputs = _only(named, "edges links sentences") | _only(
        nodes, "numbers nodes annotations aliases"
    )
    graph = flow.step(number_rows, inputs, through_files=True, starts=starts)

    counts.update(_total(named["counts"]), capped_chains=hierarchy.capped_chains * schema.projects)
    _warn(counts)
    summary = {
        "triples": size,
        **{name: counts[name] for name in ("classes", "individuals", "deprecated")},
        **{name: graph[name].rows for name in ("edges", "axioms")},
        **{
            name: dict(sorted(_total(named[name]).items()))
            for name in ("axioms_by_kind", "axioms_without_projected_edge")
        },
        **{name: counts[name] for name in ("malformed_axioms", *CAPS)},
    }
    sums = _total(graph.pop("checksums"))
    return {
        **graph,
        "nodes": nodes["nodes"],
        "namespaces": named["namespaces"],
        "summary": (starts, summary, sums),
    }


def _survey(part: Part, triples: pa.Table, options: dict[str, Any]) -> dict[str, Any]:
    survey = Survey.of(triples, options["settings"], options["prefixes"])
    return {"survey": survey, **(blank_nodes(part, triples) if part.partitions > 1 else {})}


def _gather(
    flow: Flow, triples: Dataset, options: dict[str, Any]
) -> tuple[Schema, dict[str, Dataset], int]:
    """The schema, the inputs of the projection, and the number of triples."""
    inputs, anonymous = {"triples": triples}, False
    out = flow.step(_survey, inputs, options=options)
    schema = Schema(out["survey"], **options, partitions=flow.partitions)
    size = sum(survey.size for survey in out["survey"])
    if flow.partitions > 1 and schema.described:
        out = flow.step(blank_nodes, inputs, described=schema.described)
    if flow.partitions > 1 and out["nodes"].rows:
        inputs["roots"], anonymous = join_pieces(flow, out["nodes"], triples.partitions)
    out = flow.step(gather, inputs, schema=schema)
    # Some vocabularies give the ontology and an entity one IRI.
    schema.headers.difference_update(*out["entities"])
    inputs = {"triples": out["triples"]}
    if anonymous:
        inputs |= flow.step(rank_twins, flow.step(find_shapes, inputs, schema=schema))
    return schema, inputs, size


def _join(
    flow: Flow, rows: dict[str, Any], schema: Schema, hierarchy: PropertyHierarchy
) -> dict[str, Any]:
    """The projection's outputs, with those of the rules that need several axioms."""
    has_chains = schema.projects and bool(hierarchy.chains)
    if not (has_chains or rows["halves"].rows or rows["undeclared"].rows):
        return {**rows, "paths": Dataset(PATHS), "hops": Dataset(schemas.EDGES)}
    inputs = _only(rows, "halves undeclared")
    for name, is_needed in ("facts", rows["undeclared"].rows), ("edges", has_chains):
        inputs[name] = rows[name] if is_needed else Dataset(rows[name].schema)
    more = flow.step(join, inputs, schema=schema, hierarchy=hierarchy)
    rows = rows | {name: rows[name] + more[name] for name in rows.keys() & more.keys()}
    while max(more["lacking"]) > 1:
        more |= flow.step(extend_chains, _only(more, "paths hops"), ranges=schema.ranges)
        rows["counts"] += more["counts"]
    rows["questions"] += more["about_hops"] + more["about_paths"]
    return rows | _only(more, "paths hops")


def _only(outputs: dict[str, Any], names: str) -> dict[str, Any]:
    return {name: outputs[name] for name in names.split()}


def _total(counts: list[Counter[str]]) -> Counter[str]:
    return sum(counts, Counter())


def _warn(counts: Counter[str]) -> None:
    if malformed := counts["malformed_axioms"]:
        log.warning("Skipped %d axioms with an incomplete or circular expression.", malformed)
    for cap, what in CAPS.items():
        if counts[cap]:
            log.warning("Left out %d %s, to keep the graph small.", counts[cap], what)
