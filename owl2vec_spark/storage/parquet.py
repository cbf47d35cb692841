"""Writing one partition of a table's folder."""

import os
import uuid
from contextlib import suppress

import pyarrow as pa
import pyarrow.parquet as pq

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
