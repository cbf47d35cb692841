"""Files and folders, wherever they are kept.

Writes are whole and sequential, with no rename or append, which is all that Databricks volumes
and object stores can be trusted with.
"""

from __future__ import annotations

import hashlib
import json
import os
import posixpath
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import fs

from owl2vec_spark.errors import InputError
from owl2vec_spark.storage.hadoop import hadoop_filesystem, is_connect

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+):/")
_ARROW_SCHEMES = ("s3", "gs", "gcs")
# How S3A, HDFS and pyarrow's S3 say that a file was replaced between opening and reading it.
_REPLACED = re.compile(
    "RemoteFileChanged|EOFException|Unexpected read size|BlockMissing|ReplicaNotFound"
    "|Cannot obtain block length|NO_SUCH_KEY|InvalidRange|HTTP status 416"
)
_REREADS = 50


def _on_databricks() -> bool:
    return "DATABRICKS_RUNTIME_VERSION" in os.environ


def _for_spark(path: str) -> str:
    """Spark takes a bare path to be on the cluster's default file system, not the driver's."""
    if _on_databricks() and path.startswith(("/Volumes/", "/dbfs/")):
        return "dbfs:" + path.removeprefix("/dbfs")
    return "file:" + path


@cache
def _arrow_filesystem(root: str, endpoint: str | None) -> tuple[fs.FileSystem, str]:
    """The client for a bucket or name node, and the path of its root. Making one takes requests.

    pyarrow reads the `endpoint` from the environment itself. Here it only keeps clients apart.
    """
    return fs.FileSystem.from_uri(root + "/")


