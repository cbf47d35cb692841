"""Tables and large objects as bytes. The JVM moves these, and never handles a single row."""

import hashlib
import json
import mmap
import os
import pickle
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from owl2vec_spark.errors import OWL2VecError
from owl2vec_spark.storage.location import Location
from owl2vec_spark.storage.parquet import has_floats

PIECES = pa.schema(
    [("name", pa.string()), ("part", pa.int32()), ("order", pa.int64()), ("rows", pa.binary())]
)
# The size of one of Spark's rows. It keeps many at once, and a task may not be over 128 MB.
PIECE_BYTES = 4 * 2**20
_ALIGNMENT = 64


def pack(table: pa.Table) -> Iterator[bytes]:
    """Arrow streams of about PIECE_BYTES or less."""
    step = max(1, PIECE_BYTES * table.num_rows // max(1, table.nbytes))
    for start in range(0, table.num_rows, step):
        sink = pa.BufferOutputStream()
        write_stream(table.slice(start, step), sink)
        yield sink.getvalue().to_pybytes()


def write_stream(table: pa.Table, sink: pa.NativeFile) -> None:
    compression = None if has_floats(table.schema) else "lz4"
    options = pa.ipc.IpcWriteOptions(compression=compression, use_threads=False)
    with pa.ipc.new_stream(sink, table.schema, options=options) as stream:
        stream.write_table(table)


def reference(uri: str, start: int = 0, size: int | None = None) -> bytes:
    """What stands for a Parquet file, or a stream within a file, that executors can open."""
    return json.dumps([uri, start, size]).encode()


def unpack(pieces: Iterable[pa.Table | Location | bytes], schema: pa.Schema) -> pa.Table:
    tables = [_conformed(_unpack(piece, schema.names), schema) for piece in pieces]
    return pa.concat_tables(tables) if tables else schema.empty_table()


def _unpack(piece: Any, names: list[str]) -> pa.Table:
    if isinstance(piece, pa.Table):
        return piece
    if isinstance(piece, Location):
        with piece.open() as source:
            return _read_parquet(source, names)
    if bytes(piece[:1]) == b"[":
        uri, start, size = json.loads(piece)
        if size is None:
            return _unpack(Location.of(uri), names)
        with open_mapped(Location.of(uri)) as source:
            source.seek(start)
            piece = source.read_buffer(size)
    elif bytes(piece[:4]) == b"PAR1":
        return _read_parquet(pa.BufferReader(piece), names)
    return pa.ipc.open_stream(piece).read_all()


def open_mapped(file: Location) -> pa.NativeFile:
    """A local file's buffers cost no copy, and outlast both its closing and its deletion."""
    if file.uri.startswith("file:"):
        with suppress(OSError):
            return pa.memory_map(file.path)
    return file.open()


def _read_parquet(source: pa.NativeFile, names: list[str]) -> pa.Table:
    file = pq.ParquetFile(source)
    return file.read([name for name in names if name in file.schema_arrow.names])


def _conformed(table: pa.Table, schema: pa.Schema) -> pa.Table:
    if table.schema.equals(schema):
        return table
    columns = [
        table[f.name].cast(f.type) if f.name in table.column_names else pa.nulls(len(table), f.type)
        for f in schema
    ]
    return pa.table(columns, schema=schema)


class Layout(NamedTuple):
    """Where a large object's pickle and buffers lie in its file."""

    sizes: list[int]
    sha256: str  # of the pickle, which runs code and so is not trusted to a shared folder


def lay_out(value: Any) -> tuple[Layout, list[Any]]:
    """An object as runs of bytes, to be written end to end."""
    buffers: list[pickle.PickleBuffer] = []
    header = pickle.dumps(value, 5, buffer_callback=buffers.append)
    runs = [memoryview(header), *(buffer.raw() for buffer in buffers)]
    padded = [part for run in runs for part in (run, bytes(-len(run) % _ALIGNMENT))]
    return Layout([len(run) for run in runs], hashlib.sha256(header).hexdigest()), padded


def load(layout: Layout, memory: Any) -> Any:
    runs, view, start = [], memoryview(memory), 0
    for size in layout.sizes:
        runs.append(view[start : start + size])
        start += size + -size % _ALIGNMENT
    if hashlib.sha256(runs[0]).hexdigest() != layout.sha256:
        raise OWL2VecError("A scratch file of this job was changed while it ran.")
    return pickle.loads(runs[0], buffers=runs[1:])


def map_file(place: Location) -> mmap.mmap:
    """A file that cannot be mapped where it is, as on S3, is copied to the executor's disk once."""
    if place.uri.startswith("file:"):
        with suppress(OSError):
            return _map(place.path)
    from pyspark import SparkFiles

    # Spark deletes this folder when the application ends.
    folder = SparkFiles.getRootDirectory()
    if not os.path.exists(copy := os.path.join(folder, place.name)):
        with place.open() as source, tempfile.NamedTemporaryFile(dir=folder, delete=False) as draft:
            shutil.copyfileobj(source, draft, PIECE_BYTES)
        os.replace(draft.name, copy)
    return _map(copy)


def _map(path: str) -> mmap.mmap:
    # Copy on write, since numba would compile each kernel again for read-only arrays.
    with open(path, "rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)


def in_pieces(runs: list[Any]) -> Iterator[bytes]:
    for run in runs:
        for start in range(0, len(run), PIECE_BYTES):
            yield bytes(run[start : start + PIECE_BYTES])
