"""The command line."""

from owl2vec_spark.cli.entry import main

__all__ = ["main"]
