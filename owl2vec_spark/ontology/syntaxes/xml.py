"""One strict and safe XML parser, through which every XML file passes first."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, dropwhile
from typing import Any

from lxml import etree

from owl2vec_spark.ontology.content import Content, Stream
from owl2vec_spark.ontology.document import Unreadable

# Set by libxml2, which also refuses entities that expand to over 5 times the file and 1 MB.
MAX_DEPTH = 2048

_OPTIONS: dict[str, Any] = {
    "resolve_entities": "internal",
    "load_dtd": False,
    "no_network": True,
    "huge_tree": True,
    "remove_comments": True,
    "remove_pis": True,
}


class TooDeep(Unreadable):
    """The elements nest past MAX_DEPTH."""


class _Discard:
    """A parser target with no callbacks, so that libxml2 checks the text and builds nothing."""

    def close(self) -> None:
        return None


def parse_xml(data: bytes) -> Any:
    """The root element. Only the entities that the document itself spells out are expanded."""
    with _explained():
        # XML forbids a blank line before its declaration, but pasting a file often leaves one.
        return etree.fromstring(data.lstrip(), etree.XMLParser(**_OPTIONS))


def check(stream: Stream) -> None:
    """Raise unless a document is well-formed."""
    with _explained():
        etree.parse(stream, etree.XMLParser(target=_Discard(), **_OPTIONS))


@contextmanager
def feeding(target: Any) -> Iterator[Callable[[bytes], None]]:
    """A function to give a document to in pieces, whose events go to `target`, at any depth."""
    parser, has_begun = etree.XMLParser(target=target, **_OPTIONS), False

    def feed(piece: bytes) -> None:
        nonlocal has_begun
        if piece := piece if has_begun else piece.lstrip():
            has_begun = True
            parser.feed(piece)

    with _explained():
        yield feed
        parser.close()
        # Where a DTD in another file might define it, the parser drops an entity and goes on.
        for entry in parser.feed_error_log.filter_types(etree.ErrorTypes.WAR_UNDECLARED_ENTITY):
            raise etree.XMLSyntaxError(entry.message, entry.type, entry.line, entry.column)


def root_of(content: Content) -> Any:
    """The root element, with its attributes and namespaces, for which the start is enough."""
    parser = etree.XMLPullParser(events=["start"], **_OPTIONS)
    pieces = dropwhile(bytes.isspace, content.pieces(2**12))
    with suppress(etree.XMLSyntaxError):
        for piece in chain([next(pieces, b"").lstrip()], pieces):
            parser.feed(piece)
            for _, element in parser.read_events():
                return element
    return next((element for _, element in parser.read_events()), None)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except etree.XMLSyntaxError as error:
        message = " ".join(str(error.msg).split())
        if "Excessive depth" in message:
            raise TooDeep(f"its elements nest past the limit of {MAX_DEPTH} levels") from error
        if "amplification" in message or "entity reference loop" in message:
            message = "its XML entities expand past the limit of 5 times the size of the file"
        elif re.search("Entity .* not defined", message):
            message += ". Entities that stand for other files are never read"
        else:
            message = f"it is cut off, or is not well-formed XML: {message}"
        raise Unreadable(message) from error
