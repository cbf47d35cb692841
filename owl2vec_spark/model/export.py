"""Vectors in other tools' formats."""

from __future__ import annotations

import pickle
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data.arrays import Floats
from owl2vec_spark.errors import InputError
from owl2vec_spark.gensim_build import require_gensim
from owl2vec_spark.model.tabular import export_table, number_lines
from owl2vec_spark.storage.location import Location
from owl2vec_spark.storage.outputs import check_output, read_output, write_outputs
from owl2vec_spark.text.tokenizers import split_at_spaces

if TYPE_CHECKING:
    from gensim.models import KeyedVectors

FORMATS = ("text", "binary", "keyedvectors", "projector", "parquet", "csv", "numpy")
_BY_SUFFIX = {"txt": "text", "vec": "text", "bin": "binary", "kv": "keyedvectors", "": "projector"}
_BY_SUFFIX |= {"parquet": "parquet", "csv": "csv", "tsv": "csv", "npz": "numpy", "npy": "numpy"}
_WORD2VEC_START = re.compile(rb"\d+ \d+\n(\S+) ")
# A pickle is matched as bytes, since loading one runs its code.
_PICKLE_START = re.compile(
    rb"\x80\x04.{11}gensim\.models\.keyedvectors.{,99}index_to_key\x94]\x94\(?"
    rb"\x8c.(.+?)\x94[\x8cXae]",
    re.DOTALL,
)
_IRI = re.compile(r"[A-Za-z][\w.+-]*://|urn:|_:")
_METADATA_HEADERS = (b"iri\tlabel\tkind\n", b"token\ttype\n")
_PROJECTOR_CONFIG = b"""embeddings {
  tensor_name: "owl2vec"
  tensor_path: "vectors.tsv"
  metadata_path: "metadata.tsv"
}
"""


def keyed_vectors(keys: list[str], matrix: Floats) -> KeyedVectors:
    require_gensim("KeyedVectors")
    from gensim.models import KeyedVectors

    vectors = KeyedVectors(matrix.shape[1])
    vectors.add_vectors(keys, matrix)
    return vectors


def export(
    names: pa.Table,
    matrix: Floats,
    target: Location,
    format: str | None,
    inputs: Sequence[str] = (),
) -> None:
    """`names` has each row's key first, and then what else the projector should show."""
    stem = target.name.lower().removesuffix(".gz")
    format = format or _BY_SUFFIX.get(stem.rpartition(".")[2] if "." in stem else "")
    if format not in FORMATS:
        raise InputError(
            f"Give the format of {target.name} ({', '.join(FORMATS)}), or end it in .txt, .bin, "
            ".kv, .parquet, .csv, .npz or .npy. With no suffix it is a folder for the projector."
        )
    if format == "projector":
        return _export_projector(names.select(names.column_names[:3]), matrix, target, inputs)
    if format in ("parquet", "csv", "numpy"):
        return export_table(names, matrix, target, format, inputs)
    keys = pc.binary_join(split_at_spaces(names[0]), "%20")
    check_output(target, "an earlier export", lambda place: _is_export(place, keys), inputs)
    if format == "keyedvectors":
        # This is what gensim's own save writes, short of moving large arrays to other files.
        write_outputs((target, [pickle.dumps(keyed_vectors(names[0].to_pylist(), matrix), 4)]))
    else:
        write_outputs((target, _word2vec(keys, matrix, format == "binary")))


def _export_projector(
    names: pa.Table, matrix: Floats, folder: Location, inputs: Sequence[str]
) -> None:
    if folder.exists() and not folder.is_folder():
        raise InputError(f"{folder} exists, and is not a folder.")
    config = folder / "projector_config.pbtxt"
    # The config comes first, as it is what shows the other two to be ours.
    files = [
        (config, iter([_PROJECTOR_CONFIG])),
        (folder / "vectors.tsv", number_lines(matrix, "\t")),
        (folder / "metadata.tsv", _metadata(names)),
    ]
    for place, _ in files:
        check_output(place, "an earlier export", _is_projector_file, inputs)
    write_outputs(*files)


def _is_projector_file(place: Location) -> bool:
    if place.name == "metadata.tsv" and not read_output(place, 2**16).startswith(_METADATA_HEADERS):
        return False
    return read_output(place.parent / "projector_config.pbtxt", 2**16) == _PROJECTOR_CONFIG


def _is_export(place: Location, keys: pa.ChunkedArray) -> bool:
    """Others' word vectors come in the same formats. Ours start with an IRI or one of `keys`."""
    head = read_output(place, 2**16)
    if found := _WORD2VEC_START.match(head) or _PICKLE_START.match(head):
        key = "%20".join(found[1].decode().split())
        return bool(_IRI.match(key)) or pc.index(keys, key).as_py() >= 0
    return False


def _word2vec(keys: pa.ChunkedArray, matrix: Floats, binary: bool) -> Iterator[bytes]:
    yield "{} {}\n".format(*matrix.shape).encode()
    rows = (
        (row.astype("<f4").tobytes() + b"\n" for row in matrix)
        if binary
        else number_lines(matrix, " ")
    )
    for key, row in zip(keys.to_pylist(), rows, strict=True):
        yield key.encode() + b" " + row


def _metadata(names: pa.Table) -> Iterator[bytes]:
    yield "\t".join(names.column_names).encode() + b"\n"
    for row in zip(*(column.to_pylist() for column in names.columns), strict=True):
        yield "\t".join(" ".join(cell.split()) for cell in row).encode() + b"\n"
