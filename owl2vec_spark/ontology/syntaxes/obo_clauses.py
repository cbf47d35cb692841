"""The frames and clauses of an OBO file, before they are given a meaning."""

import re
from collections.abc import Iterable, Iterator

from owl2vec_spark.ontology.document import Skipped

Clause = tuple[str, str, int]  # tag, value, line number

QUOTED = re.compile(r'"([^"\\]*(?:\\.[^"\\]*)*)"\s*(\w*)')
_QUALIFIER = r'([^\s=,{}]+)\s*=\s*(?:"((?:[^"\\]|\\.)*+)"|([^\s,{}"]+))'
# A value, then qualifiers in braces, then a comment. A `!` within a word is no comment.
_PARTS = re.compile(
    rf"((?:[^\\]|\\.?)*?)(?:\s*+(\{{(?:[\s,]*+{_QUALIFIER})*+\s*\}}))?\s*+(?:(?<!\S)!.*)?"
)
_ESCAPES = {"n": "\n", "W": " ", "t": "\t"}


class Malformed(Exception):
    """A clause that cannot be read."""


def read_frames(text: Iterable[str], skipped: Skipped) -> Iterator[tuple[str, int, list[Clause]]]:
    """The kind, line and clauses of each frame, beginning with the header."""
    kind, start = "header", 1
    clauses: list[Clause] = []
    lines = enumerate(text, 1)
    for number, line in lines:
        line = line.strip()
        if not line or line[0] == "!":
            continue
        if line[0] == "[" and (name := re.fullmatch(r"\[\s*(\w+)\s*\]\s*(!.*)?", line)):
            yield kind, start, clauses
            kind, start, clauses = name[1].lower(), number, []
            continue
        while line[-1] == "\\" and (len(line) - len(line.rstrip("\\"))) % 2:
            line = line[:-1] + next(lines, (0, ""))[1].rstrip() or " "
        tag, colon, value = line.partition(":")
        if colon:
            clauses.append((tag.rstrip(), value.lstrip(), number))
        else:
            skipped.add("lines that are not `tag: value`", number)
    yield kind, start, clauses


def unescape(text: str) -> str:
    if "\\" not in text:
        return text
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text)


def _parts(value: str) -> tuple[str, dict[str, str]]:
    """A value without its comment, and its qualifiers."""
    if "{" not in value and "\\" not in value and "\t" not in value:
        return f" {value}".partition(" !")[0].strip(), {}
    parts = _PARTS.fullmatch(value)
    assert parts, "the pattern matches any line"
    found = re.findall(_QUALIFIER, parts[2] or "")
    return parts[1], {name: quoted or bare for name, quoted, bare in found}


def plain(value: str) -> str:
    return unescape(_parts(value)[0])


def identifiers(value: str, *counts: int) -> tuple[list[str], dict[str, str]]:
    """The identifiers in a value, which must number one of `counts`, and its qualifiers."""
    text, qualifiers = _parts(value)
    text = text.partition("!")[0] if "\\" not in text else text
    if len(ids := text.split()) not in counts or "{" in text:
        raise Malformed
    return ids, qualifiers


def is_true(value: str) -> bool:
    if (word := plain(value).lower()) not in ("true", "false"):
        raise Malformed
    return word == "true"
