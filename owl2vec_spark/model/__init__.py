"""A trained model: its vectors, and what is done with them."""

from owl2vec_spark.model.model import OWL2VecModel

__all__ = ["OWL2VecModel"]
