"""Suggestions for curators: the likeliest missing parents and types."""

import dataclasses
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from owl2vec_spark.config import Settings
from owl2vec_spark.data.arrays import Ints
from owl2vec_spark.data.graph import OntologyGraph
from owl2vec_spark.data.namespaces import local_name
from owl2vec_spark.errors import InputError
from owl2vec_spark.model import OWL2VecModel
from owl2vec_spark.ontology import Ontology
from owl2vec_spark.prediction.problem import Fitting, Problem
from owl2vec_spark.prediction.ranker.boosting import Booster
from owl2vec_spark.prediction.ranker.cache import cached
from owl2vec_spark.prediction.ranker.features import SHORTLIST
from owl2vec_spark.prediction.ranker.index import Index
from owl2vec_spark.prediction.ranker.ranker import Ranker, fit_booster
from owl2vec_spark.prediction.steps import settled
from owl2vec_spark.prediction.tasks import TASKS, Task, candidates_of, positives
from owl2vec_spark.prediction.vectors import node_vectors, reembedder
from owl2vec_spark.progress import log
from owl2vec_spark.runs.keys import fingerprint
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.storage.lists import read_records, read_rows
from owl2vec_spark.storage.location import Location
from owl2vec_spark.suggestions.best_links import best_links
from owl2vec_spark.suggestions.rows import chosen, existing, sheet_rows, with_existing
from owl2vec_spark.suggestions.sheets import Place, read_decisions


class NewTerm(NamedTuple):
    label: str
    definition: str = ""


def read_terms(model: OWL2VecModel, place: Location) -> list[str]:
    return [row[0] for row in read_rows(place, model.terms.knows)]


def read_new_terms(place: Location) -> list[NewTerm]:
    if not (rows := read_records(place, ("label",))):
        raise InputError(f"{place} lists no terms.")
    return [NewTerm(row["label"], row.get("definition", "")) for row in rows]


def suggest(
    model: OWL2VecModel,
    terms: Iterable[str] | None = None,
    *,
    new_terms: Iterable[tuple[str, str] | str] = (),
    top: int = 10,
    task: str | None = None,
    best: int | None = None,
    min_score: float | None = None,
    reviewed: Place | Iterable[Place] = (),
    lacks_parent: bool = False,
) -> pa.Table:
    """schemas.SUGGESTIONS: parents for classes and types for individuals, or those of one `task`.

    `terms` are IRIs, CURIEs or labels. `new_terms` are labels, or (label, definition), that the
    ontology does not have. With neither, every term gets suggestions.

    `score` is the chance that a row is right. It includes the chance that a known term lacks a
    link at all, unless `lacks_parent` says so. `best` and `min_score` keep the best rows overall,
    sorted. A row that has a decision in a `reviewed` sheet is left out.
    """
    if best is not None and best < 1:
        raise InputError(f"best must be at least 1, not {best}.")
    if min_score is not None and not 0 <= min_score <= 1:
        raise InputError(f"min_score must be from 0 to 1, not {min_score}.")
    if lacks_parent and terms is None:
        raise InputError("lacks_parent needs the terms that lack one.")
    if not 1 <= top <= SHORTLIST:
        raise InputError(f"top must be from 1 to {SHORTLIST}, not {top}.")
    settings = model.settings.replace(task=task or "subsumption", features=Settings().features)
    new = list(dict.fromkeys(NewTerm(t) if isinstance(t, str) else NewTerm(*t) for t in new_terms))
    if not all(term.label.strip() for term in new):
        raise InputError("A new term needs a label.")
    if not len(candidates_of(model.graph)):
        raise InputError("This ontology has no class to suggest.")
    sheets = [reviewed] if isinstance(reviewed, str | os.PathLike | Location) else reviewed
    marked = (row for it in sheets for row, _ in read_decisions(Location.of(it, model.spark)))
    decided = {(row["term"], row["suggestion"]) for row in marked}
    # Others move up in place of the rows that are left out.
    ranked = top + max(Counter(term for term, _ in decided).values(), default=0)
    heads = _heads(model, [] if terms is None and new else terms)
    kinds = np.array(model.graph.nodes["kind"].take(heads))

    parts = []
    for each in [TASKS[settings.task]] if task else TASKS.values():
        # A class can be an instance too, but that is offered only when asked for by name.
        own = (
            heads if task == "membership" and terms is not None else heads[kinds == each.head_kind]
        )
        if len(own):
            own_task = settings.replace(task=each.name)
            links = _links(model, model.graph, own_task, own, ranked, lacks_parent)
            parts.append(sheet_rows(model.graph, links, local_name(each.predicate), False))
    if new:
        added = model.graph.nodes.num_rows + np.arange(len(new))
        graph = _with_new_terms(model.graph, new, TASKS[settings.task])
        same = {int(added[at]): it for at, it in existing(model, [t.label for t in new]).items()}
        links = _links(model, graph, settings, added, ranked + 1, True)
        parts.append(with_existing(graph, links, same, local_name(TASKS[settings.task].predicate)))
    if not parts:
        raise InputError(f"None of these terms can take part in {task or 'either task'}.")
    return chosen(pa.concat_tables(parts), decided, top, best, min_score)


