"""The files that paths, folders, globs and URLs stand for."""

from __future__ import annotations

import hashlib
import os
import posixpath
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from urllib.parse import quote, urlsplit

from owl2vec_spark.errors import InputError
from owl2vec_spark.ontology.document import Unreadable
from owl2vec_spark.ontology.download import download, is_url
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
    def read(self) -> bytes: ...

    def head(self, size: int) -> bytes:
        return self.read()[:size]

    def sha256(self) -> str:
        return hashlib.sha256(self.read()).hexdigest()

    def beside(self, path: str) -> File | None:
        """The file at a path relative to this one's folder, if there is one."""
        return None

    def neighbours(self, folder: str = ".") -> list[File]:
        """The ontology files in a folder, named relative to this one's."""
        return []


class Stored(File):
    """A file on disk or in a cluster's storage."""

    def __init__(self, location: Location, spark: Session) -> None:
        self.location, self.spark = location, spark
        self.name = str(location)
        self.is_local = location.uri.startswith("file:")
        self.base = "file://" * self.is_local + quote(self.name, "/:@+")

    def read(self) -> bytes:
        return self.location.read_bytes()

    def head(self, size: int) -> bytes:
        with self.location.open() as stream:
            return stream.read(size)

    def size(self) -> int:
        return self.location.filesystem.get_file_info(self.location.path).size

    def sha256(self) -> str:
        digest = hashlib.sha256()
        with self.location.open() as stream:
            while piece := stream.read(2**22):
                digest.update(piece)
        return digest.hexdigest()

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
    def _body(self) -> bytes:
        if "@" in urlsplit(self.url).netloc:
            raise Unreadable("a URL cannot hold a user name or password. Download the file first")
        return download(self.url)

    def read(self) -> bytes:
        return self._body


@dataclass
class Member(File):
    """A file in an archive, which sees the archive's other members and nothing else."""

    archive: File
    members: dict[str, bytes] = field(repr=False)
    path: str

    def __post_init__(self) -> None:
        self.name = f"{self.archive.name}!/{self.path}"
        self.base = f"{self.archive.base}!/{quote(self.path)}"

    def read(self) -> bytes:
        return self.members[self.path]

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


def find_files(spark: Session, place: str | os.PathLike[str] | Location) -> list[File]:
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


def _files_in(folder: Location, tables: bool = True) -> list[Location]:
    names = ontology_paths((child.name for child in folder.children()), tables)
    return [folder / name for name in names if not (folder / name).is_folder()]


def _glob(pattern: str, spark: Session) -> list[Location]:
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
