"""From what the user names to one ontology: every file, its imports, and what was skipped."""

from __future__ import annotations

import posixpath
import uuid
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from owl2vec_spark.config import Settings
from owl2vec_spark.data.namespaces import OWL, RDF, RDFS, XSD, merge_prefixes
from owl2vec_spark.errors import InputError
from owl2vec_spark.ontology.document import Document, Unreadable
from owl2vec_spark.ontology.header import import_key
from owl2vec_spark.ontology.imports import (
    CATALOG,
    at_address,
    candidates,
    catalog_entries,
    has_name,
    is_vocabulary,
)
from owl2vec_spark.ontology.loading import Loaded, Loader
from owl2vec_spark.ontology.objects import read_object
from owl2vec_spark.ontology.ontology import Ontology
from owl2vec_spark.ontology.parallel import load_on_executors
from owl2vec_spark.ontology.sources import (
    Download,
    File,
    Stored,
    blaming,
    inputs_of,
    is_url,
    table_folder,
)
from owl2vec_spark.ontology.spool import ROWS_IN_MEMORY, Chunk, Spool
from owl2vec_spark.progress import log
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.session import Session

# More than this reach executors sooner through a file than from the driver's memory.
_ROWS_SENT = 2**14


def read_ontology(
    spark: Session,
    source: Any,
    *,
    format: str | None = None,
    imports: str = "local",
    flow: Flow | None = None,
) -> Ontology:
    """Read an ontology, or several as one.

    `source` is a path, folder, glob, URI or URL, an rdflib Graph, an owlready2 ontology, a
    DataFrame of triples, a GraphFrame, or a list of those. `format` overrides the syntax that a
    file's content shows. `imports` is "local" (an import that is not on disk is an error),
    "skip" (go without it) or "fetch" (download it).

    Large inputs wait in the scratch folder of `flow`, or else in a temporary folder.
    """
    if isinstance(source, Ontology):
        return source
    settings = Settings.of(format=format, imports=imports)
    flow, inputs = flow or Flow(spark), inputs_of(spark, source)
    folder = flow.scratch / f"read-{uuid.uuid4().hex[:12]}" if flow.scratch else None
    loader = Loader(Spool(_ROWS_SENT if folder and flow.on_spark else ROWS_IN_MEMORY, folder))
    for file in inputs:  # so that no blank node's label depends on where its file is read
        if isinstance(file, File):
            loader.scope(file)
    stored = [file for file in inputs if isinstance(file, Stored)]
    loaded = load_on_executors(flow, loader, stored, settings.format)
    reading = _Reading(spark, loader, settings.imports)
    for item in inputs:
        if isinstance(item, File):
            reading.add(loaded.get(item.name) or loader.load(item, settings.format))
        else:
            reading.add_object(item)
    reading.follow_imports()
    return reading.ontology()


def hash_sources(spark: Session, source: Any) -> list[dict[str, Any]]:
    """What `Ontology.sources` would hold, less the imports, with nothing parsed."""
    if isinstance(source, Ontology):
        return [entry for entry in source.sources if not entry.get("imported")]
    entries = []
    for file in inputs_of(spark, source):
        if isinstance(file, File):
            with blaming(file):
                entries.append({"path": file.name, "sha256": file.sha256()})
    return entries


