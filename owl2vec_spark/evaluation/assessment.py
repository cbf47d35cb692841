"""Fit the scorers on the training ontology, rank every candidate, and write the results."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.config import Settings
from owl2vec_spark.data import schemas
from owl2vec_spark.data.arrays import to_matrix
from owl2vec_spark.data.graph import same_nodes
from owl2vec_spark.evaluation.metrics import Metrics, summarise
from owl2vec_spark.evaluation.ranking import Training, rank_all
from owl2vec_spark.evaluation.split import PARTS
from owl2vec_spark.evaluation.truth import PAIRS, Experiment, Truth, draw_negatives
from owl2vec_spark.pipeline.embedding import Pipeline
from owl2vec_spark.prediction.problem import Fitting, Problem
from owl2vec_spark.prediction.scorers.registry import BASELINES, CLASSIFIERS, fit_scorers
from owl2vec_spark.prediction.steps import graph_from, in_one_task
from owl2vec_spark.progress import log
from owl2vec_spark.runs.run import Run
from owl2vec_spark.spark.datasets import Dataset, Mapped, Part


def prepare(pipeline: Pipeline, experiment: Experiment) -> tuple[Fitting, Mapped]:
    """What the scorers are fitted on, and the Training that the ranking needs."""
    flow, graph, settings = pipeline.flow, pipeline.graph, pipeline.settings
    negatives = Dataset(PAIRS)
    if settings.scorer in CLASSIFIERS:
        negatives = draw_negatives(flow, experiment, settings.seed)
    inputs = graph.tables("nodes", "links", "annotations")
    inputs |= {"embeddings": pipeline.embeddings.select("vector"), "negatives": negatives}
    out = in_one_task(flow, _problem, inputs, truth=experiment.truth, settings=settings)
    return Fitting(flow, settings, out["problem"]), out["training"]


def _problem(
    part: Part,
    embeddings: pa.Table,
    negatives: pa.Table,
    truth: Truth,
    settings: Settings,
    **tables: pa.Table,
) -> dict[str, Any]:
    graph = graph_from(tables, {})
    nodes = same_nodes(truth.graph, graph)
    examples = (
        truth.candidates,
        truth.split.train,
        np.stack([np.array(end) for end in negatives.columns], axis=1),
    )
    embedded = to_matrix(embeddings["vector"], copy=False)
    vectors = np.zeros((len(graph.nodes), embedded.shape[1]), np.float32)
    vectors[np.asarray(graph.nodes["seed"])] = embedded
    problem = Problem(settings, graph, vectors, *(nodes[it] for it in examples))
    return {"problem": Mapped(problem), "training": Mapped(Training.of(graph, nodes, problem.task))}


def assess(
    fitting: Fitting, training: Mapped, experiment: Experiment, run: Run, clear: Callable[[], None]
) -> Metrics:
    """Write `split/` and `ranks/` once `clear` has made room, and give the scorers' metrics."""
    flow, settings, started = fitting.flow, fitting.settings, time.perf_counter()
    scorers = fit_scorers(fitting, [settings.scorer, *BASELINES])
    fitted = time.perf_counter()
    log.info("fit: %.1f s (%s)", fitted - started, settings.scorer)
    ranks = rank_all(flow, experiment.truth, training, scorers, settings.partitions)

    clear()
    unknown = experiment.unusable.get(settings.evaluate_on, [])
    out = flow.step(
        _results,
        ranks,
        parts=range(flow.partitions),
        into={name: run / name for name in ("split", "ranks")},
        through_files=True,
        truth=experiment.truth,
        settings=settings,
    )
    figures, counted = out["summary"][0]
    pairs = {"ranked": experiment.sizes[settings.evaluate_on], "counted": counted}
    return Metrics(
        task=settings.task,
        scorer=settings.scorer,
        evaluated_on=settings.evaluate_on,
        **figures[settings.scorer],
        baselines={name: figures[name] for name in BASELINES},
        candidates=experiment.candidates,
        pairs=experiment.sizes | pairs | {"unknown": len(unknown)},
        unknown_pairs=experiment.unusable,
        seconds={"fit": round(fitted - started, 3), "rank": round(time.perf_counter() - fitted, 3)},
    )


def _results(
    part: Part, by_pair: pa.Table, together: pa.Table, truth: Truth, settings: Settings
) -> dict[str, Any]:
    """A partition's share of schemas.SPLIT and schemas.RANKS. The first also sums up."""
    shares = {
        n: np.array_split(getattr(truth.split, n), part.partitions)[part.number] for n in PARTS
    }
    split = [
        pa.table([*truth.named(pairs), pa.repeat(name, len(pairs))], schema=schemas.SPLIT)
        for name, pairs in shares.items()
    ]
    pairs, ranks = _of_scorer(by_pair, settings.scorer)
    columns = [*truth.named(truth.ranked[pairs]), *(pa.array(it, from_pandas=True) for it in ranks)]
    unknown = truth.split.unusable.get(settings.evaluate_on, [])
    unranked = [{"head": h, "tail": t} for h, t in unknown if part.number == part.partitions - 1]
    tables = pa.table(columns, schema=schemas.RANKS), pa.Table.from_pylist(unranked, schemas.RANKS)
    summary = None if part.number else _summary(together, truth)
    return {"split": pa.concat_tables(split), "ranks": pa.concat_tables(tables), "summary": summary}


def _of_scorer(ranks: pa.Table, scorer: str) -> tuple[np.ndarray, list[np.ndarray]]:
    rows = ranks.filter(pc.equal(ranks["scorer"], scorer)).sort_by("pair")
    return np.array(rows["pair"]), [np.array(rows[name]) for name in ("paper_rank", "rank")]


def _summary(ranks: pa.Table, truth: Truth) -> tuple[dict[str, Any], int]:
    """Each scorer's figures, and how many pairs count for MRR."""
    figures = {}
    for scorer in ranks["scorer"].unique().to_pylist():
        paper, ours = _of_scorer(ranks, scorer)[1]
        figures[scorer] = summarise(paper, ours, truth.ranked[:, 0])
    return figures, int(np.isfinite(ours).sum())
