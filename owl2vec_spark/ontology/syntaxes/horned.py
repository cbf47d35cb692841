"""From Horned-OWL's parsers to triples, by way of OWL/XML."""

import re
from typing import Any
from urllib.parse import quote

import pyhornedowl

from owl2vec_spark.data.namespaces import resolve_iri
from owl2vec_spark.ontology.document import Document, Unreadable
from owl2vec_spark.ontology.syntaxes import owlxml
from owl2vec_spark.ontology.syntaxes.nesting import STRING
from owl2vec_spark.ontology.syntaxes.turtle import hyphenate_language_tags

_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_NOT_IN_IRI = re.compile(r"[ |{}^`\\]|%(?![0-9A-Fa-f]{2})")


def read(
    data: bytes, base: str, document: Document, serialization: Any, name: str, typed: bool
) -> None:
    """`typed` says that the syntax tells object properties from data properties."""
    try:
        written, controls = _as_owlxml(data, serialization, name)
    except Unreadable:
        respelt = _with_strict_iris(hyphenate_language_tags(data, STRING), base)
        if respelt == data:
            raise
        written, controls = _as_owlxml(respelt, serialization, name)
    skipped = owlxml.translate(written.encode(), base, document, declare_properties=typed)
    # The lines counted are those of the OWL/XML, which the user never sees.
    for what, (count, _) in skipped.kinds.items():
        document.skipped.add(what, count=count)
    document.skipped.add("control characters", count=controls)


def _as_owlxml(data: bytes, serialization: Any, name: str) -> tuple[str, int]:
    """The ontology in OWL/XML, and the number of characters dropped as XML cannot hold them."""
    text, controls = _NOT_IN_XML.subn(" ", data.decode())
    try:
        ontology = pyhornedowl.open_ontology_from_string(text, serialization)
        return ontology.save_to_string("owx"), controls
    except (KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except BaseException as error:  # A panic in Rust is not an Exception.
        cause = _cause(error, text)
        raise Unreadable(f"it is cut off, or is not valid {name}: {cause}") from error


def _with_strict_iris(data: bytes, base: str) -> bytes:
    """Horned-OWL refuses relative IRIs, and characters such as `|`, which the OWL API writes."""

    def respell(token: re.Match[bytes]) -> bytes:
        if token[1] is None:
            return token[0]
        iri = _NOT_IN_IRI.sub(lambda character: quote(character[0]), token[1].decode())
        if ":" not in iri:
            iri = resolve_iri(base, iri)
        return f"<{iri}>".encode()

    # With a space, `=` or a number after it, `<` is a facet of Manchester syntax.
    return re.sub(STRING + rb'|#[^\n]*+|<(?![\s=\d+-])([^<>"\n]*+)>', respell, data)


def _cause(error: BaseException, text: str) -> str:
    message = " ".join(str(error).split())
    if place := re.search(r"line_col: \w+\(\((\d+), ", message):
        return f"the parser stopped at line {place[1]}"
    if fault := re.search(r'Error\("(.*)", Byte\w+\((\d+)', message):
        line = text.encode().count(b"\n", 0, int(fault[2])) + 1
        return f"{fault[1]} at line {line}"
    return message.removeprefix("Failed to open ontology: ")[:300]
