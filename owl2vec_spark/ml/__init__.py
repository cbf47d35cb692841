"""Stages for a pyspark.ml Pipeline."""

from owl2vec_spark.ml.stages import OWL2VecEstimator, OWL2VecTransformer

__all__ = ["OWL2VecEstimator", "OWL2VecTransformer"]
