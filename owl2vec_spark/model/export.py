"""Vectors in other tools' formats."""

from __future__ import annotations

import pickle
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data.arrays import Floats, from_matrix
from owl2vec_spark.errors import InputError
from owl2vec_spark.storage.location import Location

if TYPE_CHECKING:
    from gensim.models import KeyedVectors

FORMATS = ("text", "binary", "keyedvectors", "projector")
_BY_SUFFIX = {"txt": "text", "vec": "text", "bin": "binary", "kv": "keyedvectors", "": "projector"}
_ROWS_AT_ONCE = 20_000
_PROJECTOR_CONFIG = b"""embeddings {
  tensor_name: "owl2vec"
  tensor_path: "vectors.tsv"
  metadata_path: "metadata.tsv"
}
"""


def keyed_vectors(keys: list[str], matrix: Floats) -> KeyedVectors:
    from gensim.models import KeyedVectors

    vectors = KeyedVectors(matrix.shape[1])
    vectors.add_vectors(keys, matrix)
    return vectors


def export(names: pa.Table, matrix: Floats, target: Location, format: str | None) -> None:
    """`names` has each row's key first, and then what else the projector should show."""
    stem = target.name.lower().removesuffix(".gz")
    format = format or _BY_SUFFIX.get(stem.rpartition(".")[2] if "." in stem else "")
    if format not in FORMATS:
        raise InputError(
            f"Give the format of {target.name} ({', '.join(FORMATS)}), or end it in .txt, .bin "
            "or .kv. A name with no suffix is a folder for the projector."
        )
    if target.exists() and target.is_folder() != (format == "projector"):
        raise InputError(
            f"{target} exists, and is not a {'file' if target.is_folder() else 'folder'}."
        )
    if format == "projector":
        _write(target / "vectors.tsv", _lines(matrix, "\t"))
        _write(target / "metadata.tsv", _metadata(names))
        _write(target / "projector_config.pbtxt", iter([_PROJECTOR_CONFIG]))
    elif format == "keyedvectors":
        # This is what gensim's own save writes, short of moving large arrays to other files.
        _write(target, iter([pickle.dumps(keyed_vectors(names[0].to_pylist(), matrix), 4)]))
    else:
        keys = pc.binary_join(pc.utf8_split_whitespace(names[0]), "%20")
        _write(target, _word2vec(keys, matrix, format == "binary"))


def _write(target: Location, pieces: Iterator[bytes]) -> None:
    compression = "gzip" if target.name.lower().endswith(".gz") else None
    with pa.output_stream(target.create(), compression, buffer_size=2**20) as sink:
        for piece in pieces:
            sink.write(piece)


def _word2vec(keys: pa.ChunkedArray, matrix: Floats, binary: bool) -> Iterator[bytes]:
    yield "{} {}\n".format(*matrix.shape).encode()
    rows = (
        (row.astype("<f4").tobytes() + b"\n" for row in matrix) if binary else _lines(matrix, " ")
    )
    for key, row in zip(keys.to_pylist(), rows, strict=True):
        yield key.encode() + b" " + row


def _lines(matrix: Floats, separator: str) -> Iterator[bytes]:
    """Arrow prints the shortest digits that read back exactly, far faster than Python does."""
    for rows in np.array_split(matrix, len(matrix) // _ROWS_AT_ONCE + 1):
        text = pc.binary_join(from_matrix(rows).cast(pa.list_(pa.string())), separator)
        yield from (line + b"\n" for line in text.cast(pa.binary()).to_pylist())


def _metadata(names: pa.Table) -> Iterator[bytes]:
    yield "\t".join(names.column_names).encode() + b"\n"
    for row in zip(*(column.to_pylist() for column in names.columns), strict=True):
        yield "\t".join(" ".join(cell.split()) for cell in row).encode() + b"\n"
