"""The grammar of RDF/XML over a stream of XML events, at any depth and in any encoding.

It also takes what Protégé opens and the standard does not allow: attributes as RDF had them in
1999, an rdf:ID that repeats or is no XML name, and a parseType in another case.
"""

import re
from dataclasses import dataclass, field
from xml.sax.saxutils import escape, quoteattr

from owl2vec_spark.data.namespaces import RDF, TYPE, resolve_iri
from owl2vec_spark.ontology.content import Content
from owl2vec_spark.ontology.document import Document, Unreadable
from owl2vec_spark.ontology.syntaxes import xml
from owl2vec_spark.ontology.syntaxes.mapping import Literal, Triples
from owl2vec_spark.ontology.terms import STRING

_XML = "{http://www.w3.org/XML/1998/namespace}"
_SYNTAX = {
    written: name
    for name in ("about", "ID", "nodeID", "resource", "parseType", "datatype", "type")
    for written in (name, f"{{{RDF}}}{name}")
}
_SCHEME = re.compile(r"[A-Za-z][\w+.-]*:")


@dataclass(slots=True)
class _Element:
    """An open element. `holds` is nodes, properties, a value, a Collection, a Literal or markup."""

    holds: str
    base: str
    language: str | None = None
    line: int = 0
    subject: str = ""
    predicate: str = ""
    datatype: str | None = None
    statement: str | None = None  # the rdf:ID that reifies a property's triple
    items: int = 0  # how many rdf:li it has had
    nodes: list[str] = field(default_factory=list)
    text: list[str] = field(default_factory=list)


def read_by_grammar(content: Content, document: Document) -> None:
    grammar = _Grammar(document.triples, content.file.base)
    with xml.feeding(grammar) as feed:
        for block in content.blocks(b">"):
            for line in block.splitlines(keepends=True):
                feed(line)
                grammar.line += line.endswith((b"\n", b"\r"))


class _Grammar:
    """A target for lxml's parser."""

    def __init__(self, triples: Triples, base: str) -> None:
        self.triples, self.line = triples, 1
        self.open = [_Element("nodes", base)]

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        parent = self.open[-1]
        if parent.holds in ("Literal", "markup"):
            name = tag.rpartition("}")[2]
            written = (f" {k.rpartition('}')[2]}={quoteattr(v)}" for k, v in attributes.items())
            parent.text.append(f"<{name}{''.join(written)}>")
            return self.open.append(_Element("markup", "", predicate=name, text=parent.text))
        element = _Element("nodes", parent.base, parent.language, self.line)
        given, stated = {}, []
        for key, value in attributes.items() if attributes else ():
            if key in _SYNTAX:
                given[_SYNTAX[key]] = value.strip()
            elif key == _XML + "lang":
                element.language = value or None
            elif key == _XML + "base":
                element.base = _resolved(value.strip(), element.base)
            elif not key.startswith(_XML):
                stated.append((self._iri(key), value))
        name = self._iri(tag)
        if name == RDF + "RDF" and len(self.open) > 1:
            raise _invalid(f"the rdf:RDF at line {self.line} is within another element")
        if parent.holds == "properties":
            self._property(element, parent, name, given, stated)
        elif name != RDF + "RDF":
            element.holds = "properties"
            element.subject = self._node(element, given, stated, "about")
            if name != RDF + "Description":
                self.triples.add(element.subject, TYPE, name)
            if parent.holds != "nodes":
                parent.nodes.append(element.subject)
        self.open.append(element)

    def _node(
        self, element: _Element, given: dict[str, str], stated: list[tuple[str, str]], key: str
    ) -> str:
        """The node that an element names, with the triples that its attributes state."""
        if key in given:
            node = _resolved(given[key], element.base)
        elif key == "about" and "ID" in given:
            node = _resolved("#" + given["ID"], element.base)
        else:
            node = f"_:i{given['nodeID']}" if "nodeID" in given else self.triples.blank()
        if "type" in given:
            self.triples.add(node, TYPE, _resolved(given["type"], element.base))
        for predicate, text in stated:
            self.triples.add(node, predicate, text, STRING, element.language)
        return node

    def _property(
        self,
        element: _Element,
        parent: _Element,
        name: str,
        given: dict[str, str],
        stated: list[tuple[str, str]],
    ) -> None:
        if name == RDF + "li":
            parent.items += 1
            name = f"{RDF}_{parent.items}"
        element.holds, element.predicate = "value", name
        if "ID" in given:
            element.statement = _resolved("#" + given["ID"], element.base)
        if "datatype" in given:
            element.datatype = _resolved(given["datatype"], element.base)
        if "parseType" in given:
            kind = given["parseType"].removeprefix("daml:").capitalize()
            element.holds = {"Collection": kind, "Resource": "properties"}.get(kind, "Literal")
            if kind == "Resource":
                element.subject = self.triples.blank()
                element.nodes.append(element.subject)
        elif stated or not given.keys().isdisjoint(("resource", "nodeID", "type")):
            element.nodes.append(self._node(element, given, stated, "resource"))

    def data(self, text: str) -> None:
        element = self.open[-1]
        if element.holds == "value":
            element.text.append(text)
        elif element.holds in ("Literal", "markup"):
            element.text.append(escape(text))
        elif not text.isspace():
            raise _invalid(f"line {self.line} has text where an element should be")

    def end(self, tag: str) -> None:
        element = self.open.pop()
        if element.holds == "markup":
            element.text.append(f"</{element.predicate}>")
        elif element.predicate:
            subject, value = self.open[-1].subject, self._value(element, tag)
            self.triples.state(subject, element.predicate, value)
            if statement := element.statement:
                self.triples.add(statement, TYPE, RDF + "Statement")
                self.triples.add(statement, RDF + "subject", subject)
                self.triples.add(statement, RDF + "predicate", element.predicate)
                self.triples.state(statement, RDF + "object", value)

    def _value(self, element: _Element, tag: str) -> str | Literal:
        text = "".join(element.text)
        if element.holds == "Collection":
            return self.triples.sequence(element.nodes)
        if element.holds == "Literal":
            return text, RDF + "XMLLiteral", None
        if not element.nodes:
            return text, element.datatype or STRING, None if element.datatype else element.language
        if len(element.nodes) > 1 or text.strip():
            name = tag.rpartition("}")[2]
            raise _invalid(f"the {name} at line {element.line} has several values")
        return element.nodes[0]

    def _iri(self, name: str) -> str:
        if name[0] != "{":
            raise _invalid(f"{name} at line {self.line} is in no declared namespace")
        return name[1:].replace("}", "", 1)

    def close(self) -> None:
        """Each triple was stated when its element closed."""


def _resolved(reference: str, base: str) -> str:
    if _SCHEME.match(reference):
        return reference
    if reference[:1] in ("", "#"):  # urljoin knows few schemes.
        return base.partition("#")[0] + reference
    scheme, _, rest = base.partition(":")
    joined = resolve_iri(f"http:{rest}", reference)
    return scheme + (joined[4:] if rest.startswith("//") else ":" + joined[5:].lstrip("/"))


def _invalid(fault: str) -> Unreadable:
    return Unreadable(f"it is not valid RDF/XML: {fault}")
