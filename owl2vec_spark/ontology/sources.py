"""The files that paths, folders, globs and URLs stand for."""

from __future__ import annotations

import hashlib
import io
import os
import posixpath
import re
import shutil
import tempfile
import weakref
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from typing import IO, Any
from urllib.parse import quote, urlsplit

from owl2vec_spark.errors import InputError
from owl2vec_spark.ontology import archives
from owl2vec_spark.ontology.document import Unreadable
from owl2vec_spark.spark.session import Session
from owl2vec_spark.storage.location import Location

_PACKED = r"(\.(gz|bz2|xz))?"
_ONTOLOGY_NAME = re.compile(
    r"(?i)(?!catalog.*\.xml$).*\."
    r"(owl|rdfs?|xml|ttl|n3|nt|nq|trig|jsonld|json|owx|ofn|omn|obo|zip|tar|tgz)" + _PACKED
)
_TABLE_NAME = re.compile(rf"(?i).*\.(parquet|csv|tsv){_PACKED}|part-\d+.*")
_WILDCARD = re.compile(r"[*?[]")


class File(ABC):
    """Bytes with a name for messages, and a base for their relative IRIs."""

    name: str
    base: str

    @abstractmethod
    def open(self) -> IO[bytes]: ...

    def size(self) -> int:
        with self.open() as stream:
            return stream.seek(0, os.SEEK_END)

    def is_compressed(self) -> bool:
        with self.open() as stream:
            return archives.is_compressed(stream.read(8))

    def sha256(self) -> str:
        with self.open() as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[call-overload]

    @contextmanager
    def nearby(self) -> Iterator[None]:
        """Within this block, the file is quick to read several times."""
        yield

    def beside(self, path: str) -> File | None:
        """The file at a path relative to this one's folder, if there is one."""
        return None

    def neighbours(self, folder: str = ".") -> list[File]:
        """The ontology files in a folder, named relative to this one's."""
        return []


class Stored(File):
    """A file on disk or in a cluster's storage."""

    def __init__(self, location: Location, spark: Session | None) -> None:
        self._copy: str | None = None
        self.location, self.spark = location, spark
        self.name = str(location)
        self.is_local = location.uri.startswith("file:")
        self.base = "file://" * self.is_local + quote(self.name, "/:@+")

    def open(self) -> IO[bytes]:
        return open(self._copy, "rb") if self._copy else io.BufferedReader(self.location.open())

    @contextmanager
    def nearby(self) -> Iterator[None]:
        if self.is_local:
            yield
            return
        with tempfile.NamedTemporaryFile(prefix="owl2vec-") as copy, self.open() as stream:
            shutil.copyfileobj(stream, copy, 2**22)
            copy.flush()
            self._copy = copy.name
            try:
                yield
            finally:
                self._copy = None

    def beside(self, path: str) -> File | None:
        location = self._relative(path)
        is_file = location.exists() and not location.is_folder()
        return Stored(location, self.spark) if is_file else None

    def neighbours(self, folder: str = ".") -> list[File]:
        if not (location := self._relative(folder)).is_folder():
            return []
        return [Stored(child, self.spark) for child in _files_in(location, tables=False)]

    def _relative(self, path: str) -> Location:
        store = re.match(r"([\w+.-]{2,}:(//[^/]*)?)?", self.name)
        assert store, "the pattern matches any text"
        folder = posixpath.dirname(self.name[store.end() :])
        return Location.of(store[0] + posixpath.normpath(posixpath.join(folder, path)), self.spark)


class Download(File):
    """The body at a URL. Its name leaves out the query, which often holds an API key."""

    def __init__(self, url: str) -> None:
        self.url = url
        self.name = re.sub(r"(?<=//)[^/]*@", "", re.split("[?#]", url)[0], count=1)
        self.base = quote(self.name, "%/:@+[]")

    @cached_property
    def _body(self) -> IO[bytes]:
        from owl2vec_spark.ontology.download import download

        if "@" in urlsplit(self.url).netloc:
            raise Unreadable("a URL cannot hold a user name or password. Download the file first")
        body = tempfile.NamedTemporaryFile(prefix="owl2vec-")  # noqa: SIM115
        weakref.finalize(self, body.close)
        download(self.url, body)
        return body

    def open(self) -> IO[bytes]:
        return open(self._body.name, "rb")


