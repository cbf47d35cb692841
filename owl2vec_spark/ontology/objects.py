"""Ontologies that are already Python objects.

They are known by their modules' names, so that none of these libraries has to be imported.
"""

import io
from collections.abc import Callable
from typing import Any

from owl2vec_spark.errors import InputError
from owl2vec_spark.ontology.content import Content
from owl2vec_spark.ontology.document import Document
from owl2vec_spark.ontology.frames import read_graph_frame, read_table_frame
from owl2vec_spark.ontology.sources import InMemory
from owl2vec_spark.ontology.terms import LANG_STRING, STRING


def read_object(source: Any, new_document: Callable[[], Document]) -> list[Document]:
    lineage = {(kind.__module__.split(".")[0], kind.__name__) for kind in type(source).__mro__}
    if ("owlready2", "Ontology") in lineage:
        return _from_owlready2(source, new_document)
    document = new_document()
    if ("rdflib", "Graph") in lineage:
        _from_rdflib(source, document)
    elif ("pyspark", "DataFrame") in lineage:
        read_table_frame(source, document)
    elif hasattr(source, "vertices") and hasattr(source, "edges"):
        read_graph_frame(source, document)
    else:
        raise InputError(
            f"Cannot read an ontology from a {type(source).__name__}. Give a path, a URL, an "
            "rdflib Graph, an owlready2 ontology, a Spark DataFrame of triples or a GraphFrame."
        )
    return [document.finish()]


def _from_rdflib(graph: Any, document: Document) -> None:
    from rdflib import BNode, Graph, Literal

    def name(term: Any) -> str:
        return f"_:{term}" if isinstance(term, BNode) else str(term)

    # A Dataset yields quads. rdflib's own order changes from process to process.
    for subject, predicate, value in sorted((t[:3] for t in graph), key=lambda t: (*map(str, t),)):
        if isinstance(value, Literal):
            datatype = LANG_STRING if value.language else str(value.datatype or STRING)
            document.triples.add(
                name(subject), str(predicate), str(value), datatype, value.language
            )
        else:
            document.triples.add(name(subject), str(predicate), name(value))
    # rdflib binds some thirty prefixes of its own to every graph.
    bound = set(graph.namespaces()) - set(Graph().namespaces())
    document.prefixes = {prefix: str(namespace) for prefix, namespace in sorted(bound)}


def _from_owlready2(ontology: Any, new_document: Callable[[], Document]) -> list[Document]:
    """The ontology, then the imports that owlready2 has loaded."""
    from owl2vec_spark.ontology.syntaxes import ntriples

    documents = []
    for part in dict.fromkeys([ontology, *ontology.indirectly_imported_ontologies()]):
        part.save(file := io.BytesIO(), format="ntriples")
        content = Content(InMemory(file.getvalue().replace(b"\r", rb"\r")))
        ntriples.read(content, document := new_document())
        documents.append(document.finish())
    documents[0].prefixes = {ontology.name: ontology.base_iri}
    return documents
