"""Turtle and TriG. All the graphs of a file are merged."""

import re
from collections.abc import Iterator
from contextlib import suppress

from pyoxigraph import RdfFormat

from owl2vec_spark.ontology.content import Content, Stream, with_line_feeds
from owl2vec_spark.ontology.document import Document, Unreadable
from owl2vec_spark.ontology.syntaxes import oxigraph
from owl2vec_spark.ontology.syntaxes.nesting import MAX_NESTING, check_nesting

_STRING = (
    rb'(?s:"""(?:[^"\\]++|\\.|"(?!""))*+"""|\'\'\'(?:[^\'\\]++|\\.|\'(?!\'\'))*+\'\'\')'
    rb'|"(?:[^"\\\n]++|\\.)*+"|\'(?:[^\'\\\n]++|\\.)*+\''
)
_IRI_OR_COMMENT = rb"<(?!<|\()[^<>\n]*+>|\\.|#[^\r\n]*+"


def read(content: Content, document: Document) -> None:
    """Turtle. The first lines of TriG or N-Quads can be Turtle too, so those are tried next."""
    try:
        _read_as(RdfFormat.TURTLE, content, document)
    except Unreadable:
        for syntax in (RdfFormat.TRIG, RdfFormat.N_QUADS):
            with suppress(Unreadable):
                return _read_as(syntax, content, document)
        raise


def read_trig(content: Content, document: Document) -> None:
    _read_as(RdfFormat.TRIG, content, document)


def _read_as(syntax: RdfFormat, content: Content, document: Document) -> None:
    try:
        document.restart()
        oxigraph.read(Stream(_blocks(content)), syntax, content.file.base, document)
    except Unreadable:
        if not any(re.search(rb"""["']@[A-Za-z]+_""", block) for block in content.blocks()):
            raise
        document.restart()
        data = hyphenate_language_tags(b"".join(_blocks(content)))
        oxigraph.read(data, syntax, content.file.base, document)


def _blocks(content: Content) -> Iterator[bytes]:
    terms = 0
    for _, block in content.text_blocks():
        # A string may span blocks, so it takes the whole text to tell which brackets count.
        if terms <= MAX_NESTING < (terms := terms + block.count(b"<<(")):
            check_triple_terms(content.text())
        yield with_line_feeds(block)


def check_triple_terms(data: bytes) -> None:
    """They are all that Oxigraph recurses on."""
    if data.count(b"<<(") > MAX_NESTING:
        check_nesting(data, _STRING + rb"|<<(?!\()|" + _IRI_OR_COMMENT, b"(", b")")


def hyphenate_language_tags(data: bytes, string: bytes = _STRING) -> bytes:
    """`"colour"@en_GB` as `"colour"@en-GB`."""
    return re.sub(
        rb"(%b)(@[\w-]+)?|%b" % (string, _IRI_OR_COMMENT),
        lambda token: token[1] + token[2].replace(b"_", b"-") if token[2] else token[0],
        data,
    )
