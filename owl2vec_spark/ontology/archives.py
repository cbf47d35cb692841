"""Compressed files and archives, known by their first bytes and not by their names."""

import bz2
import gzip
import io
import lzma
import posixpath
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from typing import IO, Any

from owl2vec_spark.ontology.document import Unreadable

# N-Triples, the most repetitive syntax, shrinks about 100 times under xz.
MAX_RATIO = 500
ALWAYS_ALLOWED = 2**26
_MAX_LAYERS = 3
_CODECS: dict[bytes, tuple[str, Callable[[IO[bytes]], Any]]] = {
    b"\x1f\x8b": ("gzip", gzip.open),
    b"BZh": ("bzip2", bz2.open),
    b"\xfd7zXZ\0": ("xz", lzma.open),
}
# zipfile raises RuntimeError for an encrypted member or an unknown method.
_DAMAGE = (
    *(EOFError, OSError, RuntimeError, ValueError),
    *(zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError),
)


def is_compressed(head: bytes) -> bool:
    return head.startswith(tuple(_CODECS))


def is_archive(head: bytes) -> bool:
    return head.startswith((b"PK\3\4", b"PK\5\6")) or head[257:262] == b"ustar"


def decompressed(stream: IO[bytes], size: int, piece_size: int = 2**21) -> Iterator[bytes]:
    """The content of a plain or compressed file of `size` bytes, in pieces."""
    name = None
    try:
        for _ in range(_MAX_LAYERS + 1):
            head = stream.read(8)
            stream.seek(0)
            if not is_compressed(head):
                yield from _Budget(size).pieces(stream, piece_size)
                return
            name, opener = next(codec for magic, codec in _CODECS.items() if head.startswith(magic))
            stream = opener(stream)
    except _DAMAGE as error:
        if name is None:
            raise
        raise Unreadable(f"the {name} archive is cut off or damaged ({error})") from error
    raise Unreadable(f"it is compressed more than {_MAX_LAYERS} times over")


def unpack(data: bytes, size: int) -> dict[str, bytes]:
    """The members, by their paths, of a zip or tar archive whose file has `size` bytes."""
    budget = _Budget(size)

    def read(member: Any) -> bytes:
        data = b"".join(budget.pieces(member))
        if not is_compressed(data):
            return data
        return b"".join(map(budget.spend, decompressed(io.BytesIO(data), size)))

    try:
        if data.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(data)) as zipped:
                files = [entry for entry in zipped.infolist() if not entry.is_dir()]
                members = {entry.filename: read(zipped.open(entry)) for entry in files}
        else:
            with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as tar:
                members = {e.name: read(tar.extractfile(e)) for e in tar if e.isfile()}
                if len(data) < tar.offset + tarfile.BLOCKSIZE:
                    raise EOFError("its closing block is missing")
    except _DAMAGE as error:
        raise Unreadable(f"the archive is cut off, damaged or encrypted ({error})") from error
    return {posixpath.normpath(path): members[path] for path in sorted(members)}


class _Budget:
    """The bytes that a file of some size may still expand to."""

    def __init__(self, size: int) -> None:
        self.left = max(ALWAYS_ALLOWED, MAX_RATIO * size)

    def pieces(self, stream: IO[bytes], size: int = 2**21) -> Iterator[bytes]:
        return map(self.spend, iter(lambda: stream.read(size), b""))

    def spend(self, piece: bytes) -> bytes:
        self.left -= len(piece)
        if self.left < 0:
            raise Unreadable(
                f"it expands past the limit of {MAX_RATIO} times its size. "
                "If that is as it should be, unpack it first"
            )
        return piece
