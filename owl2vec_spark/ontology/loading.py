"""From one file to the documents that it holds."""

from typing import NamedTuple

from owl2vec_spark.ontology import archives
from owl2vec_spark.ontology.content import Content
from owl2vec_spark.ontology.document import Document, Unreadable
from owl2vec_spark.ontology.sources import (
    Download,
    File,
    Member,
    blaming,
    ontology_paths,
    table_folder,
)
from owl2vec_spark.ontology.spool import Spool
from owl2vec_spark.ontology.syntaxes import readers


class Loaded(NamedTuple):
    """What one file holds: a document, or several if it is an archive, each with its own file."""

    file: File
    sha256: str
    documents: dict[Document, File]


class Loader:
    """Reads files on this machine."""

    def __init__(self, spool: Spool) -> None:
        self.spool = spool
        self._scopes: dict[str, str] = {}

    def scope(self, file: File | None = None) -> str:
        """What sets the blank nodes of a file, or of a new document, apart from all others.

        The parts that Spark wrote to one folder share theirs.
        """
        new = f"d{len(self._scopes)}"
        # The name of a download lacks its query.
        name = file.url if isinstance(file, Download) else file.name if file else new
        return self._scopes.setdefault(table_folder(name) or name, new)

    def load(self, file: File, syntax: str | None = None) -> Loaded:
        with blaming(file), file.nearby():
            sha256, content = file.sha256(), Content(file)
            if not archives.is_archive(content.head):
                document = parse(content, syntax, self.scope(file), self.spool)
                return Loaded(file, sha256, {document: file})
            members = archives.unpack(content.whole(), file.size())
            paths = ontology_paths(members) or (list(members) if len(members) == 1 else [])
            if not paths:
                raise Unreadable("the archive holds no ontology file")
        documents: dict[Document, File] = {
            parse(Content(member), syntax, self.scope(member), self.spool): member
            for member in (Member(file, members, path) for path in paths)
        }
        return Loaded(file, sha256, documents)


def parse(content: Content, syntax: str | None, scope: str, spool: Spool) -> Document:
    """The document in a file, or in a span of it."""
    document = Document(content.file.name, scope, spool)
    # Spark leaves parts without rows beside the others.
    is_part = table_folder(document.name)
    with blaming(content.file):
        if archives.is_archive(content.head):
            raise Unreadable("it is an archive within an archive. Unpack it first")
        if content.head or not is_part:
            readers.read(content, document, syntax)
        if not document.finish().rows and not is_part and not content.span:
            raise Unreadable("it holds no triples")
    return document
