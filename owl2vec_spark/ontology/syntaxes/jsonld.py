"""JSON-LD. Oxigraph is given no way to load a context, so it never reaches the network."""

from pyoxigraph import RdfFormat

from owl2vec_spark.ontology.content import Content
from owl2vec_spark.ontology.document import Document, Unreadable
from owl2vec_spark.ontology.syntaxes import oxigraph
from owl2vec_spark.ontology.syntaxes.nesting import STRING, check_nesting


def read(content: Content, document: Document) -> None:
    data, base = content.text(), content.file.base
    check_nesting(_outline(data), STRING, b"[{", b"]}")
    try:
        oxigraph.read(data, RdfFormat.JSON_LD, base, document)
    except Unreadable as error:
        if "remote context" in str(error).lower():
            raise Unreadable(
                "its @context is in another document, and those are never fetched. "
                "Put the context in the file"
            ) from error
        raise


def _outline(data: bytes) -> bytes:
    """The brackets, and the quotes that hide some. A pattern would visit each of the strings."""
    unescaped = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    return unescaped.translate(None, bytes(set(range(256)) - set(b'"[]{}'))).replace(b'""', b"")
