"""Vectors at a byte a number, for tables that are read whole to answer one query."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from owl2vec_spark.data.arrays import Floats, utf8


class Quantised(NamedTuple):
    """Row i is `codes[i] * scales[i]`."""

    codes: NDArray[np.int8]
    scales: Floats

    @classmethod
    def of(cls, matrix: Floats) -> "Quantised":
        scales = np.abs(matrix).max(axis=1, initial=1e-20) / np.float32(127)
        return cls(np.rint(matrix / scales[:, None]).astype(np.int8), scales)

    @classmethod
    def from_table(cls, table: pa.Table) -> "Quantised":
        codes = utf8(table["codes"].combine_chunks().view(pa.large_string())).values.view(np.int8)
        return cls(codes.reshape(len(table), -1 if len(table) else 0), np.asarray(table["scale"]))

    def columns(self) -> dict[str, pa.Array]:
        rows, size = self.codes.shape
        buffers = [None, pa.py_buffer(np.arange(rows + 1) * size), pa.py_buffer(self.codes.ravel())]
        codes = pa.Array.from_buffers(pa.large_binary(), rows, buffers)
        return {"codes": codes, "scale": pa.array(self.scales)}

    def take(self, rows: Any) -> Floats:
        return self.codes[rows] * self.scales[rows, None]
