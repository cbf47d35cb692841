"""Where triples wait between reading and the graph stage: in memory, or in Parquet files."""

import atexit
import shutil
import tempfile
import uuid
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from owl2vec_spark.data.arrays import hash_rows
from owl2vec_spark.errors import OWL2VecError
from owl2vec_spark.storage.location import Location

# About 150 MB.
ROWS_IN_MEMORY = 2**20


class Chunk(NamedTuple):
    """Some triples: a table, or its file. An executor also gives their `checksum`."""

    rows: int
    content: pa.Table | Location
    checksum: int | None = None


class Frame(NamedTuple):
    """Triples that Spark computes when they are needed."""

    rows: int
    content: Any  # a DataFrame


class Spool:
    """Keeps the first `room` rows that it is given in memory, and writes the others to files."""

    def __init__(self, room: float, folder: Location | None = None, sums: bool = False) -> None:
        self.room, self._folder, self._sums = room, folder, sums

    @property
    def folder(self) -> Location:
        if self._folder is None:
            # A DataFrame that the caller keeps may read from here at any time.
            atexit.register(shutil.rmtree, path := tempfile.mkdtemp(prefix="owl2vec-"), True)
            self._folder = Location.of(path)
        return self._folder

    def keep(self, table: pa.Table) -> Chunk:
        self.room -= len(table)
        if self.room >= 0:
            return Chunk(len(table), table)
        # A name of its own, since Spark may run a task twice at once.
        file = self.folder / f"{uuid.uuid4().hex}.parquet"
        repeating = ["predicate", "datatype", "language"]
        try:
            with file.create() as sink:
                pq.write_table(table, sink, use_dictionary=repeating, write_statistics=False)
        except OSError as error:  # This is no fault of the file that is being read.
            raise OWL2VecError(f"Cannot write triples to {self.folder}: {error}") from error
        return Chunk(len(table), file, checksum(table) if self._sums else None)


def checksum(triples: pa.Table) -> int:
    """The sum of the triples' hashes, in which only the lowest 64 bits count."""
    batches = (pa.Table.from_batches([batch]) for batch in triples.to_batches(2**16))
    return sum(int(hash_rows(batch).sum()) for batch in batches if len(batch))
