"""The node tables of KGX, in which KG-OBO and Monarch publish. Its edges are an ordinary table."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data.namespaces import OBO, OBO_IN_OWL, OWL, RDFS, SKOS, TYPE
from owl2vec_spark.ontology.document import Document
from owl2vec_spark.ontology.syntaxes import tabular

_TEXTS = {"name": RDFS + "label", "description": OBO + "IAO_0000115"}
_LISTS = {
    f"{scope.lower()}_synonym{plural}": f"{OBO_IN_OWL}has{scope}Synonym"
    for scope in ("Exact", "Broad", "Narrow", "Related")
    for plural in ("", "s")
}


def are_nodes(names: Sequence[str]) -> bool:
    return {"id", "category"} <= {name.lower() for name in names} and not tabular.has_columns(names)


def add_nodes(table: pa.Table, document: Document) -> None:
    """Each node is a class, since KGX does not tell classes from individuals."""
    document.projected, triples = True, document.triples
    table = pa.table({name.lower(): table[at] for at, name in enumerate(table.column_names)})
    table = table.set_column(table.column_names.index("id"), "id", tabular.trimmed(table["id"]))
    table = table.filter(pc.is_valid(table["id"]))
    # Where a table tells the scopes apart, `synonym` holds those of every scope.
    has_scopes = not _LISTS.keys().isdisjoint(table.column_names)
    lists = _LISTS | {"synonym": OBO_IN_OWL + "hasSynonym" if has_scopes else SKOS + "altLabel"}
    for iri, node in zip(tabular.as_iris(table["id"]).to_pylist(), table.to_pylist(), strict=True):
        triples.add(iri, TYPE, OWL + "Class")
        if node.get("deprecated", "").strip().lower() == "true":
            triples.flag(iri, OWL + "deprecated")
        for name, predicate in (_TEXTS | lists).items():
            for text in node.get(name, "").split("|") if name in lists else [node.get(name, "")]:
                if text.strip():
                    triples.text(iri, predicate, text.strip())
