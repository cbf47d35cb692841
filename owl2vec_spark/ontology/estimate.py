"""About how many triples files hold, from their sizes and first bytes."""

from contextlib import suppress
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from owl2vec_spark.errors import InputError
from owl2vec_spark.ontology import archives
from owl2vec_spark.ontology.content import Content
from owl2vec_spark.ontology.document import Unreadable
from owl2vec_spark.ontology.ontology import Ontology
from owl2vec_spark.ontology.sources import Stored, inputs_of
from owl2vec_spark.ontology.syntaxes import readers
from owl2vec_spark.spark.session import Session

# As in GO and FoodOn. The syntaxes that are not listed hold a triple a line.
_BYTES_A_TRIPLE = {
    **{"rdfxml": 85, "turtle": 55, "trig": 55, "jsonld": 100, "obo": 45, "obographs": 80},
    **{"owlxml": 200, "functional": 100, "manchester": 70, "parquet": 20},
}
_BYTES_A_ZIPPED_TRIPLE = 6


def estimate_triples(spark: Session | None, source: Any, format: str | None = None) -> int:
    """The size of what `read_ontology` would read, at the cost of the start of each file.

    Imports, URLs, Python objects and files that cannot be read count for nothing.
    """
    if isinstance(source, Ontology):
        return source.size
    total = 0
    for file in inputs_of(spark, source):
        with suppress(Unreadable, InputError, OSError):
            if isinstance(file, Stored) and archives.is_archive((content := Content(file)).head):
                is_zipped = file.is_compressed() or content.head.startswith(b"PK")
                total += file.size() // (_BYTES_A_ZIPPED_TRIPLE if is_zipped else 85)
            elif isinstance(file, Stored):
                total += triples_in(content, readers.syntax_of(content, format))
    return total


def triples_in(content: Content, syntax: str) -> int:
    size = content.file.size()
    with content.file.open() as stream:
        if content.file.is_compressed():
            # The decompressor reads a little ahead, which counts for less over a longer run.
            expanded = sum(map(len, islice(archives.decompressed(stream, size), 2)))
            size = size * expanded // stream.tell()
        elif syntax == "parquet":
            with suppress(pa.ArrowException):
                return pq.read_metadata(stream).num_rows
    line = len(content.head) / (content.head.count(b"\n") or 1)
    return int(size / _BYTES_A_TRIPLE.get(syntax, line or 1))