@dataclass(frozen=True)
class Location:
    """A file or folder, under the names that the driver and Spark each know it by."""

    filesystem: fs.FileSystem
    path: str
    uri: str

    @classmethod
    def of(cls, place: str | os.PathLike[str] | Location, spark: Any = None) -> Location:
        """A path with no scheme is on the driver's disk. `spark` reaches what pyarrow cannot."""
        if isinstance(place, Location):
            return place
        text = os.fspath(place)
        scheme = _SCHEME.match(text)
        if not scheme or scheme[1] == "file":
            path = re.sub("^file:(//)?", "", text) if scheme else os.path.expanduser(text)
            path = os.path.abspath(path)
            return cls(fs.LocalFileSystem(), path, _for_spark(path))
        text = text.rstrip("/")
        if scheme[1] == "dbfs" and _on_databricks():
            path = "/" + text.removeprefix("dbfs:").lstrip("/")
            mounted = path if path.startswith("/Volumes/") else "/dbfs" + path
            if os.path.isdir("/".join(mounted.split("/")[:2])):
                return cls.of(mounted)
        # A session that has started knows the cluster's credentials. One that has not is left
        # alone where pyarrow can do without it.
        why = "no Spark session was given"
        is_lazy = hasattr(type(spark), "is_running")  # See spark.session.LazySession.
        is_running = not is_lazy or spark.is_running
        if spark is not None and (is_running or scheme[1] not in _ARROW_SCHEMES):
            spark = spark.get() if is_lazy else spark
            if filesystem := hadoop_filesystem(spark, text):
                return cls(filesystem, text, text)
            why = (
                "Spark Connect gives no access to Spark's file systems"
                if is_connect(spark)
                else "Spark has no connector for it"
            )
        elif spark is not None:
            why = "Spark is not running"
        # pyarrow would parse the path as a URI's, in which spaces, % and ? mean something else.
        root, path = re.findall("(?s)([^:]*:(?://[^/]*)?)/*(.*)", text)[0]
        try:
            filesystem, top = _arrow_filesystem(root, os.environ.get("AWS_ENDPOINT_URL"))
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"Cannot reach {text}: {why}, and pyarrow says: {error}") from error
        return cls(filesystem, posixpath.join(top, path) if path else top, text)

    def __truediv__(self, name: str) -> Location:
        return Location(self.filesystem, posixpath.join(self.path, name), f"{self.uri}/{name}")

    def __str__(self) -> str:
        return self.uri.removeprefix("file:")

    @property
    def pattern(self) -> str:
        """The URI for Spark's readers, which take brackets, braces and stars for a glob."""
        return re.sub(r"([\\\[\]{}*?])", r"\\\1", self.uri)

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)

    @property
    def parent(self) -> Location:
        return Location(self.filesystem, posixpath.dirname(self.path), self.uri.rpartition("/")[0])

    def is_same(self, other: Location) -> bool:
        if isinstance(self.filesystem, fs.LocalFileSystem) and self.filesystem == other.filesystem:
            return os.path.realpath(self.path) == os.path.realpath(other.path)
        return self.uri == other.uri

    def exists(self) -> bool:
        return self.filesystem.get_file_info(self.path).type != fs.FileType.NotFound

    def is_folder(self) -> bool:
        return self.filesystem.get_file_info(self.path).type == fs.FileType.Directory

    def is_free(self) -> bool:
        """Whether there is nothing here, or an empty folder."""
        return not self.exists() or (self.is_folder() and not self.children())

    def children(self) -> list[Location]:
        """What a folder holds, by name. A missing folder holds nothing."""
        found = self.filesystem.get_file_info(fs.FileSelector(self.path, allow_not_found=True))
        return [self / name for name in sorted(info.base_name for info in found)]

    def files(self) -> dict[str, int]:
        """The path and size of this file, or of each file in and below this folder."""
        found = [self.filesystem.get_file_info(self.path)]
        if found[0].type == fs.FileType.Directory:
            found = self.filesystem.get_file_info(fs.FileSelector(self.path, recursive=True))
        return {info.path: info.size for info in found if info.type == fs.FileType.File}

    def size(self) -> int:
        return sum(self.files().values())

    def sha256(self) -> str:
        with self.open() as source:
            state = hashlib.sha256()
            while data := source.read(2**22):
                state.update(data)
        return state.hexdigest()

    def delete(self) -> None:
        if self.is_folder():
            self.filesystem.delete_dir(self.path)
        elif self.exists():
            self.filesystem.delete_file(self.path)

    def copy_to(self, target: Location) -> None:
        if self.is_folder():
            for child in self.children():
                child.copy_to(target / child.name)
        else:
            with self.open() as source, target.create() as sink:
                sink.upload(source)

    def open(self) -> pa.NativeFile:
        return self.filesystem.open_input_file(self.path)

    def create(self) -> pa.NativeFile:
        # An object store needs no folders, and marking each level of one would take a request.
        if self.filesystem.type_name not in _ARROW_SCHEMES:
            self.filesystem.create_dir(posixpath.dirname(self.path))
        return self.filesystem.open_output_stream(self.path, compression=None)

    def read_bytes(self) -> bytes:
        """The whole file. A remote one that is replaced while it is read is read again."""
        is_local = isinstance(self.filesystem, fs.LocalFileSystem)
        for _ in range(_REREADS):
            try:
                with self.open() as source:
                    data = source.read()
            except OSError as error:
                if isinstance(error, FileNotFoundError) or not _REPLACED.search(str(error)):
                    raise
                cause = str(error)
            else:
                # A reader asks for the size first, so it takes the start of a longer successor.
                if is_local or len(data) == self.filesystem.get_file_info(self.path).size:
                    return data
                cause = "its size keeps changing"
        raise OSError(f"Cannot read {self}: {cause}")

    def write_bytes(self, data: bytes) -> None:
        with self.create() as sink:
            sink.write(data)

    def replace_bytes(self, data: bytes) -> None:
        """Write so that readers never see half, if the file system allows it.

        An object store's write is atomic as it is. A local disk needs a rename, which some
        mounted volumes refuse.
        """
        if isinstance(self.filesystem, fs.LocalFileSystem):
            draft = self.parent / f".{self.name}.draft"
            draft.write_bytes(data)
            draft.sync()
            try:
                return os.replace(draft.path, self.path)
            except OSError:
                draft.delete()
        self.write_bytes(data)

    def sync(self) -> None:
        """See that a power cut cannot lose this file, or those in this folder."""
        if isinstance(self.filesystem, fs.LocalFileSystem):
            for path in self.files():
                with open(path, "rb") as file, suppress(OSError):  # Some mounts have no fsync.
                    os.fsync(file.fileno())

    def read_json(self) -> Any:
        return json.loads(self.read_bytes())

    def write_json(self, value: Any) -> None:
        self.write_bytes(json.dumps(value, indent=2).encode() + b"\n")

    def parts(self) -> list[Location]:
        """The Parquet files of a table's folder, without Spark's marker and checksum files."""
        return [child for child in self.children() if child.name[0] not in "._"]

    def read_table(self, columns: list[str] | None = None) -> pa.Table:
        """The table in this folder of Parquet files."""
        if not (parts := self.parts()):
            raise InputError(f"{self} is missing or empty.")
        tables = []
        for part in parts:
            with part.open() as source:
                tables.append(pq.ParquetFile(source).read(columns))
        return pa.concat_tables(tables)
