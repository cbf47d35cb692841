"""RDF/XML."""

import re
from contextlib import suppress
from typing import Any

from lxml import etree
from pyoxigraph import RdfFormat

from owl2vec_spark.data.namespaces import RDF
from owl2vec_spark.ontology.document import Document, Unreadable
from owl2vec_spark.ontology.syntaxes import oxigraph
from owl2vec_spark.ontology.syntaxes.xml import parse_xml, plain_xml, root_of

_RDF = f"{{{RDF}}}"
_ONCE_UNQUALIFIED = ("about", "ID", "resource", "parseType", "type")
# Oxigraph drops a property of an unknown parseType, and takes " http://…" for a relative IRI.
_MISREAD = (rb'parseType(?!="(?:Collection|Resource|Literal)")', rb'about="\s', rb'resource="\s')


def read(data: bytes, base: str) -> Document:
    plain, document = plain_xml(data), None
    if not any(re.search(pattern, plain) for pattern in _MISREAD):
        with suppress(Unreadable):
            document = oxigraph.parse(plain, RdfFormat.RDF_XML, base)
    if document is None:
        plain = etree.tostring(_respelt(parse_xml(data)), encoding="utf-8")
        document = oxigraph.parse(plain, RdfFormat.RDF_XML, base)
    document.prefixes = {prefix or "": iri for prefix, iri in root_of(plain).nsmap.items()}
    return document


def _respelt(root: Any) -> Any:
    """Respell what Protégé opens and Oxigraph does not, with no change of meaning."""
    pending = [(node, True) for node in (root if root.tag == _RDF + "RDF" else [root])]
    while pending:
        element, is_node = pending.pop()
        attributes = element.attrib
        for name in _ONCE_UNQUALIFIED:  # as RDF had them in 1999
            if name in attributes:
                attributes[_RDF + name] = attributes.pop(name)
        for name in (_RDF + "about", _RDF + "resource"):
            if name in attributes:
                attributes[name] = attributes[name].strip()
        # An rdf:ID may repeat, and neither it nor a node ID need be an XML name.
        if is_node and _RDF + "ID" in attributes and _RDF + "about" not in attributes:
            attributes[_RDF + "about"] = "#" + attributes.pop(_RDF + "ID")
        if (label := attributes.get(_RDF + "nodeID")) is not None:
            attributes[_RDF + "nodeID"] = "n" + label.encode().hex()
        parse_type = _parse_type(element)
        if parse_type is None and not is_node:
            _check_one_value(element)
        if parse_type != "Literal":
            pending += [(child, not is_node and parse_type != "Resource") for child in element]
    return root


def _parse_type(element: Any) -> str | None:
    """The parse type in its standard spelling, which is also written back."""
    if (written := element.attrib.pop(_RDF + "parseType", None)) is None:
        return None
    parse_type = written.strip().removeprefix("daml:").capitalize()
    if parse_type not in ("Collection", "Resource"):
        parse_type = "Literal"
    if parse_type == "Literal" and not len(element) and not element.text:
        element.set(_RDF + "datatype", RDF + "XMLLiteral")
    else:
        element.set(_RDF + "parseType", parse_type)
    return parse_type


def _check_one_value(element: Any) -> None:
    """Oxigraph refuses this too, but gives no line."""
    has_text = bool((element.text or "").strip())
    if len(element) + has_text + (_RDF + "resource" in element.attrib) > 1:
        name = etree.QName(element).localname
        raise Unreadable(
            f"it is not valid RDF/XML: the {name} at line {element.sourceline} has several values"
        )
