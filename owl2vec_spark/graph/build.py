"""Ontology to graph: the steps, in their order. Only the schema and counts reach the driver."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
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
from owl2vec_spark.graph.projecting import describe_ends, join, project
from owl2vec_spark.graph.properties import PropertyHierarchy
from owl2vec_spark.graph.schema import Schema, Survey
from owl2vec_spark.graph.selection import select
from owl2vec_spark.graph.statements import find_shapes
from owl2vec_spark.progress import log
from owl2vec_spark.spark.dataflow import Flow, Step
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


class _Steps:
    """Runs steps over a pool of Datasets. A step's outputs replace those of the same names."""

    def __init__(self, flow: Flow) -> None:
        self.flow, self.counts = flow, Counter[str]()
        self.tables = {"paths": Dataset(PATHS), "hops": Dataset(schemas.EDGES)}

    def run(self, step: Step, inputs: str, adding: str = "", **constants: Any) -> dict[str, Any]:
        """The step's small values. The outputs named in `adding` join the earlier rows instead."""
        out = self.flow.step(
            step, {name: self.tables[name] for name in inputs.split()}, **constants
        )
        self.counts.update(_total(out.pop("counts", [])))
        for name in [name for name, value in out.items() if isinstance(value, Dataset)]:
            if name in adding.split():
                self.tables[name] += out.pop(name)
            else:
                self.drop(name)
                self.tables[name] = out.pop(name)
        return out

    def drop(self, names: str) -> None:
        self.flow.drop(*(self.tables.pop(name) for name in names.split() if name in self.tables))


def _build(flow: Flow, into: Any, triples: Dataset, **options: Any) -> dict[str, Any]:
    steps = _Steps(flow)
    tables, counts = steps.tables, steps.counts
    schema, inputs = _gather(steps, triples, options)
    out = steps.run(project, inputs, schema=schema)
    steps.drop(inputs)
    hierarchy = PropertyHierarchy(chain(*out["hierarchy"]), schema.settings.class_inverses)
    counts["capped_chains"] += hierarchy.capped_chains * schema.projects
    roles = roles_of_predicates(chain(*out["property_labels"]), schema)
    _join(steps, schema, hierarchy)

    inputs = "facts questions" + " mentions literals" * bool(tables["mentions"].rows)
    steps.run(classify, inputs, adding="literals", schema=schema)
    if not counts["classes"] + counts["individuals"]:
        cause = "it has no named class or individual"
        cause = "every entity is deprecated" if counts["deprecated"] else cause
        raise InputError(f"There is nothing to embed in this ontology: {cause}.")
    inputs = "edges sentences paths hops literals facts answers"
    out = steps.run(assemble, inputs, schema=schema, hierarchy=hierarchy, roles=roles)
    steps.drop("literals")
    properties = schema.properties.union(*out.pop("predicates"))
    inputs = "questions facts labels texts aliases"
    starts = [0, *accumulate(steps.run(number_nodes, inputs, properties=properties)["size"])]
    inputs = "numbers edges links sentences nodes annotations aliases"
    sums = _total(steps.run(number_rows, inputs, through_files=True, starts=starts)["checksums"])

    _warn(counts)
    summary = {
        **{name: counts[name] for name in ("triples", "classes", "individuals", "deprecated")},
        **{name: tables[name].rows for name in ("edges", "axioms")},
        **{name: dict(sorted(_total(tallies).items())) for name, tallies in out.items()},
        **{name: counts[name] for name in ("malformed_axioms", *CAPS)},
    }
    graph = {name: tables.pop(name) for name in (*GRAPH_TABLES, "named_edges", "namespaces")}
    flow.drop(*tables.values())
    return {**graph, "summary": (starts, summary, sums)}


def _survey(part: Part, triples: pa.Table, options: dict[str, Any]) -> dict[str, Any]:
    survey = Survey.of(triples, options["settings"], options["prefixes"])
    return {"survey": survey, **(blank_nodes(part, triples) if part.partitions > 1 else {})}


def _gather(steps: _Steps, triples: Dataset, options: dict[str, Any]) -> tuple[Schema, str]:
    """The schema, and the names of the projection's inputs."""
    flow, tables, anonymous = steps.flow, steps.tables, False
    tables["triples"] = replace(triples, scratch=())  # They are the caller's to drop.
    surveys = steps.run(_survey, "triples", options=options)["survey"]
    steps.counts["triples"] = sum(survey.size for survey in surveys)
    schema = Schema(surveys, **options, partitions=flow.partitions)
    if flow.partitions > 1 and schema.described:
        steps.run(blank_nodes, "triples", described=schema.described)
    if flow.partitions > 1 and tables["blanks"].rows:
        tables["roots"], anonymous = join_pieces(flow, tables["blanks"], triples.partitions)
    out = steps.run(gather, "triples roots" if "roots" in tables else "triples", schema=schema)
    # Some vocabularies give the ontology and an entity one IRI.
    schema.headers.difference_update(*out["entities"])
    if anonymous:
        steps.run(find_shapes, "triples", schema=schema)
        steps.run(rank_twins, "shapes")
    return schema, "triples twins" if anonymous else "triples"


def _join(steps: _Steps, schema: Schema, hierarchy: PropertyHierarchy) -> None:
    """The rules that need several axioms, where the ontology has any use for them."""
    tables, inputs = steps.tables, "halves" + " edges" * bool(schema.projects and hierarchy.chains)
    if tables["undeclared"].rows:
        steps.run(describe_ends, "facts doubts")
        inputs += " undeclared ends"
    if inputs == "halves" and not tables["halves"].rows:
        return
    adding = "edges sentences questions facts"
    out = steps.run(join, inputs, adding, schema=schema, hierarchy=hierarchy)
    while max(out["lacking"]) > 1:
        out = steps.run(extend_chains, "paths hops", ranges=schema.ranges)
    tables["questions"] += tables.pop("about_hops") + tables.pop("about_paths")


def _total(counts: list[Counter[str]]) -> Counter[str]:
    return sum(counts, Counter())


def _warn(counts: Counter[str]) -> None:
    if malformed := counts["malformed_axioms"]:
        log.warning("Skipped %d axioms with an incomplete or circular expression.", malformed)
    for cap, what in CAPS.items():
        if counts[cap]:
            log.warning("Left out %d %s, to keep the graph small.", counts[cap], what)
