"""OWL 2 functional-style syntax."""

from owl2vec_spark.data.namespaces import OWL, RDF, RDFS, XSD
from owl2vec_spark.ontology.content import Content
from owl2vec_spark.ontology.document import Document
from owl2vec_spark.ontology.syntaxes import horned
from owl2vec_spark.ontology.syntaxes.nesting import STRING_IRI_OR_COMMENT, check_nesting

# OWL 2 lets a document use these without declaring them. On the first line, they move no other.
_PREFIXES = f"Prefix(owl:=<{OWL}>)Prefix(rdf:=<{RDF}>)Prefix(rdfs:=<{RDFS}>)Prefix(xsd:=<{XSD}>)"


def read(content: Content, document: Document) -> None:
    data, base = content.text(), content.file.base
    check_nesting(data, STRING_IRI_OR_COMMENT, b"(", b")")
    horned.read(_PREFIXES.encode() + data, base, document, "ofn", "functional syntax", typed=True)
