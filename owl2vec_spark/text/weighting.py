"""Text and vectors in the form that makes a dot product a cosine."""

import numpy as np
from scipy import sparse

from owl2vec_spark.data.arrays import Floats, Ragged, unit_rows


def presence(lists: Ragged, width: int | None = None) -> sparse.csr_matrix:
    """1 where a list holds a value."""
    shape = (lists.size, int(lists.values.max(initial=0)) + 1 if width is None else width)
    matrix = sparse.csr_matrix(
        (np.ones(len(lists.values), "f4"), lists.values, lists.bounds), shape, copy=True
    )
    matrix.sum_duplicates()
    matrix.data[:] = 1
    return matrix


def idf(matrix: sparse.csr_matrix) -> Floats:
    having = np.bincount(matrix.indices, minlength=matrix.shape[1])
    return (1 + np.log((1 + matrix.shape[0]) / (1 + having))).astype(np.float32)


def normalised(matrix: sparse.csr_matrix, power: int = 2) -> sparse.csr_matrix:
    """Rows of length 1, or with `power` 1 of sum 1."""
    matrix = sparse.csr_matrix(matrix, dtype=np.float32, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    lengths = np.asarray(matrix.power(power).sum(axis=1)).ravel() ** (1 / power)
    matrix.data /= np.repeat(np.maximum(lengths, 1e-30), np.diff(matrix.indptr))
    return matrix


def tf_idf(lists: Ragged) -> sparse.csr_matrix:
    matrix = presence(lists)
    return normalised(matrix @ sparse.diags(idf(matrix)))


def products(left: sparse.csr_matrix, right: sparse.csr_matrix) -> Floats:
    """The dot product of each row with its counterpart."""
    return np.asarray(left.multiply(right).sum(axis=1)).ravel()


def centred(vectors: Floats, mean: Floats | None = None) -> Floats:
    """Unit vectors about their mean. Skip-gram's share a large direction that tells nothing."""
    if not (present := vectors.any(axis=1)).any():
        return vectors
    moved = vectors - (vectors[present].mean(axis=0) if mean is None else mean)
    moved[~present] = 0
    return unit_rows(moved)
