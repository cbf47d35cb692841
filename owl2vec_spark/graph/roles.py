"""Which properties give labels, synonyms, definitions and other text."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping

from owl2vec_spark.config import Settings
from owl2vec_spark.data.namespaces import DC, DCTERMS, OBO, OBO_IN_OWL, RDFS, SKOS, expand
from owl2vec_spark.graph.vocabulary import SKOS_XL
from owl2vec_spark.text.tokenizers import name_as_label

# In order of preference.
_LABELS = (RDFS + "label", SKOS + "prefLabel", SKOS_XL + "prefLabel", OBO + "IAO_0000111")
_KNOWN = {
    "synonym": (
        *(f"{OBO_IN_OWL}has{scope}Synonym" for scope in ("Broad", "Narrow", "Related", "")),
        SKOS + "hiddenLabel",
        SKOS_XL + "hiddenLabel",
    ),
    "exact": (
        OBO_IN_OWL + "hasExactSynonym",
        SKOS + "altLabel",
        SKOS_XL + "altLabel",
        OBO + "IAO_0000118",
    ),
    "label": _LABELS,
    "definition": (
        OBO + "IAO_0000115",
        OBO_IN_OWL + "hasDefinition",
        SKOS + "definition",
        DC + "description",
        DCTERMS + "description",
    ),
}
_NOTES = (RDFS + "comment", SKOS + "note", SKOS + "scopeNote", SKOS + "example")
# Curation status, term editor, definition source, obsolescence reason, tracker item, term
# requester, imported from, and axiom id: ontologies often use these without their labels.
_BOOKKEEPING = {
    f"{OBO}IAO_{number:07}" for number in (114, 117, 119, 231, 233, 234, 412, 10000, 100001)
}
# Whole words in a property's name or label that mark identifiers, dates, authors or references.
_NOT_TEXT = re.compile(
    r"\b(ids?|identifier|uri|iri|url|xref|dbxref|cross reference|see also|match|defined by|source"
    r"|namespace|subset|shorthand|notation|consider|replaced|deprecated|version|date|created"
    r"|modified|issued|creator|contributor|author|publisher|rights|licen[cs]e|homepage|image"
    r"|status|citation|smiles|inchi|inchikey|(editor|curator|by)$)\b"
)
_INEXACT = re.compile(r"\b(broad|narrow|related|hidden)\b")
_ALTERNATIVE = re.compile(r"\b(alt|alternat\w+|synonym)\b")


class Roles:
    """A role is label, exact (a synonym that means just what the label does), synonym, definition
    or text. A property has that of the nearest known one above it, or else its name decides.
    """

    def __init__(
        self,
        inclusions: Iterable[tuple[str, str]],
        settings: Settings,
        prefixes: Mapping[str, str],
    ) -> None:
        def expanded(names: Iterable[str]) -> list[str]:
            return [expand(name, prefixes) for name in names]

        chosen = expanded(settings.label_properties)
        known = {name: role for role, names in _KNOWN.items() for name in names}
        known |= {n: "synonym" for n in expanded(settings.synonym_properties) if n not in known}
        known |= dict.fromkeys(chosen, "label")
        self._texts = expanded(settings.text_properties)
        below = defaultdict(list)
        for sub, sup in sorted(inclusions):
            below[sup].append(sub)
        found = list(known)
        for sup in found:
            for sub in below[sup]:
                if sub not in known and (role := _inherited(sub, known[sup])):
                    known[sub] = role
                    found.append(sub)
        self._known = known
        inherited = (name for name in found if known[name] == "label")
        self.labels = list(dict.fromkeys([*chosen, *_LABELS, *inherited]))
        # Their value may be a node that holds the text.
        self.indirect = [*known, *_NOTES, *self._texts]

    def of(self, predicate: str, label: str, data_properties: Container[str]) -> str | None:
        known = self._known.get(predicate)
        if known not in (None, "definition"):
            return known
        if predicate in self._texts:
            return "text"
        names = [name_as_label(predicate).lower(), label.lower().replace("_", " ")]
        if predicate in _BOOKKEEPING or any(_NOT_TEXT.search(name) for name in names):
            return None
        if known or predicate in data_properties:
            return known
        if any("synonym" in name for name in names):
            return "exact" if any("exact synonym" in name for name in names) else "synonym"
        return "definition" if {"definition", "has definition"} & set(names) else "text"


def _inherited(predicate: str, role: str) -> str | None:
    """SKOS puts every kind of name below rdfs:label, and others copy it, so the name counts."""
    name = name_as_label(predicate).lower()
    if predicate in _BOOKKEEPING or _NOT_TEXT.search(name):
        return None
    if role in ("label", "exact") and _INEXACT.search(name):
        return "synonym"
    return "exact" if role == "label" and _ALTERNATIVE.search(name) else role
