"""Vectors as a table: Parquet, CSV with a column for each dimension, or NumPy's arrays."""

import io
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from owl2vec_spark.data.arrays import Floats, from_matrix, with_columns
from owl2vec_spark.storage.location import Location
from owl2vec_spark.storage.outputs import check_output, read_output, write_outputs
from owl2vec_spark.storage.sheets import as_lines, separator_of

_ROWS_AT_ONCE = 20_000
_MARK = "owl2vec_spark"
_HEADER = re.compile(rb"(iri.label.kind.curie.source|token.type)(.v\d+)+\r\n")
_EARLIER = "an earlier export"


def export_table(
    names: pa.Table, matrix: Floats, target: Location, format: str, inputs: Sequence[str]
) -> None:
    """A .npy file holds no names, so they go beside it, as NAME.names.csv."""
    if format == "parquet":
        check_output(target, _EARLIER, _is_our_parquet, inputs)
        table = with_columns(names, vector=from_matrix(matrix)).replace_schema_metadata({_MARK: ""})
        pq.write_table(table, sink := pa.BufferOutputStream(), use_dictionary=False)
        return write_outputs((target, [sink.getvalue()]))
    if format == "csv":
        check_output(
            target, _EARLIER, lambda it: bool(_HEADER.match(read_output(it, 2**20))), inputs
        )
        return write_outputs((target, _csv(names, matrix, separator_of(target))))
    content = io.BytesIO()
    if not target.name.lower().endswith(".npy"):
        check_output(target, _EARLIER, lambda it: _MARK.encode() in read_output(it, 100), inputs)
        texts = {n: np.array(names[n].fill_null("").to_pylist(), str) for n in names.column_names}
        arrays: dict[str, Any] = {_MARK: np.zeros(0), "vectors": matrix} | texts
        np.savez(content, **arrays)
        return write_outputs((target, [content.getvalue()]))
    beside, lines = target.parent / f"{target.name[:-4]}.names.csv", as_lines(names, ",")
    header = next(lines)
    for place in (target, beside):
        check_output(place, _EARLIER, lambda _: read_output(beside, len(header)) == header, inputs)
    np.save(content, matrix)
    write_outputs((beside, [header, *lines]), (target, [content.getvalue()]))


def _is_our_parquet(place: Location) -> bool:
    with place.open() as source:
        schema = pq.read_schema(source)
    return _MARK.encode() in (schema.metadata or {}) and schema.names[-1] == "vector"


def _csv(names: pa.Table, matrix: Floats, separator: str) -> Iterator[bytes]:
    dimensions = (f"v{number}" for number in range(matrix.shape[1]))
    yield (separator.join([*names.column_names, *dimensions]) + "\r\n").encode()
    for start in range(0, len(matrix), _ROWS_AT_ONCE):
        some = slice(start, start + _ROWS_AT_ONCE)
        numbers = _joined(matrix[some], separator)
        yield from list(as_lines(names[some], separator, ready=numbers))[1:]


def _joined(rows: Floats, separator: str) -> pa.Array:
    """Arrow prints the shortest digits that read back exactly, far faster than Python does."""
    return pc.binary_join(from_matrix(rows).cast(pa.list_(pa.string())), separator).combine_chunks()


def number_lines(matrix: Floats, separator: str) -> Iterator[bytes]:
    for rows in np.array_split(matrix, len(matrix) // _ROWS_AT_ONCE + 1):
        yield from (line + b"\n" for line in _joined(rows, separator).cast(pa.binary()).to_pylist())
