"""Spark's own file systems (s3a, abfss, hdfs, dbfs and the rest) as a pyarrow one.

This is the only code that touches the JVM. Under Spark Connect there is none, and it stands aside.
"""

import io
import re
from typing import Any

import pyarrow as pa
from pyarrow import fs

from owl2vec_spark.errors import InputError

# Bytes cross to the JVM as text, so they go in pieces.
_PIECE = 2**22
_NO_CONNECTOR = re.compile(r"UnsupportedFileSystem|No FileSystem for|Class \S+ not found")


def is_connect(spark: Any) -> bool:
    return any(".connect." in kind.__module__ for kind in type(spark).__mro__)


def lacks_filesystem(error: Exception) -> bool:
    """Whether Spark failed because a scheme is unknown, or its connector's jar is missing."""
    return bool(_NO_CONNECTOR.search(str(error)))


def hadoop_filesystem(spark: Any, uri: str) -> fs.FileSystem | None:
    """A URI's file system, whose paths are whole URIs, if the session has a JVM that knows it."""
    if is_connect(spark):
        return None
    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException

    try:
        path = spark._jvm.org.apache.hadoop.fs.Path
        store = path(uri).getFileSystem(spark._jsparkSession.sessionState().newHadoopConf())
    except (Py4JError, PySparkException) as error:
        if lacks_filesystem(error) or "not whitelisted" in str(error):
            return None
        cause = getattr(error, "java_exception", error)
        raise InputError(f"Spark cannot open {uri}: {cause}") from error
    # InputStream.readNBytes would do, but Spark 3.5 may run on Java 8.
    return fs.PyFileSystem(
        _Handler(store, path, spark._jvm.org.apache.commons.io.IOUtils.toByteArray)
    )


def qualified(spark: Any, path: str) -> str:
    """What Spark means by a path: with no scheme, it is on the default file system."""
    if is_connect(spark):
        return path
    place = spark._jvm.org.apache.hadoop.fs.Path(path)
    store = place.getFileSystem(spark._jsparkSession.sessionState().newHadoopConf())
    return store.makeQualified(place).toString()


class _Handler(fs.FileSystemHandler):
    def __init__(self, store: Any, path: Any, read: Any) -> None:
        self._store, self._path, self._read = store, path, read

    def get_type_name(self) -> str:
        return "hadoop"

    def normalize_path(self, path: str) -> str:
        return path

    def get_file_info(self, paths: list[str]) -> list[fs.FileInfo]:
        return [self._describe(path) for path in paths]

    def _describe(self, path: str) -> fs.FileInfo:
        try:
            return _info(path, _call(self._store.getFileStatus, self._path(path)))
        except FileNotFoundError:
            return fs.FileInfo(path, fs.FileType.NotFound)

    def _list(self, folder: str) -> Any:
        try:
            return _call(self._store.listStatus, self._path(folder))
        except FileNotFoundError:
            return []

    def get_file_info_selector(self, selector: fs.FileSelector) -> list[fs.FileInfo]:
        found, folders = [], [selector.base_dir]
        for folder in folders:
            for status in self._list(folder):
                found.append(_info(f"{folder}/{status.getPath().getName()}", status))
                if selector.recursive and status.isDirectory():
                    folders.append(found[-1].path)
        return found

    def create_dir(self, path: str, recursive: bool) -> None:
        """Hadoop makes a file's folders as it creates the file."""

    def delete_dir(self, path: str) -> None:
        _call(self._store.delete, self._path(path), True)

    delete_file = delete_dir

    def open_input_file(self, path: str) -> pa.NativeFile:
        (info,) = self.get_file_info([path])
        if info.type != fs.FileType.File:
            raise FileNotFoundError(path)
        stream = _call(self._store.open, self._path(path))
        return pa.PythonFile(_Reader(stream, info.size, self._read), "r")

    open_input_stream = open_input_file

    def open_output_stream(self, path: str, metadata: Any) -> pa.NativeFile:
        stream = _Writer(_call(self._store.create, self._path(path), True))
        return pa.PythonFile(io.BufferedWriter(stream, _PIECE), "w")

    def _never_needed(self, *_: Any, **__: Any) -> Any:
        raise OSError("owl2vec-spark does not rename, append, copy or empty in place.")

    move = copy_file = open_append_stream = _never_needed
    delete_dir_contents = delete_root_dir_contents = _never_needed


def _info(path: str, status: Any) -> fs.FileInfo:
    kind = fs.FileType.Directory if status.isDirectory() else fs.FileType.File
    return fs.FileInfo(path, kind, size=status.getLen(), mtime=status.getModificationTime() / 1000)


def _call(method: Any, *args: Any) -> Any:
    from py4j.protocol import Py4JJavaError

    try:
        return method(*args)
    except Py4JJavaError as error:
        # A store's readers and its lock expect files to vanish, and know that by the type.
        cause = str(error.java_exception)
        missing = re.match(r"[\w.]*(FileNotFound|NoSuchFile)Exception", cause)
        raise (FileNotFoundError if missing else OSError)(cause) from error


class _Reader(io.RawIOBase):
    def __init__(self, stream: Any, size: int, read: Any) -> None:
        self._stream, self._size, self._read, self._at = stream, size, read, 0

    def readable(self) -> bool:
        return True

    seekable = readable

    def seek(self, offset: int, whence: int = 0) -> int:
        self._at = offset + (0, self._at, self._size)[whence]
        return self._at

    def readinto(self, buffer: Any) -> int:
        wanted = max(0, min(len(buffer), self._size - self._at))
        if wanted:
            _call(self._stream.seek, self._at)
        for start in range(0, wanted, _PIECE):
            end = min(wanted, start + _PIECE)
            buffer[start:end] = _call(self._read, self._stream, end - start)
        self._at += wanted
        return wanted

    def close(self) -> None:
        if not self.closed:
            super().close()
            self._stream.close()


class _Writer(io.RawIOBase):
    def __init__(self, stream: Any) -> None:
        self._stream, self._at = stream, 0

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._at

    def write(self, data: Any) -> int:
        piece = bytearray(memoryview(data)[:_PIECE])
        _call(self._stream.write, piece)
        self._at += len(piece)
        return len(piece)

    def close(self) -> None:
        if not self.closed:
            super().close()
            _call(self._stream.close)
