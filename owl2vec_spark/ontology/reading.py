"""From what the user names to one ontology: every file, its imports, and what was skipped."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pyarrow as pa

from owl2vec_spark.config import Settings
from owl2vec_spark.data import schemas
from owl2vec_spark.data.namespaces import (
    OWL,
    RDF,
    RDFS,
    XSD,
    merge_prefixes,
)
from owl2vec_spark.errors import InputError
from owl2vec_spark.ontology import archives
from owl2vec_spark.ontology.document import Document, Unreadable
from owl2vec_spark.ontology.download import is_url
from owl2vec_spark.ontology.header import Header, import_key
from owl2vec_spark.ontology.imports import (
    CATALOG,
    at_address,
    candidates,
    catalog_entries,
    has_name,
    is_vocabulary,
)
from owl2vec_spark.ontology.ontology import Ontology
from owl2vec_spark.ontology.sources import (
    Download,
    File,
    Member,
    Stored,
    blaming,
    find_files,
    ontology_paths,
)
from owl2vec_spark.ontology.syntaxes import readers as syntaxes
from owl2vec_spark.ontology.terms import normalise
from owl2vec_spark.progress import log
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.session import Session
from owl2vec_spark.spark.shipping import is_local
from owl2vec_spark.storage.location import Location

# The driver parses less than this in about the time that Spark takes to start.
PARTITION_BYTES = 2**28
_PLACE = (str, os.PathLike, Location)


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
    """
    if isinstance(source, Ontology):
        return source
    settings = Settings.of(format=format, imports=imports)
    reading = _Reading(spark, settings.imports)
    for item in _inputs(spark, source):
        if isinstance(item, File):
            reading.add(_load(item, settings.format))
        else:
            reading.add_object(item)
    reading.follow_imports()
    return reading.ontology()


def hash_sources(spark: Session, source: Any) -> list[dict[str, Any]]:
    """What `Ontology.sources` would hold, less the imports, with nothing parsed."""
    if isinstance(source, Ontology):
        return [entry for entry in source.sources if not entry.get("imported")]
    entries = []
    for file in _inputs(spark, source):
        if isinstance(file, File):
            with blaming(file):
                entries.append({"path": file.name, "sha256": file.sha256()})
    return entries


def _inputs(spark: Session, source: Any) -> list[Any]:
    """Files, each once, and Python objects."""
    inputs: dict[str | int, Any] = {}
    for item in source if isinstance(source, list | tuple) else [source]:
        for found in find_files(spark, item) if isinstance(item, _PLACE) else [item]:
            inputs.setdefault(found.name if isinstance(found, Stored) else len(inputs), found)
    if not inputs:
        raise InputError("No ontology was given.")
    return list(inputs.values())


@dataclass
class _Part:
    """A document, and the file that it came from unless it was a Python object."""

    name: str
    document: Document
    file: File | None = None

    @cached_property
    def header(self) -> Header:
        return Header.of(self.document.table)


@dataclass
class _Loaded:
    """What one file holds: a document, or several if it is an archive."""

    file: File
    sha256: str
    parts: list[_Part]


def _load(file: File, syntax: str | None = None) -> _Loaded:
    with blaming(file):
        if document := _in_partitions(file, syntax):
            return _Loaded(file, file.sha256(), [_Part(file.name, document, file)])
        data = file.read()
        sha256, content = hashlib.sha256(data).hexdigest(), archives.unpack(data)
        if isinstance(content, bytes):
            return _Loaded(file, sha256, [_parse(file, content, syntax)])
        paths = ontology_paths(content) or (list(content) if len(content) == 1 else [])
        if not paths:
            raise Unreadable("the archive holds no ontology file")
    members = [Member(file, content, path) for path in paths]
    return _Loaded(file, sha256, [_parse(member, member.read(), syntax) for member in members])


def _parse(file: File, data: bytes, syntax: str | None) -> _Part:
    with blaming(file):
        if archives.is_packed(data):
            raise Unreadable("it is an archive within an archive. Unpack it first")
        # Spark leaves parts without rows beside the others.
        if not data and _part_of(file.name):
            return _Part(file.name, Document(schemas.TRIPLES.empty_table()), file)
        document = syntaxes.parse(data, file.name, file.base, syntax)
        if not document.table.num_rows and not _part_of(file.name):
            raise Unreadable("it holds no triples")
    return _Part(file.name, document, file)


def _part_of(name: str) -> str | None:
    """The folder of a file that is named as Spark names the parts of one table."""
    match = re.fullmatch(r"(.*/)part-\d{5}[^/]*", name)
    return match[1] if match else None


def _in_partitions(file: File, syntax: str | None) -> Document | None:
    """A large, uncompressed N-Triples or N-Quads file that executors can reach, parsed there."""
    if not isinstance(file, Stored) or file.spark is None or file.size() < PARTITION_BYTES:
        return None
    head = file.head(syntaxes.HEAD_BYTES)
    if archives.is_packed(head) or not (syntax or file.name.endswith((".nt", ".nq"))):
        return None
    if (syntax := syntax or syntaxes.detect(head, file.name)) not in ("ntriples", "nquads"):
        return None
    if file.is_local and not is_local(file.spark):
        return None
    from owl2vec_spark.ontology.syntaxes.ntriples import read_in_partitions

    return read_in_partitions(file.spark, file.location.pattern, quads=syntax == "nquads")


