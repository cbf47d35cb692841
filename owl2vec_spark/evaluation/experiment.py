"""Evaluation from end to end: split, embed what is left, fit a scorer, and rank."""

from collections.abc import Sequence
from typing import Any

from owl2vec_spark.config import Settings
from owl2vec_spark.config.evaluation import EvaluationSettings, TaskSettings
from owl2vec_spark.data.arrays import digest
from owl2vec_spark.evaluation.assessment import Truth, assess
from owl2vec_spark.evaluation.metrics import Metrics
from owl2vec_spark.evaluation.split import make_split
from owl2vec_spark.ontology import Ontology
from owl2vec_spark.pipeline.embedding import Pipeline, Place, graph_of
from owl2vec_spark.prediction.holdout import hold_out
from owl2vec_spark.prediction.problem import Problem
from owl2vec_spark.prediction.tasks import TASKS, candidates_of
from owl2vec_spark.prediction.vectors import node_vectors, reembedder, same_selection
from owl2vec_spark.runs.run import Run
from owl2vec_spark.spark.session import Session


def evaluate(spark: Session, source: Any, output: Place, **options: Any) -> Metrics:
    """Evaluate on an ontology. The run in `output` holds the training ontology's vectors."""
    return evaluate_with(spark, source, output, Settings.of(**options))


def evaluate_with(
    spark: Session, source: Any, output: Place, settings: Settings, others: Sequence[Run] = ()
) -> Metrics:
    pipeline = Pipeline(spark, output, settings, others)
    pipeline.warm_up()
    truth, training = split_ontology(pipeline.read(source), pipeline.settings)
    given = pipeline.settings
    with same_selection(given, truth.graph) as pipeline.settings:
        pipeline.embed(training)
    pipeline.settings = given
    run = pipeline.run

    def work() -> dict[str, Any]:
        metrics, ranks = assess(problem_of(pipeline, truth), truth)
        pipeline.stages.begin("evaluate")
        (run / "split").write_table(truth.split_table())
        (run / "ranks").write_table(ranks)
        (run / "metrics.json").write_json(metrics)
        return {"ranked_pairs": metrics["pairs"]["ranked"]}

    inputs = pipeline.stages.records["vectors"]["key"], truth.graph.digest
    key = pipeline.key([TaskSettings, EvaluationSettings], *inputs, digest([truth.split_table()]))
    pipeline.stages("evaluate", key, work)
    pipeline.finish()
    pipeline.publish_table()
    return Metrics((run / "metrics.json").read_json())


def split_ontology(ontology: Ontology, settings: Settings) -> tuple[Truth, Ontology]:
    """The truth, and the training ontology. Only the latter ever meets the reasoner."""
    # Only the links matter here, and they are the same under any strategy.
    graph = graph_of(
        ontology, settings.replace(reasoner="none", graph="projection", literals=False)
    )
    truth = Truth(graph, make_split(graph, settings, ontology.spark), TASKS[settings.task])
    return truth, ontology.with_table(
        hold_out(ontology.table, graph, truth.split.held_out, truth.task)
    )


def problem_of(pipeline: Pipeline, truth: Truth) -> Problem:
    graph, settings = pipeline.graph, pipeline.settings
    nodes = truth.nodes_in(graph)
    return Problem(
        pipeline.spark,
        settings,
        graph,
        node_vectors(graph, graph, pipeline.embeddings),
        nodes[candidates_of(truth.graph)],
        nodes[truth.split.train],
        nodes[truth.negatives(settings.seed)],
        reembedder(pipeline.ontology, graph, settings),
    )