def _heads(model: OWL2VecModel, terms: Iterable[str] | None) -> Ints:
    if terms is None:
        return model.nodes
    nodes = model.terms.resolve_all([terms] if isinstance(terms, str) else list(terms), "terms")
    for node in nodes:
        if model.rows[node] < 0:
            raise model.terms.why_no_vector(node)
    return np.array(nodes, int)


def _with_new_terms(graph: OntologyGraph, new: Sequence[NewTerm], task: Task) -> OntologyGraph:
    flags = dict.fromkeys(("labelled", "selected", "seed"), True) | {
        "declared": False,
        "deprecated": False,
    }
    nodes = [
        {"name": f"_:new{at}", "kind": task.head_kind, "label": t.label} | flags
        for at, t in enumerate(new)
    ]
    texts = [
        {"node": graph.nodes.num_rows + at, "role": "definition", "text": term.definition}
        for at, term in enumerate(new)
    ]
    return dataclasses.replace(
        graph,
        nodes=pa.concat_tables([graph.nodes, pa.Table.from_pylist(nodes, graph.nodes.schema)]),
        annotations=pa.concat_tables(
            [graph.annotations, pa.Table.from_pylist(texts, graph.annotations.schema)]
        ),
    )


def _links(
    model: OWL2VecModel,
    graph: OntologyGraph,
    settings: Settings,
    heads: Ints,
    top: int,
    known_to_lack: bool,
) -> pa.Table:
    is_new, task = graph is not model.graph, TASKS[settings.task]
    flow, vectors = settled(Flow(model.spark)), node_vectors(model.graph, model.table)
    examples = candidates_of(model.graph), positives(model.graph, task), np.empty((0, 2), int)
    problem = Problem(settings, model.graph, vectors, *examples)
    booster = _booster(flow, model, problem, is_new)
    if is_new:
        vectors = node_vectors(graph, model.vectors_of(graph))
        problem = dataclasses.replace(problem, graph=graph, vectors=vectors)
    ranker = Ranker(Index.of(problem, heads if is_new else heads[:0]), booster)
    if ranker.booster.trees is None:
        log.warning("There are too few links to learn from, so the scores are not calibrated.")
    log.info("Ranking for %s terms.", f"{len(heads):,}")
    return best_links(flow, ranker, heads, top, known_to_lack, settings.partitions)


def _booster(flow: Flow, model: OWL2VecModel, problem: Problem, new_terms: bool) -> Booster:
    settings, graph = problem.settings, problem.graph

    def fit() -> Booster:
        log.info(
            "Fitting a ranker for %s on %s links.", settings.task, f"{len(problem.positives):,}"
        )
        size, projected = graph.counts["triples"], model.manifest["ontology"]["projected"]
        triples = dataclasses.replace(model.dataset("triples"), rows=size)
        ontology = Ontology(model.spark, triples, prefixes=graph.prefixes, projected=projected)
        flow.size_for(size, settings.partitions)
        mapped = flow.mapped(problem)
        again = reembedder(flow, model.run, ontology, model.parts.nodes, mapped, settings)
        return fit_booster(Fitting(flow, settings, mapped, again), new_terms)

    # The files that the settings name may be gone. The stages' keys cover what they held.
    files = {field.name: None for field in dataclasses.fields(settings) if field.metadata["file"]}
    rest = settings.replace(**files, epochs=settings.epochs or None)
    sources = [model.manifest["stages"][name]["key"] for name in ("project", "train")]
    return cached(fingerprint(model.spark, rest, [Settings], sources, new_terms), fit)