class _Reading:
    """The documents read so far."""

    def __init__(self, spark: Session, imports: str) -> None:
        self.spark, self.imports = spark, imports
        self.parts: list[_Part] = []
        self.sources: list[dict[str, Any]] = []
        self.present = {import_key(namespace) for namespace in (OWL, RDF, RDFS, XSD)}
        self.given = 0  # how many of the parts the user named

    def add(self, loaded: _Loaded, **marks: bool) -> None:
        is_repeat = any(entry["sha256"] == loaded.sha256 for entry in self.sources)
        is_repeat |= bool(marks) and any(part.name == loaded.file.name for part in self.parts)
        if not (is_repeat and marks):
            self.sources.append({"path": loaded.file.name, "sha256": loaded.sha256, **marks})
        if not is_repeat:
            self._extend(loaded.parts)

    def add_object(self, source: Any) -> None:
        from owl2vec_spark.ontology.objects import read_object

        if isinstance(source, Ontology):
            raise InputError("An Ontology cannot be one of several sources. Give its files.")
        name = f"the {type(source).__name__}"
        with blaming(name):
            documents = read_object(source)
            if not documents[0].table.num_rows:
                raise Unreadable("it holds no triples")
        self._extend([_Part(name, document) for document in documents])

    def _extend(self, parts: list[_Part]) -> None:
        self.parts += parts
        for part in parts:
            self.present |= part.header.names

    def follow_imports(self) -> None:
        missing: dict[str, tuple[str, _Part]] = {}
        self.given = len(self.parts)
        roots = [part.file for part in self.parts if part.file]
        for part in self.parts:  # which grows as imports are found
            for iri in [] if part.document.projected else part.header.imports:
                if import_key(iri) in self.present:
                    continue
                # One file of each folder stands for its catalog and its neighbours.
                folders = {f.base.rpartition("/")[0]: f for f in [part.file, *roots] if f}
                if loaded := self._find(iri, part, list(folders.values())):
                    log.info("Import %s: %s", iri, loaded.file.name)
                    self.add(loaded, imported=True)
                    self.present.add(import_key(iri))
                elif not is_vocabulary(iri):
                    missing.setdefault(import_key(iri), (iri, part))
        absent = [entry for key, entry in missing.items() if key not in self.present]
        if absent and self.imports != "skip":
            names = "".join(f"\n  {iri} (imported by {part.name})" for iri, part in absent)
            raise InputError(
                f"Cannot find {len(absent)} import{'s' * (len(absent) > 1)} beside the input or "
                f"through {CATALOG}:{names}\n"
                "Download what is missing with `--imports fetch`, or go without: `--imports skip`."
            )
        for iri, part in absent:
            part.document.skipped.add(f"the import {iri}")

    def _find(self, iri: str, importer: _Part, near: list[File]) -> _Loaded | None:
        addresses = [(entry, file) for file in near for entry in catalog_entries(iri, file)]
        for address, file in addresses + ([(iri, importer.file)] if importer.file else []):
            if found := at_address(address, file):
                return _load(found)
        if loaded := self._search(iri, near):
            return loaded
        for part in self.parts[: self.given]:
            if part.file and part is not importer and has_name(part.file, iri):
                return _Loaded(part.file, "", [part])
        if self.imports == "fetch":
            for address in filter(is_url, [*(address for address, _ in addresses), iri]):
                try:
                    return _load(Download(address))
                except InputError as error:
                    raise InputError(
                        f"{error} It is imported by {importer.name}; `--imports skip` goes without."
                    ) from error
        return None

    def _search(self, iri: str, near: list[File]) -> _Loaded | None:
        """The neighbour that declares this IRI, or else the one with its very name."""
        namesake = None
        for file, same_name in self._unread(iri, near):
            # Only a file with the import's own name is the user's to mend.
            with suppress(*(() if same_name else (InputError,))):
                loaded = _load(file)
                if any(import_key(iri) in part.header.names for part in loaded.parts):
                    return loaded
                namesake = namesake or (loaded if same_name else None)
        return namesake

    def _unread(self, iri: str, near: list[File]) -> Iterator[tuple[File, bool]]:
        read = {part.name for part in self.parts}
        for file in near:
            yield from (found for found in candidates(iri, file) if found[0].name not in read)

    def ontology(self) -> Ontology:
        if not (parts := [part for part in self.parts if part.document.table.num_rows]):
            raise InputError(f"Cannot read {self.parts[0].name}: it holds no triples.")
        root = parts[0]
        if odd := [part for part in parts if part.document.projected != root.document.projected]:
            raise InputError(
                f"Cannot read {root.name} together with {odd[0].name}: "
                "one is an ontology, and the other a table of projected edges."
            )
        scopes: dict[str | int, list[pa.Table]] = {}
        for index, part in enumerate(parts):
            # The parts that Spark wrote to one folder share blank nodes, as other files do not.
            folder = _part_of(part.name)
            scopes.setdefault(folder or index, []).append(part.document.table)
        table = pa.concat_tables(
            normalise(pa.concat_tables(scope), index) for index, scope in enumerate(scopes.values())
        )
        return Ontology(
            self.spark,
            table,
            prefixes=merge_prefixes(p.header.prefixes | p.document.prefixes for p in parts),
            sources=self.sources,
            skipped=self._report_skipped(),
            iri=root.header.iri,
            release=root.header.release,
            projected=root.document.projected,
        )

    def _report_skipped(self) -> dict[str, Any]:
        skipped: dict[str, dict[str, Any]] = {}
        for part in self.parts:
            for what, (count, line) in part.document.skipped.kinds.items():
                entry = skipped.setdefault(what, {"count": 0, "file": part.name, "line": line})
                entry["count"] += count
        lines = [
            f"\n  {what}: {entry['count']:,}, first in {entry['file']}"
            + (f", line {entry['line']}" if entry["line"] else "")
            for what, entry in skipped.items()
        ]
        if lines:
            log.warning("Skipped while reading:%s", "".join(lines))
        return skipped
