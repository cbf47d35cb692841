"""N-Triples and N-Quads, which hold a statement a line and so can be parsed in partitions."""

from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc
from pyoxigraph import RdfFormat

from owl2vec_spark.data import schemas
from owl2vec_spark.ontology.document import Document, Unreadable
from owl2vec_spark.ontology.syntaxes.turtle import read_as
from owl2vec_spark.spark import shipping
from owl2vec_spark.spark.session import Session, resolve

_PLACED = schemas.TRIPLES.append(pa.field("offset", pa.int64()))
_TROUBLE = -1


def read(data: bytes, base: str | None = None) -> Document:
    return read_as(RdfFormat.N_TRIPLES, data, None)


def read_quads(data: bytes, base: str | None = None) -> Document:
    return read_as(RdfFormat.N_QUADS, data, None)


def read_in_partitions(spark: Session, pattern: str, quads: bool) -> Document | None:
    """What `read` gives, row for row, parsed on executors.

    None if a line is at fault: only a reader of the whole file can tell that line's number.
    """

    def parse(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            for offset in batch["offset"].unique().to_pylist():
                lines = batch["line"].filter(pc.equal(batch["offset"], offset))
                yield from _parse_lines(lines, offset, quads).to_batches()

    lines = (
        resolve(spark)
        .read.text(pattern)
        .selectExpr("cast(value as binary) as line", "_metadata.file_block_start as offset")
    )
    table = shipping.collect(lines.mapInArrow(parse, shipping.spark_schema(_PLACED)), _PLACED)
    if pc.min(table["offset"]).as_py() in (_TROUBLE, None):
        return None
    # Spark hands out a file's blocks largest first.
    batches = [
        batch.filter(pc.equal(batch["offset"], offset)) if len(offsets) > 1 else batch
        for batch in table.to_batches()
        for offsets in [batch["offset"].unique()]
        for offset in offsets
    ]
    batches.sort(key=lambda batch: batch["offset"][0].as_py())
    return Document(pa.Table.from_batches(batches).select(schemas.TRIPLES.names))


def _parse_lines(lines: pa.Array, offset: int, quads: bool) -> pa.Table:
    whole = pa.ListArray.from_arrays([0, len(lines)], lines.cast(pa.binary()))
    data = pc.binary_join(whole, b"\n")[0].as_py()
    try:
        data.decode()
        document = (read_quads if quads else read)(data)
        if not document.skipped.kinds:
            return document.table.append_column("offset", pa.repeat(offset, len(document.table)))
    except (Unreadable, UnicodeDecodeError):
        pass
    return pa.Table.from_pylist([{"offset": _TROUBLE}], _PLACED)
