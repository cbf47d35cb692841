"""Sentences of token ids, as arrays and as rows of a corpus."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from owl2vec_spark.data import schemas


class Sentences(NamedTuple):
    """Sentences of token ids, end to end. The i-th has lengths[i] tokens, counts[i] times over."""

    tokens: NDArray[np.int32]
    lengths: NDArray[np.int32]
    counts: NDArray[np.int32]

    @classmethod
    def concatenate(cls, parts: Iterable["Sentences"]) -> "Sentences":
        empty = cls(*[np.empty(0, np.int32)] * 3)
        return cls(*(np.concatenate(arrays) for arrays in zip(empty, *parts, strict=True)))

    @classmethod
    def in_rows(cls, rows: pa.Table | pa.RecordBatch) -> Iterator["Sentences"]:
        """The sentences in each row of schemas.CORPUS."""
        for row in zip(*(rows[name] for name in cls._fields), strict=True):
            yield cls(*(np.frombuffer(cell.as_buffer(), "<i4") for cell in row))

    @classmethod
    def unpack(cls, rows: pa.Table | pa.RecordBatch) -> "Sentences":
        return cls.concatenate(cls.in_rows(rows))

    @property
    def size(self) -> int:
        """The number of tokens, repeats included."""
        return int(self.counts @ self.lengths.astype(np.int64))

    def token_counts(self, size: int) -> NDArray[np.int64]:
        return np.bincount(self.tokens, np.repeat(self.counts, self.lengths), size).astype(np.int64)

    def pack(self, block: int, document: str) -> pa.RecordBatch:
        """One row of schemas.CORPUS."""
        cells = [block, document, *(array.astype("<i4").tobytes() for array in self)]
        return pa.record_batch([[cell] for cell in cells], schema=schemas.CORPUS)
