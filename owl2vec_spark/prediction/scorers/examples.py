"""The training examples of the classifiers."""

import numpy as np

from owl2vec_spark.data.arrays import Floats, Ints
from owl2vec_spark.errors import InputError
from owl2vec_spark.prediction.problem import Problem


def labelled_pairs(problem: Problem) -> tuple[Ints, Ints]:
    if not len(problem.negatives):
        raise InputError("There is no negative example: each class is an ancestor of each head.")
    labels = np.repeat([1, 0], [len(problem.positives), len(problem.negatives)])
    return np.concatenate([problem.positives, problem.negatives]), labels


def paired(vectors: Floats, pairs: Ints, pairing: str) -> Floats:
    heads, tails = vectors[pairs[:, 0]], vectors[pairs[:, 1]]
    return heads - tails if pairing == "subtract" else np.hstack([heads, tails])