@dataclass
class InMemory(File):
    data: bytes = field(repr=False)
    base: str = ""
    name: str = ""

    def open(self) -> IO[bytes]:
        return io.BytesIO(self.data)


@dataclass
class Member(File):
    """A file in an archive, which sees the archive's other members and nothing else."""

    archive: File
    members: dict[str, bytes] = field(repr=False)
    path: str

    def __post_init__(self) -> None:
        self.name = f"{self.archive.name}!/{self.path}"
        self.base = f"{self.archive.base}!/{quote(self.path)}"

    def open(self) -> IO[bytes]:
        return io.BytesIO(self.members[self.path])

    def beside(self, path: str) -> File | None:
        path = posixpath.normpath(posixpath.join(posixpath.dirname(self.path), path))
        return Member(self.archive, self.members, path) if path in self.members else None


@contextmanager
def blaming(file: File | Location | str) -> Iterator[None]:
    """Turn a failure to read into an error that names the file."""
    try:
        yield
    except (Unreadable, OSError) as error:
        name = file.name if isinstance(file, File) else file
        raise InputError(f"Cannot read {name}: {str(error).rstrip('.')}.") from error


def is_url(address: str) -> bool:
    return address.lower().startswith(("http://", "https://"))


def inputs_of(spark: Session | None, source: Any) -> list[Any]:
    """Files, each once, and Python objects."""
    inputs: dict[str | int, Any] = {}
    for item in source if isinstance(source, list | tuple) else [source]:
        is_place = isinstance(item, str | os.PathLike | Location)
        for found in _find_files(spark, item) if is_place else [item]:
            inputs.setdefault(found.name if isinstance(found, Stored) else len(inputs), found)
    if not inputs:
        raise InputError("No ontology was given.")
    return list(inputs.values())


def _find_files(spark: Session | None, place: str | os.PathLike[str] | Location) -> list[File]:
    """The files that a path, folder, glob, URI or URL names, in a fixed order."""
    if isinstance(place, str) and is_url(place):
        return [Download(place)]
    if place == "":
        raise InputError("The path of the ontology is empty.")
    with blaming(str(place)):
        location = Location.of(place, spark)
        if location.exists():
            matches = [location]
        elif not _WILDCARD.search(str(place)):
            raise Unreadable("there is no such file or folder")
        elif not (matches := _glob(str(location), spark)):
            raise Unreadable("no file matches that pattern")
        found = [f for m in matches for f in (_files_in(m) if m.is_folder() else [m])]
        if not found:
            raise Unreadable("the folder holds no ontology file. For subfolders, use a ** glob")
    return [Stored(file, spark) for file in found]


def ontology_paths(paths: Iterable[str], tables: bool = True) -> list[str]:
    """Those of a folder's or archive's files that are ontologies, or else tables of edges."""
    visible = [path for path in paths if not re.search(r"(^|/)(\.|__MACOSX/)", path)]
    for pattern in (_ONTOLOGY_NAME, _TABLE_NAME)[: 1 + tables]:
        if chosen := [path for path in visible if pattern.fullmatch(posixpath.basename(path))]:
            return chosen
    return []


def table_folder(name: str) -> str | None:
    """The folder of a file that is named as Spark names the parts of one table."""
    match = re.fullmatch(r"(.*/)part-\d{5}[^/]*", name)
    return match[1] if match else None


def _files_in(folder: Location, tables: bool = True) -> list[Location]:
    names = ontology_paths((child.name for child in folder.children()), tables)
    return [folder / name for name in names if not (folder / name).is_folder()]


def _glob(pattern: str, spark: Session | None) -> list[Location]:
    fixed = _WILDCARD.split(pattern)[0].rpartition("/")[0]
    matches = _descend(Location.of(fixed or "/", spark), pattern[len(fixed) + 1 :].split("/"))
    unique = {str(match): match for match in matches}
    return [unique[name] for name in sorted(unique) if not re.search(r"/catalog[^/]*\.xml$", name)]


def _descend(place: Location, steps: list[str]) -> Iterator[Location]:
    if not steps:
        yield place
    elif place.is_folder():
        if steps[0] == "**":
            yield from _descend(place, steps[1:])
        for child in place.children():
            if child.name.startswith(".") or child.name == "_SUCCESS":
                continue
            if steps[0] != "**" and fnmatchcase(child.name, steps[0]):
                yield from _descend(child, steps[1:])
            elif steps[0] == "**" and child.is_folder():
                yield from _descend(child, steps)
