"""Suggestions for curators: the likeliest missing parents and types."""

import os
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from owl2vec_spark.config import Settings
from owl2vec_spark.data.arrays import Ints
from owl2vec_spark.data.namespaces import local_name
from owl2vec_spark.errors import InputError
from owl2vec_spark.model import OWL2VecModel
from owl2vec_spark.model.neighbours import check_top
from owl2vec_spark.model.search import as_texts
from owl2vec_spark.prediction.problem import Fitting, Problem
from owl2vec_spark.prediction.ranker.cache import cached
from owl2vec_spark.prediction.ranker.fitting import fit_reranker, index_of
from owl2vec_spark.prediction.ranker.ranker import Ranker
from owl2vec_spark.prediction.steps import graph_from
from owl2vec_spark.prediction.tasks import TASKS, candidates_of, positives
from owl2vec_spark.progress import log
from owl2vec_spark.runs.keys import fingerprint
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.storage.lists import read_records, read_rows
from owl2vec_spark.storage.location import Location
from owl2vec_spark.suggestions.best_links import best_links
from owl2vec_spark.suggestions.rows import chosen, of_known_terms, of_new_terms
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
    check_top(top)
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

    flow, parts = Flow(model.spark), []
    for each in [TASKS[settings.task]] if task else TASKS.values():
        # A class can be an instance too, but that is offered only when asked for by name.
        own = (
            heads if task == "membership" and terms is not None else heads[kinds == each.head_kind]
        )
        if len(own):
            ranker = _ranker(flow, model, settings.replace(task=each.name), False)
            links = best_links(flow, ranker, ranker.index.known(own), ranked, lacks_parent)
            parts.append(of_known_terms(model.graph, links, local_name(each.predicate)))
    if new:
        ranker = _ranker(flow, model, settings, True)
        labels, definitions = map(as_texts, zip(*new, strict=True))
        links = best_links(flow, ranker, ranker.index.new(labels, definitions), ranked + 1, True)
        relation = local_name(TASKS[settings.task].predicate)
        parts.append(of_new_terms(model, labels, definitions, links, relation))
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


def _ranker(flow: Flow, model: OWL2VecModel, settings: Settings, are_new: bool) -> Ranker:
    def fit() -> Ranker:
        graph = graph_from(
            {n: getattr(model.graph, n) for n in ("nodes", "links", "annotations")}, {}
        )
        pairs = positives(graph, TASKS[settings.task])
        log.info("Fitting a ranker for %s on %s links.", settings.task, f"{len(pairs):,}")
        problem = Problem(
            settings, graph, np.empty((0, 0), "f4"), candidates_of(graph), pairs, pairs[:0]
        )
        with threadpool_limits(1, "blas"), ThreadPoolExecutor(1) as beside:
            index = beside.submit(index_of, problem)
            reranker = fit_reranker(Fitting(flow, settings, flow.mapped(problem)), are_new)
            return Ranker(index.result(), reranker)

    sources = model.manifest["stages"]["project"]["key"], settings.task, settings.seed, are_new
    ranker = cached(fingerprint(model.spark, settings, [], *sources), fit)
    if not ranker.reranker.networks:
        log.warning("There are too few links to learn from, so the scores are not calibrated.")
    return ranker
