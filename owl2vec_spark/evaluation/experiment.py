"""Evaluation from end to end: split, embed what is left, fit a scorer, and rank."""

from collections.abc import Sequence
from typing import Any

from owl2vec_spark.config import Settings
from owl2vec_spark.config.evaluation import EvaluationSettings, TaskSettings
from owl2vec_spark.evaluation.assessment import assess, prepare
from owl2vec_spark.evaluation.metrics import Metrics
from owl2vec_spark.evaluation.selection import same_selection
from owl2vec_spark.evaluation.truth import Experiment, split_ontology
from owl2vec_spark.pipeline.embedding import Pipeline, Place, graph_of
from owl2vec_spark.runs.run import Run
from owl2vec_spark.spark.session import Session


def evaluate(spark: Session, source: Any, output: Place, **options: Any) -> Metrics:
    """Evaluate on an ontology. The run in `output` holds the training ontology's vectors."""
    return evaluate_with(spark, source, output, Settings.of(**options))


def evaluate_with(
    spark: Session, source: Any, output: Place, settings: Settings, others: Sequence[Run] = ()
) -> Metrics:
    with Pipeline(spark, output, settings, others, inputs=source) as pipeline:
        experiment = embed_training(pipeline, source)
        run, stages = pipeline.run, pipeline.stages

        def work() -> dict[str, Any]:
            metrics = assess(
                *prepare(pipeline, experiment), experiment, run, lambda: stages.begin("evaluate")
            )
            (run / "metrics.json").write_json(metrics)
            return {"ranked_pairs": metrics["pairs"]["ranked"]}

        inputs = stages.records["vectors"]["key"], experiment.digest, settings.seed
        stages("evaluate", pipeline.key([TaskSettings, EvaluationSettings], *inputs), work)
        pipeline.finish()
        pipeline.publish_table()
        return Metrics((run / "metrics.json").read_json())


def embed_training(pipeline: Pipeline, source: Any) -> Experiment:
    """Split an ontology, and embed it without the held-out links."""
    ontology, flow, settings = pipeline.read(source), pipeline.flow, pipeline.settings
    # Only the links matter here, which are the same under any strategy. The reasoner sees the
    # training ontology alone.
    full = graph_of(
        flow, ontology, settings.replace(reasoner="none", graph="projection", literals=False)
    )
    experiment = split_ontology(flow, ontology, full, settings)
    with same_selection(flow, full.nodes, settings) as pipeline.settings:
        pipeline.embed(experiment.training)
    pipeline.settings = settings
    return experiment
