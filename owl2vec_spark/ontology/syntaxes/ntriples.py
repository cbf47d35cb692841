"""N-Triples and N-Quads, which hold a statement a line and so can be parsed in any portions."""

import re
from functools import partial

import pyarrow as pa
from pyoxigraph import RdfFormat

from owl2vec_spark.ontology.content import Content
from owl2vec_spark.ontology.document import Document, Skipped, Unreadable
from owl2vec_spark.ontology.syntaxes import oxigraph, turtle


def read(content: Content, document: Document, syntax: RdfFormat = RdfFormat.N_TRIPLES) -> None:
    for line, block in content.text_blocks():
        try:
            turtle.check_triple_terms(block)
            try:
                batches, skipped = _parse(block, syntax)
            except Unreadable:
                batches, skipped = _parse(turtle.hyphenate_language_tags(block), syntax)
        except Unreadable as error:
            raise Unreadable(re.sub(r"(?<=line )\d+", partial(_moved, line), str(error))) from error
        for batch in batches:
            document.add(batch)
        document.skipped.absorb(skipped)


read_quads = partial(read, syntax=RdfFormat.N_QUADS)


def _parse(block: bytes, syntax: RdfFormat) -> tuple[list[pa.RecordBatch], Skipped]:
    batches: list[pa.RecordBatch] = []
    oxigraph.parse(block, syntax, None, batches.append, skipped := Skipped())
    return batches, skipped


def _moved(first_line: int, number: re.Match[str]) -> str:
    return str(first_line - 1 + int(number[0]))
