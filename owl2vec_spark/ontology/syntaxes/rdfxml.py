"""RDF/XML: by Oxigraph where it can be trusted with the file, else by a slower reader of ours."""

import re
from collections.abc import Iterator

from pyoxigraph import RdfFormat

from owl2vec_spark.ontology.content import Content, Stream, with_line_feeds
from owl2vec_spark.ontology.document import Document, Unreadable
from owl2vec_spark.ontology.syntaxes import oxigraph, xml
from owl2vec_spark.ontology.syntaxes.rdfxml_grammar import read_by_grammar

# Oxigraph knows UTF-8, and entities that are plain text in double quotes.
_PLAIN_PROLOG = re.compile(
    rb"""(?sx)
    (<\?xml \s+version=.1\.0. (\s+encoding=.(?i:utf-8).)? (\s+standalone=.\w+.)? \s*\?>)?
    (?> \s | <!--.*?-->
      | <!DOCTYPE \s+[\w:]+\s* \[ (\s*<!ENTITY \s+[\w.-]+\s+ "[^"&<>%\s]*" \s*>)* \s*\]>
    )*+
    <[A-Za-z]"""
)
# It drops a property of an unknown parseType, takes " http://…" for a relative IRI, and does not
# resolve a relative base.
_MISREAD = (
    rb'parseType(?!="(?:Collection|Resource|Literal)")',
    *(rb'about="\s', rb'resource="\s', rb"<!\[CDATA\[", rb'xml:base="(?!&|[\w+.-]+:)'),
)


class _NotPlain(Exception):
    """The file is beyond the part of XML that Oxigraph knows."""


def read(content: Content, document: Document) -> None:
    if not _read_if_plain(content, document):
        document.restart()
        read_by_grammar(content, document)
    root = xml.root_of(content)
    document.prefixes = {prefix or "": iri for prefix, iri in root.nsmap.items()}


def _read_if_plain(content: Content, document: Document) -> bool:
    prolog = _PLAIN_PROLOG.match(content.head)
    entities = re.findall(rb"<!ENTITY\s+(\S+)", prolog[0]) if prolog else []
    if not prolog or len(set(entities)) < len(entities):
        return False
    try:
        # Oxigraph takes a cut-off file in silence, and slows down with the square of the depth.
        xml.check(Stream(_plain_blocks(content)))
    except (_NotPlain, xml.TooDeep):
        return False
    try:
        blocks = map(with_line_feeds, content.blocks(b">"))
        oxigraph.read(Stream(blocks), RdfFormat.RDF_XML, content.file.base, document)
    except Unreadable:
        return False
    return True


def _plain_blocks(content: Content) -> Iterator[bytes]:
    for block in content.blocks(b">"):
        if any(re.search(pattern, block) for pattern in _MISREAD):
            raise _NotPlain
        yield block
