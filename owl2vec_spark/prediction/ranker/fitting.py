"""The steps that fit a ranker: draw folds, make their examples, train, and calibrate."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data import hierarchy
from owl2vec_spark.data.arrays import Ints
from owl2vec_spark.data.graph import OntologyGraph
from owl2vec_spark.prediction.problem import Fitting, Problem
from owl2vec_spark.prediction.ranker.calibration import Calibration
from owl2vec_spark.prediction.ranker.examples import Examples, Mark, examples_of, widened
from owl2vec_spark.prediction.ranker.folds import Fold, draw_rounds, without
from owl2vec_spark.prediction.ranker.index import Index
from owl2vec_spark.prediction.ranker.matrices import Sparse
from owl2vec_spark.prediction.ranker.network import Network, scales_of, squashed, train
from owl2vec_spark.prediction.ranker.ranker import LAYERS, Ranker, Reranker
from owl2vec_spark.prediction.ranker.texts import Texts
from owl2vec_spark.prediction.ranker.vectors import Vectors
from owl2vec_spark.prediction.steps import in_one_task, in_shares
from owl2vec_spark.spark.datasets import Mapped, Part, Routed

_FEWEST_ANSWERS = 80
# One list in this many is set aside for the calibration.
_SET_ASIDE = 12


def fit_ranker(fitting: Fitting) -> Mapped:
    reranker = fit_reranker(fitting, False)
    return in_one_task(fitting.flow, _ranker, problem=fitting.problem, reranker=reranker)["ranker"]


def _ranker(part: Part, problem: Problem, reranker: Reranker) -> dict[str, Any]:
    return {"ranker": Mapped(Ranker(index_of(problem), reranker))}


def index_of(problem: Problem) -> Index:
    graph = problem.graph
    return _index(problem, graph, Texts.of(graph), _vectors(problem, graph), problem.candidates)


def _vectors(problem: Problem, graph: OntologyGraph) -> Vectors | None:
    settings = problem.settings
    return Vectors.of(graph, problem.task, settings.seed) if "vector" in settings.features else None


def _index(
    problem: Problem, graph: OntologyGraph, texts: Texts, vectors: Vectors | None, candidates: Ints
) -> Index:
    return Index(graph, texts, vectors, candidates, problem.task, problem.settings.features)


def fit_reranker(fitting: Fitting, are_new: bool) -> Reranker:
    """For terms that `are_new`, it learns to place them from their text alone."""
    flow, settings, problem = fitting
    drawn = in_one_task(flow, _draw, problem=problem, are_new=are_new)
    if sum(len(fold.answers) for folds in drawn["rounds"] for fold in folds) < _FEWEST_ANSWERS:
        return Reranker()
    made = in_shares(flow, _examples, len(drawn["rounds"]), problem=problem, **drawn)
    examples = in_one_task(flow, _gathered, made)
    flow.drop(*made.values())
    networks = in_shares(flow, _train, len(LAYERS), seed=settings.seed, **examples)["network"]
    given = examples | {"networks": tuple(networks), "are_new": are_new}
    return in_one_task(flow, _calibrate, **given)["reranker"]


def _draw(part: Part, problem: Problem, are_new: bool) -> dict[str, Any]:
    """The folds, whose size is bounded, and what they share."""
    graph, task = problem.graph, problem.task
    heads = np.flatnonzero(
        pc.and_(graph.nodes["seed"], pc.equal(graph.nodes["kind"], task.head_kind))
    )
    truth = hierarchy.ancestors(graph, np.arange(len(graph.nodes)), task.first_steps)
    return {
        "rounds": draw_rounds(problem.positives, heads, are_new, problem.settings.seed),
        "shared": Mapped((Texts.of(graph), truth.astype(np.float32))),
    }


def _examples(
    part: Part,
    shares: int,
    problem: Problem,
    rounds: list[list[Fold]],
    shared: tuple[Texts, Sparse],
) -> dict[str, Any]:
    graph, task, folds, (texts, truth) = problem.graph, problem.task, rounds[part.number], shared
    vectors, tables = _vectors(problem, without(graph, folds, task)), []
    for fold in folds:
        candidates = np.setdiff1d(problem.candidates, fold.heads if fold.are_new else [])
        index = _index(problem, without(graph, [fold], task), texts, vectors, candidates)
        tables += [
            it.table() for it in examples_of(graph, index, fold, truth, problem.settings.seed)
        ]
    return {"examples": Routed(pa.concat_tables(tables), 0, 1)}


def _gathered(part: Part, examples: pa.Table) -> dict[str, Any]:
    whole = Examples.from_table(examples)
    return {"examples": Mapped(whole), "scales": scales_of(whole)}


def _train(part: Part, shares: int, examples: Examples, scales: Any, seed: int) -> dict[str, Any]:
    lists = np.flatnonzero(np.arange(len(examples.marks)) % _SET_ASIDE)
    random = np.random.default_rng([seed, 5, part.number])
    return {"network": train(examples, lists, scales, LAYERS[part.number], random)}


def _calibrate(
    part: Part, examples: Examples, scales: Any, networks: tuple[Network, ...], are_new: bool
) -> dict[str, Any]:
    spare, reranker = Examples(*(it[::_SET_ASIDE] for it in examples)), Reranker(scales, networks)
    inputs = squashed(widened(spare.features).reshape(-1, len(scales)), scales)
    scores = reranker.scores_of(inputs, spare.marks != Mark.PADDING)
    return {"reranker": reranker._replace(calibration=Calibration.fit(scores, spare, are_new))}
