"""Matches as an SSSOM file, and how they compare with reference matches."""

import hashlib
import json
import os
import re
import uuid
from itertools import count
from typing import Any, NamedTuple

import pyarrow as pa
from lxml import etree

from owl2vec_spark.data.arrays import with_columns
from owl2vec_spark.data.namespaces import (
    RDF,
    STANDARD_PREFIXES,
    contract,
    expand,
    local_name,
    namespace_name,
)
from owl2vec_spark.errors import InputError
from owl2vec_spark.matching.match import SEMAPV
from owl2vec_spark.storage.lists import Copy, read_records, read_rows
from owl2vec_spark.storage.location import Location
from owl2vec_spark.storage.outputs import check_output, read_output, write_outputs
from owl2vec_spark.storage.sheets import as_lines
from owl2vec_spark.version import __version__

Place = str | os.PathLike[str] | Location

_BUILT_IN = {name: STANDARD_PREFIXES[name] for name in ("owl", "rdf", "rdfs", "skos")} | {
    "semapv": SEMAPV,
    "sssom": "https://w3id.org/sssom/",
}
_IDS = ("subject_id", "predicate_id", "object_id", "mapping_justification")
_PREFIX = re.compile(r"[A-Za-z_][\w.-]*", re.ASCII)
_MAPPED_PREFIX = re.compile(r"""^"?#\s{2,}["']?([\w.-]+)["']?:\s+["']?([^\s"']+)""", re.MULTILINE)
_SAME = ("exactMatch", "equivalentClass", "equivalentProperty", "sameAs")


def check_sssom(place: Location, inputs: Any = ()) -> None:
    check_output(place, "an untouched output of `match`", _is_untouched, inputs)


def _id_line(rest: bytes) -> bytes:
    """The set's id is a hash of the rest of the file, and so shows whether anyone has edited it."""
    digest = uuid.UUID(bytes=hashlib.sha256(rest).digest()[:16], version=4)
    return f'# mapping_set_id: "{digest.urn}"'.encode()


def _is_untouched(place: Location) -> bool:
    first, _, rest = read_output(place).partition(b"\n")
    return first == _id_line(rest)


def write_sssom(matches: pa.Table, path: Place, spark: Any = None) -> None:
    """Write what `match` returned as SSSOM's TSV, with its `curie_map`."""
    check_sssom(place := Location.of(path, spark))
    about = json.loads((matches.schema.metadata or {}).get(b"about", "{}"))
    curies = _Curies(about.get("prefixes", {}))
    table = with_columns(matches, **{n: curies.of_all(matches[n].to_pylist()) for n in _IDS})
    header = {
        "license": "https://w3id.org/sssom/license/unspecified",
        "mapping_tool": "owl2vec-spark",
        "mapping_tool_version": __version__,
    }
    if sources := [iri for iri in about.get("sources", []) if iri]:
        header["mapping_set_description"] = f"Matches of {' with '.join(sources)}"
    lines = [f"# {name}: {json.dumps(value)}\n" for name, value in header.items()]
    lines += ["# curie_map:\n"]
    lines += [f"#   {json.dumps(p)}: {json.dumps(n)}\n" for p, n in sorted(curies.used.items())]
    rest = b"".join(["".join(lines).encode(), *as_lines(table, "\t", "\n")])
    write_outputs((place, [_id_line(rest), b"\n", rest]))


class _Curies:
    """SSSOM needs a CURIE for every IRI, and one prefix for each namespace."""

    def __init__(self, prefixes: dict[str, str]) -> None:
        self._known = prefixes | _BUILT_IN
        self.used = dict(_BUILT_IN)
        self._by_namespace = {namespace: prefix for prefix, namespace in _BUILT_IN.items()}

    def of_all(self, iris: list[str]) -> pa.Array:
        curies = {iri: self._of(iri) for iri in dict.fromkeys(iris)}
        return pa.array(map(curies.get, iris), pa.string())

    def _of(self, iri: str) -> str:
        prefix, _, local = (curie := contract(iri, self._known)).partition(":")
        if curie == iri or not _PREFIX.fullmatch(prefix):
            local = iri[iri.rindex(local_name(iri)) :]
            prefix = namespace_name(iri.removesuffix(local))
        if (namespace := iri.removesuffix(local)) not in self._by_namespace:
            choices = (f"{prefix}{number}" if number > 1 else prefix for number in count(1))
            prefix = next(choice for choice in choices if choice not in self.used)
            self.used[prefix], self._by_namespace[namespace] = namespace, prefix
        return f"{self._by_namespace[namespace]}:{local}"


class Agreement(NamedTuple):
    precision: float
    recall: float
    f1: float

    def __str__(self) -> str:
        return f"precision {self.precision:.3f}  recall {self.recall:.3f}  F1 {self.f1:.3f}"


def read_reference(path: Place, spark: Any = None) -> set[frozenset[str]]:
    """The equivalences in SSSOM, in OAEI's alignment format, or in a file of pairs of IRIs."""
    place = Location.of(path, spark)
    try:
        content = read_output(place)
        if re.match(rb"(\xef\xbb\xbf)?\s*<(?!https?:)", content):
            pairs = _from_alignment(content)
        elif b"subject_id" in content.lower():
            pairs = _from_sssom(place, content.decode("utf-8-sig"))
        else:
            rows = read_rows(Copy(str(place), content), lambda _: False, 2)
            pairs = [[expand(it.strip("<>"), {}) for it in row[:2]] for row in rows]
    except (OSError, UnicodeError, etree.XMLSyntaxError) as error:
        raise InputError(f"Cannot read the reference {place}: {error}") from error
    if not pairs:
        raise InputError(f"{place} holds no equivalences.")
    return set(map(frozenset, pairs))


def _from_alignment(content: bytes) -> list[list[str]]:
    root = etree.fromstring(content, etree.XMLParser(resolve_entities="internal"))
    return [
        [end.get(f"{{{RDF}}}resource", "") for end in cell.iterchildren("{*}entity1", "{*}entity2")]
        for cell in root.iter("{*}Cell")
        if cell.findtext("{*}relation", "=").strip() in ("=", "Equivalence")
    ]


def _from_sssom(place: Location, text: str) -> list[list[str]]:
    prefixes = dict(_MAPPED_PREFIX.findall(text))
    table = Copy(str(place), re.sub(r'(?m)^"?#.*\n', "", text).encode())
    return [
        [expand(row[end], prefixes) for end in ("subject_id", "object_id")]
        for row in read_records(table, ("subject_id", "object_id"))
        if row.get("predicate_id", _SAME[0]).endswith(_SAME) and not row.get("predicate_modifier")
    ]


def agreement(matches: pa.Table, reference: Place | set[frozenset[str]]) -> Agreement:
    """Precision, recall and F1. The reference may have its source and target either way round."""
    wanted = reference if isinstance(reference, set) else read_reference(reference)
    ends = (matches[end].to_pylist() for end in ("subject_id", "object_id"))
    found = set(map(frozenset, zip(*ends, strict=True)))
    right = len(found & wanted)
    return Agreement(
        right / max(1, len(found)), right / len(wanted), 2 * right / (len(found) + len(wanted))
    )
