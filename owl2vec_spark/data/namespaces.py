"""Well-known namespaces, and the way between IRIs and CURIEs."""

import re
from collections.abc import Iterable, Mapping
from itertools import count
from urllib.parse import urljoin

import pyarrow as pa
import pyarrow.compute as pc

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
XSD = "http://www.w3.org/2001/XMLSchema#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
DC = "http://purl.org/dc/elements/1.1/"
DCTERMS = "http://purl.org/dc/terms/"
OBO = "http://purl.obolibrary.org/obo/"
OBO_IN_OWL = "http://www.geneontology.org/formats/oboInOwl#"
# The reference's namespace for the reverse edges, which no standard names.
OWL2VEC = "http://www.semanticweb.org/owl2vec#"

TYPE = RDF + "type"
SUBCLASS_OF = RDFS + "subClassOf"
THING = OWL + "Thing"
SUPERCLASS_OF = OWL2VEC + "superClassOf"
TYPE_OF = OWL2VEC + "typeOf"

STANDARD_PREFIXES = {
    "rdf": RDF,
    "rdfs": RDFS,
    "owl": OWL,
    "xsd": XSD,
    "skos": SKOS,
    "obo": OBO,
    "oboInOwl": OBO_IN_OWL,
}

_OBO_TERM = re.compile(re.escape(OBO) + r"([A-Za-z][A-Za-z0-9]*(?:_[A-Za-z]+)*)_([^_#/]+)")
# Other ontologies copy OBO's way of naming, as in EFO_0000001 and NCI_C12219. Fewer digits are
# more likely a year or a room than an id, except in Orphanet, which pads none.
_NUMBERED_TERM = re.compile(r"([A-Z][A-Za-z]+(?=_[A-Z]?\d{5})|Orphanet)_([A-Z]?\d+)")
_NO_NAME = re.compile(r"|v[\d-]+|owl|rdfs?|ttl|xml|org|com|net|edu|www|ns|core|terms|ontologies")


def expand(term: str, prefixes: Mapping[str, str]) -> str:
    """The IRI that a CURIE stands for. A prefix that is not declared is read as an OBO one."""
    prefix, colon, local = term.partition(":")
    if not colon or local.startswith("//") or prefix == "urn":
        return term
    namespace = prefixes.get(prefix) or STANDARD_PREFIXES.get(prefix) or f"{OBO}{prefix}_"
    return namespace + local


def contract(iri: str, prefixes: Mapping[str, str]) -> str:
    """The CURIE that people know an IRI by, else the IRI itself."""
    if match := _OBO_TERM.fullmatch(iri):
        return f"{match[1]}:{match[2]}"
    fitting = [
        (len(iri) - len(namespace), not prefix, prefix)
        for prefix, namespace in (STANDARD_PREFIXES | dict(prefixes)).items()
        if namespace and iri.startswith(namespace) and iri != namespace
    ]
    length, _, prefix = min(fitting, default=(len(iri), False, None))
    if (match := _NUMBERED_TERM.fullmatch(local_name(iri))) and length >= len(match[0]):
        return f"{match[1]}:{match[2]}"
    return iri if prefix is None else f"{prefix}:{iri[-length:]}"


def contract_all(iris: pa.ChunkedArray, prefixes: Mapping[str, str]) -> pa.Array:
    """`contract` for a column. Arrow does OBO's IRIs, which the largest ontologies have."""
    whole, array = f"^{_OBO_TERM.pattern}$", iris.combine_chunks()
    is_other = pc.invert(pc.match_substring_regex(array, whole))
    others = pa.array(
        [contract(it, prefixes) for it in array.filter(is_other).to_pylist()], array.type
    )
    return pc.replace_with_mask(
        pc.replace_substring_regex(array, whole, r"\1:\2"), is_other, others
    )


def namespace_name(namespace: str) -> str:
    """What people would call a namespace: `cmt` for http://cmt#, `pizza` for …/pizza.owl#."""
    words = re.findall(r"[a-z][a-z0-9-]*", namespace.lower().partition(":")[2])
    names = (re.sub(r"-?ontology$", "", word) for word in reversed(words))
    return next((name for name in names if not _NO_NAME.fullmatch(name)), "ns")


def merge_prefixes(declared: Iterable[Mapping[str, str]]) -> dict[str, str]:
    """Several documents' prefixes. The first to use one keeps it, and the others get a new one."""
    pairs = list(dict.fromkeys(pair for prefixes in declared for pair in prefixes.items()))
    merged = dict(reversed(pairs))
    named = {namespace for prefix, namespace in merged.items() if prefix}
    shared = {prefix for prefix, namespace in pairs if merged[prefix] != namespace}
    for prefix, namespace in pairs:
        if prefix in shared and namespace not in named:
            name = namespace_name(namespace)
            choices = (f"{name}{number}" if number > 1 else name for number in count(1))
            merged[next(c for c in choices if c not in merged | STANDARD_PREFIXES)] = namespace
            named.add(namespace)
    return dict(sorted(merged.items()))


def resolve_iri(base: str, reference: str) -> str:
    """Before Python 3.14, urljoin drops an empty fragment, which ends many a namespace."""
    path, mark, fragment = reference.partition("#")
    return urljoin(base.partition("#")[0], path) + mark + fragment


def local_name(iri: str) -> str:
    """What follows the last `#`, `/` or `:` of an IRI."""
    iri = iri.rstrip("#/:")
    return iri[max(iri.rfind("#"), iri.rfind("/"), iri.rfind(":")) + 1 :]