class _Reading:
    """The documents read so far, each with its file unless it was a Python object."""

    def __init__(self, spark: Session, loader: Loader, imports: str) -> None:
        self.spark, self.loader, self.imports = spark, loader, imports
        self.documents: list[Document] = []
        self.files: dict[Document, File] = {}
        self.sources: list[dict[str, Any]] = []
        self.hashes: set[str] = set()
        self.present = {import_key(namespace) for namespace in (OWL, RDF, RDFS, XSD)}
        self.given = 0  # how many of the documents the user named

    def add(self, loaded: Loaded, **marks: bool) -> None:
        is_repeat = loaded.sha256 in self.hashes
        is_repeat |= bool(marks) and any(it.name == loaded.file.name for it in self.documents)
        if not (is_repeat and marks):
            self.sources.append({"path": loaded.file.name, "sha256": loaded.sha256, **marks})
            self.hashes.add(loaded.sha256)
        if not is_repeat:
            self.files |= loaded.documents
            self._extend(list(loaded.documents))

    def add_object(self, source: Any) -> None:
        if isinstance(source, Ontology):
            raise InputError("An Ontology cannot be one of several sources. Give its files.")
        name, loader = f"the {type(source).__name__}", self.loader
        with blaming(name):
            documents = read_object(source, lambda: Document(name, loader.scope(), loader.spool))
            if not documents[0].rows:
                raise Unreadable("it holds no triples")
        self._extend(documents)

    def _extend(self, documents: list[Document]) -> None:
        self.documents += documents
        for document in documents:
            self.present |= document.header.names

    def follow_imports(self) -> None:
        missing: dict[str, tuple[str, Document]] = {}
        self.given = len(self.documents)
        # One file of each folder stands for its catalog and its neighbours.
        roots = {_folder(file): file for file in self.files.values()}
        for document in self.documents:  # which grows as imports are found
            own = {_folder(file): file} if (file := self.files.get(document)) else {}
            for iri in [] if document.projected else document.header.imports:
                if import_key(iri) in self.present:
                    continue
                if loaded := self._find(iri, document, list((own | roots).values())):
                    log.info("Import %s: %s", iri, loaded.file.name)
                    self.add(loaded, imported=True)
                    self.present.add(import_key(iri))
                elif not is_vocabulary(iri):
                    missing.setdefault(import_key(iri), (iri, document))
        absent = [entry for key, entry in missing.items() if key not in self.present]
        if absent and self.imports != "skip":
            names = "".join(f"\n  {iri} (imported by {by.name})" for iri, by in absent)
            raise InputError(
                f"Cannot find {len(absent)} import{'s' * (len(absent) > 1)} beside the input or "
                f"through {CATALOG}:{names}\n"
                "Download what is missing with `--imports fetch`, or go without: `--imports skip`."
            )
        for iri, document in absent:
            document.skipped.add(f"the import {iri}")

    def _find(self, iri: str, importer: Document, near: list[File]) -> Loaded | None:
        addresses = [(entry, file) for file in near for entry in catalog_entries(iri, file)]
        own = [(iri, self.files[importer])] if importer in self.files else []
        for address, file in addresses + own:
            if found := at_address(address, file):
                return self.loader.load(found)
        if loaded := self._search(iri, near):
            return loaded
        for document in self.documents[: self.given]:
            if (
                (given := self.files.get(document))
                and document is not importer
                and has_name(given, iri)
            ):
                return Loaded(given, "", {document: given})
        if self.imports == "fetch" and not is_vocabulary(iri):
            for address in filter(is_url, [*(address for address, _ in addresses), iri]):
                try:
                    return self.loader.load(Download(address))
                except InputError as error:
                    raise InputError(
                        f"{error} It is imported by {importer.name}; `--imports skip` goes without."
                    ) from error
        return None

    def _search(self, iri: str, near: list[File]) -> Loaded | None:
        """The neighbour that declares this IRI, or else the one with its very name."""
        namesake = None
        for file, same_name in self._unread(iri, near):
            # Only a file with the import's own name is the user's to mend.
            with suppress(*(() if same_name else (InputError,))):
                loaded = self.loader.load(file)
                if any(import_key(iri) in it.header.names for it in loaded.documents):
                    return loaded
                namesake = namesake or (loaded if same_name else None)
        return namesake

    def _unread(self, iri: str, near: list[File]) -> Iterator[tuple[File, bool]]:
        read = {it.name for it in self.documents}
        for file in near:
            yield from (found for found in candidates(iri, file) if found[0].name not in read)

    def ontology(self) -> Ontology:
        if not (documents := [document for document in self.documents if document.rows]):
            raise InputError(f"Cannot read {self.documents[0].name}: it holds no triples.")
        root = documents[0]
        if odd := [document for document in documents if document.projected != root.projected]:
            raise InputError(
                f"Cannot read {root.name} together with {odd[0].name}: "
                "one is an ontology, and the other a table of projected edges."
            )
        return Ontology(
            self.spark,
            [chunk for document in documents for chunk in document.chunks],
            prefixes=merge_prefixes(it.header.prefixes | it.prefixes for it in documents),
            sources=self.sources,
            skipped=self._report_skipped(),
            iri=root.header.iri,
            release=root.header.release,
            projected=root.projected,
            origins=self._origins(documents),
        )

    def _origins(self, documents: list[Document]) -> dict[str, list[Chunk]]:
        """Where two files have one name, they go by their paths."""
        by_path: dict[str, list[Chunk]] = {}
        for document in documents:
            chunks = [it for it in document.chunks if isinstance(it, Chunk)]
            by_path.setdefault(table_folder(document.name) or document.name, []).extend(chunks)
        names = {posixpath.basename(path.rstrip("/")): own for path, own in by_path.items()}
        return names if len(names) == len(by_path) else by_path

    def _report_skipped(self) -> dict[str, Any]:
        skipped: dict[str, dict[str, Any]] = {}
        for document in self.documents:
            for what, (count, line) in document.skipped.kinds.items():
                entry = skipped.setdefault(what, {"count": 0, "file": document.name, "line": line})
                entry["count"] += count
        lines = [
            f"\n  {what}: {entry['count']:,}, first in {entry['file']}"
            + (f", line {entry['line']}" if entry["line"] else "")
            for what, entry in skipped.items()
        ]
        if lines:
            log.warning("Skipped while reading:%s", "".join(lines))
        return skipped


def _folder(file: File) -> str:
    return file.base.rpartition("/")[0]
