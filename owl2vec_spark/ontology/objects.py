"""Ontologies that are already Python objects.

They are known by their modules' names, so that none of these libraries has to be imported.
"""

import io
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data.namespaces import OWL, RDFS, TYPE
from owl2vec_spark.errors import InputError
from owl2vec_spark.ontology.document import Document
from owl2vec_spark.ontology.syntaxes import tabular
from owl2vec_spark.ontology.syntaxes.mapping import Triples
from owl2vec_spark.ontology.terms import LANG_STRING, STRING
from owl2vec_spark.spark import shipping

_KINDS = {"class": "Class", "individual": "NamedIndividual", "property": "ObjectProperty"}


def read_object(source: Any) -> list[Document]:
    lineage = {(kind.__module__.split(".")[0], kind.__name__) for kind in type(source).__mro__}
    if ("rdflib", "Graph") in lineage:
        return [_from_rdflib(source)]
    if ("owlready2", "Ontology") in lineage:
        return _from_owlready2(source)
    if ("pyspark", "DataFrame") in lineage:
        return [_from_dataframe(source)]
    if hasattr(source, "vertices") and hasattr(source, "edges"):
        return [_from_graphframe(source)]
    raise InputError(
        f"Cannot read an ontology from a {type(source).__name__}. Give a path, a URL, an rdflib "
        "Graph, an owlready2 ontology, a Spark DataFrame of triples or a GraphFrame."
    )


def _from_rdflib(graph: Any) -> Document:
    from rdflib import BNode, Graph, Literal

    def name(term: Any) -> str:
        return f"_:{term}" if isinstance(term, BNode) else str(term)

    triples = Triples()
    # A Dataset yields quads. rdflib's own order changes from process to process.
    for subject, predicate, value, *_ in graph:
        if isinstance(value, Literal):
            datatype = LANG_STRING if value.language else str(value.datatype or STRING)
            triples.add(name(subject), str(predicate), str(value), datatype, value.language)
        else:
            triples.add(name(subject), str(predicate), name(value))
    table = triples.table()
    # rdflib binds some thirty prefixes of its own to every graph.
    bound = set(graph.namespaces()) - set(Graph().namespaces())
    prefixes = {prefix: str(namespace) for prefix, namespace in sorted(bound)}
    return Document(
        table.sort_by([(column, "ascending") for column in table.column_names]), prefixes
    )


def _from_owlready2(ontology: Any) -> list[Document]:
    """The ontology, then the imports that owlready2 has loaded."""
    from owl2vec_spark.ontology.syntaxes import ntriples

    documents = []
    for part in dict.fromkeys([ontology, *ontology.indirectly_imported_ontologies()]):
        part.save(file := io.BytesIO(), format="ntriples")
        documents.append(ntriples.read(file.getvalue().replace(b"\r", rb"\r")))
    documents[0].prefixes = {ontology.name: ontology.base_iri}
    return documents


def _collect(frame: Any, names: list[str]) -> pa.Table:
    frame = frame.select(*(frame[f"`{name}`"].cast("string").alias(name) for name in names))
    return shipping.collect(frame, pa.schema([(name, pa.string()) for name in names]))


def _from_dataframe(frame: Any) -> Document:
    document = tabular.from_table(_collect(frame, [*tabular.find_columns(frame.columns).values()]))
    # Three columns are edges, unless they spell out restrictions, which need projecting.
    if pc.any(pc.equal(document.table["predicate"], OWL + "onProperty")).as_py():
        document.projected = False
    return document


def _from_graphframe(graph: Any) -> Document:
    columns = tabular.find_columns(graph.edges.columns)
    document = tabular.from_table(_collect(graph.edges, [*columns.values()]))
    names = [name for name in ("id", "label", "kind") if name in graph.vertices.columns]
    vertices = _collect(graph.vertices, names).filter(pc.field("id") != "")
    triples = Triples()
    rows = zip(tabular.as_iris(vertices["id"]).to_pylist(), vertices.to_pylist(), strict=True)
    for iri, vertex in rows:
        if vertex.get("kind") in ("literal", "blank"):
            continue
        if vertex.get("kind") in _KINDS:
            triples.add(iri, TYPE, OWL + _KINDS[vertex["kind"]])
        if vertex.get("label"):
            triples.text(iri, RDFS + "label", vertex["label"])
    document.table = pa.concat_tables([document.table, triples.table()])
    return document
