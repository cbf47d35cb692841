"""Where the target of an owl:imports may be, short of the network."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

from owl2vec_spark.data.namespaces import OBO
from owl2vec_spark.ontology.content import Content
from owl2vec_spark.ontology.document import Unreadable
from owl2vec_spark.ontology.header import import_key
from owl2vec_spark.ontology.sources import File, Stored, blaming

CATALOG = "catalog-v001.xml"
_HEAD_BYTES = 2**16
_EXTENSIONS = r"(\.(owl|rdf|xml|ttl|nt|jsonld|json|owx|ofn|omn|obo))?(\.(gz|bz2|xz))?$"
# Vocabularies of annotation, whose meaning is built in or does not bear on the embeddings.
_VOCABULARIES = re.compile(
    r"""(?x)//(
      www\.w3\.org/(2004/02/skos/core|2008/05/skos(-xl)?|2009/08/skos-reference/skos.*
        |TR/skos-reference/skos.*|2003/11/swrlb?|2003/06/sw-vocab-status/ns)
    | purl\.org/(dc/(elements/1\.1|terms|dcam|dcmitype)|vocab/vann)
    | (www\.)?dublincore\.org/.* | protege\.stanford\.edu/plugins/owl/(dc/.*|protege)
    | xmlns\.com/foaf/(0\.1|spec)(/index)? | creativecommons\.org/ns
    | www\.geneontology\.org/formats/oboInOwl
    )(\.(rdf|owl|ttl))?"""
)


def is_vocabulary(iri: str) -> bool:
    """Whether an ontology is complete without this import: SKOS, Dublin Core and the like."""
    return bool(_VOCABULARIES.fullmatch(import_key(iri)))


def catalog_entries(iri: str, file: File) -> Iterator[str]:
    """The addresses that the XML catalog beside a file, as Protégé writes it, gives for an IRI."""
    from owl2vec_spark.ontology.syntaxes.xml import parse_xml

    if catalog := file.beside(CATALOG):
        with blaming(catalog):
            root = parse_xml(Content(catalog).whole())
        for entry in root.iter("{*}uri"):
            if import_key(entry.get("name", "").removeprefix("duplicate:")) == import_key(iri):
                yield _rebased(entry, entry.get("uri", ""))
        for entry in root.iter("{*}rewriteURI"):
            if (start := entry.get("uriStartString")) and iri.startswith(start):
                yield _rebased(entry, entry.get("rewritePrefix", "") + iri.removeprefix(start))


def _rebased(entry: Any, address: str) -> str:
    # urljoin would drop a leading `..` from a relative base.
    if not entry.base or urlsplit(address).scheme or address.startswith("/"):
        return address
    if urlsplit(entry.base).scheme:
        return urljoin(entry.base, address)
    return entry.base[: entry.base.rfind("/") + 1] + address


def at_address(address: str, file: File) -> File | None:
    """The file at a relative or `file:` address. Only a local file may use the latter."""
    address = address.partition("#")[0].removeprefix(file.base.rpartition("/")[0] + "/")
    if address.startswith("file:") and isinstance(file, Stored) and file.is_local:
        address = re.sub("^file:(//(localhost)?)?", "", address)
    if not address or re.match(r"[A-Za-z][\w+.-]*:", address):
        return None
    return file.beside(unquote(address))


def candidates(iri: str, file: File) -> Iterator[tuple[File, bool]]:
    """Files beside this one, or under imports/, that may hold an ontology.

    First those that are named like its IRI, then those that seem to declare it. True marks a file
    with the very name that the IRI ends in, which is taken whatever IRI it declares.
    """
    nearby = [n for n in file.neighbours() + file.neighbours("imports") if n.name != file.name]
    name = unquote(import_key(iri).rpartition("/")[2])
    namesakes = [n for n in nearby if _stem(n.name) == _stem(name)]
    for namesake in sorted(namesakes, key=lambda n: not n.name.endswith(f"/{name}")):
        yield namesake, has_name(namesake, iri)
    for other in nearby:
        if other not in namesakes and _declares(other, iri):
            yield other, False


def has_name(file: File, iri: str) -> bool:
    """Whether a file, once unzipped, has the name that an IRI ends in."""
    name = unquote(import_key(iri).rpartition("/")[2])
    return re.sub(r"\.(gz|bz2|xz)$", "", file.name).endswith(f"/{name}")


def _stem(path: str) -> str:
    return re.sub(_EXTENSIONS, "", path.rpartition("/")[2], count=1)


def _declares(file: File, iri: str) -> bool:
    """Whether the start of a file seems to give this IRI to its ontology.

    Using its terms or referring to it does not count, or most of a folder would be parsed.
    """
    try:
        head = Content(file).head[:_HEAD_BYTES].decode(errors="replace")
    except (OSError, Unreadable):  # A neighbour that we may not read is no fault of the input.
        return False
    key = import_key(iri)
    if name := re.search(r"(?m)^ontology:\s*(\S+)", head):
        return key in (import_key(name[1]), import_key(f"{OBO}{name[1]}.owl"))
    if key not in head:
        return False
    address = rf"""["'<](?:https?:)?{re.escape(key)}[#/]*["'>]"""
    # A prefix or entity for the IRI counts only where it is used with no local name.
    abbreviation = r"(?i)(?:xmlns:[\w.-]+\s*=|prefix[:(\s]+([\w.-]*:)=?|ENTITY\s+(\S+))\s*"
    abbreviation += address
    for prefix, entity in re.findall(abbreviation, head):
        if entity and re.search(rf"""(about|base)\s*=\s*["']&{re.escape(entity)};["']""", head):
            return True
        if prefix and re.search(rf"(?m)^\s*{re.escape(prefix)}\s+(a|rdf:type)\s", head):
            return True
    referred_to = (
        r"(?i)(?:(?<!versionIRI)\s[\w-]+:resource\s*="
        r"|(?:imports?|isDefinedBy|seeAlso|source)\b>?[\s(:]*(?:<[^<>\s]*>\s*,\s*)*)\s*"
    )
    rest = re.sub(referred_to + address, "", re.sub(abbreviation, "", head))
    return bool(re.search(address, rest))
