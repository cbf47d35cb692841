"""OWL 2 functional-style syntax."""

import re

from owl2vec_spark.data.namespaces import OWL, RDF, RDFS, XSD
from owl2vec_spark.ontology.content import Content
from owl2vec_spark.ontology.document import Document
from owl2vec_spark.ontology.syntaxes import horned
from owl2vec_spark.ontology.syntaxes.nesting import STRING_IRI_OR_COMMENT, check_nesting
from owl2vec_spark.ontology.syntaxes.plain import NAME, VALUE, PlainStatements, blanked

# OWL 2 lets a document use these without declaring them. On the first line, they move no other.
_PREFIXES = f"Prefix(owl:=<{OWL}>)Prefix(rdf:=<{RDF}>)Prefix(rdfs:=<{RDFS}>)Prefix(xsd:=<{XSD}>)"
_ASSERTION = (
    rb"AnnotationAssertion(?<!\SAnnotationAssertion)\((?:Annotation\(%b\s+%b\)\s*)*+"
    rb"(%b)\s+(%b)\s+(%b)\)\s*+" % (NAME, VALUE, NAME, NAME, VALUE)
)


def read(content: Content, document: Document) -> None:
    plain = PlainStatements(data := content.text())

    def cut_out(found: re.Match[bytes]) -> bytes:
        if found[1] is None:
            return found[0]
        plain.annotations.append(found.group(2, 1, 3))
        return blanked(found[0])

    data = re.sub(_ASSERTION + b"|" + STRING_IRI_OR_COMMENT, cut_out, data)
    check_nesting(data, STRING_IRI_OR_COMMENT, b"(", b")")
    data, base = _PREFIXES.encode() + data, content.file.base
    horned.read(data, base, document, "ofn", "functional syntax", typed=True)
    plain.state(document, declare_properties=True)
