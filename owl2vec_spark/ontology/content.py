"""A file's bytes as a stream: decompressed, and cut where a parser can take them."""

import codecs
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import IO

from owl2vec_spark.ontology import archives
from owl2vec_spark.ontology.document import Unreadable
from owl2vec_spark.ontology.sources import File

HEAD_BYTES = 2**18
PIECE_BYTES = 2**21


@dataclass
class Content:
    """What a file holds. Each method reads it from the start.

    `span` narrows a file that is not compressed to the lines that begin in a range of bytes.
    """

    file: File
    span: tuple[int, int] | None = None
    first_line: int = 1

    @cached_property
    def head(self) -> bytes:
        return next(Content(self.file).pieces(HEAD_BYTES), b"")

    def pieces(self, size: int | None = None) -> Iterator[bytes]:
        size = size or PIECE_BYTES
        with self.file.open() as stream:
            pieces = self._in_span(stream, size, *self.span) if self.span else None
            pieces = pieces or archives.decompressed(stream, self.file.size(), size)
            yield next(pieces, b"").removeprefix(codecs.BOM_UTF8)
            yield from pieces

    @staticmethod
    def _in_span(stream: IO[bytes], size: int, start: int, stop: int) -> Iterator[bytes]:
        def next_line(offset: int) -> int:
            return offset and stream.seek(offset - 1) + len(stream.readline())

        stop, start = next_line(stop), stream.seek(next_line(start))
        return (stream.read(min(size, stop - at)) for at in range(start, stop, size))

    def blocks(self, end: bytes = b"\n") -> Iterator[bytes]:
        """Pieces that each finish with `end`, but for the last."""
        held: list[bytes] = []
        for piece in self.pieces():
            most, found, rest = piece.rpartition(end)
            if found:
                yield b"".join([*held, most, found])
                held = []
            held.append(rest)
        if any(held):
            yield b"".join(held)

    def text_blocks(self) -> Iterator[tuple[int, bytes]]:
        """Runs of whole lines of UTF-8, each with the number of its first."""
        line = self.first_line
        for block in self.blocks():
            try:
                block.isascii() or block.decode()
            except UnicodeDecodeError as error:
                line += block.count(b"\n", 0, error.start)
                raise Unreadable(
                    f"line {line} is not UTF-8 text. Save the file as UTF-8"
                ) from error
            yield line, block
            line += block.count(b"\n")

    def text(self) -> bytes:
        """The whole content, which must be UTF-8."""
        return b"".join(block for _, block in self.text_blocks())

    def whole(self) -> bytes:
        return b"".join(self.pieces())


def lines_of(blocks: Iterable[tuple[int, bytes]]) -> Iterator[str]:
    """Lines that end in a line feed, however they ended in the file."""
    for _, block in blocks:
        yield from io.TextIOWrapper(io.BytesIO(block), "utf-8")


class Stream:
    """Blocks of bytes as a file, for a parser to read."""

    def __init__(self, blocks: Iterable[bytes]) -> None:
        self._blocks, self._current = filter(None, blocks), io.BytesIO()

    def read(self, size: int) -> bytes:
        if not (data := self._current.read(size)):
            self._current = io.BytesIO(next(self._blocks, b""))
            data = self._current.read(size)
        return data


def with_line_feeds(block: bytes) -> bytes:
    """Else a checkout on Windows would change every literal that spans lines."""
    return block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in block else block
