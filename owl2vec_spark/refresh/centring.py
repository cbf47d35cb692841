"""The mean of vectors that lie in partitions. Sums are in fixed point, so their order is moot."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from owl2vec_spark.data.arrays import Floats, Ints

_SCALE = 2**24


class Total(NamedTuple):
    """The sum of a partition's vectors, and how many are not zero."""

    sums: Ints
    vectors: int

    @classmethod
    def of(cls, vectors: Floats) -> "Total":
        fixed = np.rint(np.where(np.isfinite(vectors), vectors, 0) * _SCALE)
        return cls(fixed.sum(axis=0, dtype=np.int64), int(vectors.any(axis=1).sum()))


def mean_of(totals: Sequence[Total]) -> Floats:
    filled = [total for total in totals if total.vectors]
    count = max(1, sum(total.vectors for total in filled))
    return np.asarray(sum(total.sums for total in filled) / _SCALE / count, np.float32)
