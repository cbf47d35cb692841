"""Well-known namespaces, and the way between IRIs and CURIEs."""

import re
from collections.abc import Mapping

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


def expand(term: str, prefixes: Mapping[str, str]) -> str:
    """The IRI that a CURIE stands for. A prefix that is not declared is read as an OBO one."""
    prefix, colon, local = term.partition(":")
    if not colon or local.startswith("//") or prefix == "urn":
        return term
    namespace = prefixes.get(prefix) or STANDARD_PREFIXES.get(prefix) or f"{OBO}{prefix}_"
    return namespace + local


def contract(iri: str, prefixes: Mapping[str, str]) -> str:
    """The CURIE of an IRI under the longest namespace that fits, else the IRI itself."""
    if match := _OBO_TERM.fullmatch(iri):
        return f"{match[1]}:{match[2]}"
    fitting = [
        (-len(namespace), not prefix, prefix)
        for prefix, namespace in (STANDARD_PREFIXES | dict(prefixes)).items()
        if namespace and iri.startswith(namespace) and iri != namespace
    ]
    if not fitting:
        return iri
    length, _, prefix = min(fitting)
    return f"{prefix}:{iri[-length:]}"


def local_name(iri: str) -> str:
    """What follows the last `#`, `/` or `:` of an IRI."""
    iri = iri.rstrip("#/:")
    return iri[max(iri.rfind("#"), iri.rfind("/"), iri.rfind(":")) + 1 :]
