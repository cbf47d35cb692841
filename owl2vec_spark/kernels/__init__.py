"""Compiled inner loops: arrays in, arrays out, with numpy and numba only."""

from owl2vec_spark.kernels.compiling import kernel

__all__ = ["kernel"]
