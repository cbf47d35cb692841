"""Writing one partition of a table's folder, and reading a column of vectors."""

import os
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from owl2vec_spark.data.arrays import Floats, to_matrix
from owl2vec_spark.storage.location import Location


def has_floats(schema: pa.Schema) -> bool:
    """Vectors neither repeat nor compress, and trying takes most of the time."""
    return any("float" in str(field.type) for field in schema)


def write_part(folder: Location, table: pa.Table, number: int) -> None:
    """Write `part-<number>.parquet`. Spark may run a task twice at once, so it comes whole."""
    file = folder / f"part-{number:05}.parquet"
    if file.uri.startswith("file:"):
        _write(draft := folder / f".{uuid.uuid4().hex}", table)
        with suppress(OSError):  # Some mounts cannot rename.
            return os.replace(draft.path, file.path)
        draft.delete()
    _write(file, table)


def _write(file: Location, table: pa.Table) -> None:
    # A row of packed arrays is large, and is read by itself.
    is_packed, plain = pa.binary() in table.schema.types, has_floats(table.schema)
    with file.create() as sink:
        pq.write_table(
            table,
            sink,
            row_group_size=1 if is_packed else 2**17,
            compression="none" if plain else "snappy" if is_packed else "zstd",
            use_dictionary=not (plain or is_packed),
            write_statistics=False,
        )


def read_matrix(files: Sequence[Callable[[], pa.NativeFile]], column: str, threads: int) -> Floats:
    """A column of equally long vectors, from the files that these functions open.

    Batches that fit the cache are decoded four times as fast as a whole column is.
    """
    groups, rows, size = [], 0, 0
    for opened in files:
        with opened() as source:
            file = pq.ParquetFile(source)
            for number in range(file.num_row_groups):
                groups.append((opened, number, rows))
                rows += file.metadata.row_group(number).num_rows
            if not size and file.metadata.num_rows:
                size = len(next(file.iter_batches(1, columns=[column]))[0][0])
    matrix = np.empty((rows, size), np.float32)

    def fill(opened: Callable[[], pa.NativeFile], number: int, at: int) -> None:
        with opened() as source:
            for batch in pq.ParquetFile(source).iter_batches(1024, [number], [column], False):
                matrix[at : at + len(batch)] = to_matrix(batch[0], copy=False)
                at += len(batch)

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(lambda group: fill(*group), groups))
    return matrix
