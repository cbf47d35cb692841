"""Labels, synonyms and other text, chosen among an ontology's literals."""

import re
from collections.abc import Iterable, Iterator, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.config import Settings
from owl2vec_spark.data.namespaces import (
    DC,
    DCTERMS,
    OBO,
    OBO_IN_OWL,
    OWL,
    RDF,
    RDFS,
    SKOS,
    TYPE,
    XSD,
    contract,
    expand,
)
from owl2vec_spark.graph.expressions import LITERAL, Triple
from owl2vec_spark.text.tokenizers import name_as_label

_LABELS = (RDFS + "label", SKOS + "prefLabel", OBO + "IAO_0000111")
_EXACT_SYNONYMS = (SKOS + "altLabel", OBO + "IAO_0000118", OBO_IN_OWL + "hasExactSynonym")
_SYNONYMS = (*_EXACT_SYNONYMS, SKOS + "hiddenLabel")
_DEFINITIONS = (
    OBO + "IAO_0000115",
    SKOS + "definition",
    DC + "description",
    DCTERMS + "description",
)
_REPLACED_BY = (OBO + "IAO_0100001", DCTERMS + "isReplacedBy", OBO_IN_OWL + "replacedBy")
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
_STRING_TYPES = (
    XSD + "string",
    RDF + "langString",
    RDF + "PlainLiteral",
    RDF + "HTML",
    RDFS + "Literal",
)
# A web address or CURIE, or anything without a letter.
_NOT_WORDS = r"^\s*([A-Za-z][\w.+-]*:[^\s]+|\d{4}-\d\d-\d\dT\S*|\PL*)\s*$"


class Annotations:
    """Reads the literals of named subjects (schemas.TRIPLES)."""

    def __init__(self, literals: pa.Table, settings: Settings, prefixes: Mapping[str, str]) -> None:
        self._literals, self._settings, self._prefixes = literals, settings, prefixes
        self._label_properties = [*self._expanded(settings.label_properties), *_LABELS]
        self.labels = self._choose_labels()

    def _expanded(self, names: Iterable[str]) -> list[str]:
        return [expand(name, self._prefixes) for name in names]

    def _with(self, *predicates: str) -> pa.Table:
        wanted = pa.array(predicates, pa.string())
        return self._literals.filter(pc.is_in(self._literals["predicate"], wanted))

    def values(self, *predicates: str) -> Iterator[tuple[str, str]]:
        rows = self._with(*predicates)
        return zip(rows["subject"].to_pylist(), rows["object"].to_pylist(), strict=True)

    def _language_rank(self, rows: pa.Table) -> np.ndarray:
        """0 for the preferred language, 1 for another region of it, 2 for none, 3 for others."""
        tags = _tags(rows)
        wanted = self._settings.language.lower().replace("_", "-")
        same_family = pc.equal(_family(tags), wanted.split("-")[0])
        tests = [pc.equal(tags, wanted), same_family, pc.equal(tags, "")]
        return np.select([np.array(test) for test in tests], [0, 1, 2], 3)

    def _choose_labels(self) -> pa.Table:
        """One row for each labelled subject."""
        rows = self._with(*self._label_properties)
        rows = rows.filter(pc.not_equal(pc.utf8_trim_whitespace(rows["object"]), ""))
        language = self._language_rank(rows)
        order = pa.table(
            {
                "subject": rows["subject"],
                "language": np.maximum(language, 1),
                "property": pc.index_in(rows["predicate"], pa.array(self._label_properties)),
                "region": language,
                "tag": _tags(rows),
                "text": rows["object"],
            }
        )
        rows = rows.take(pc.sort_indices(order, [(n, "ascending") for n in order.column_names]))
        firsts = pc.index_in(rows["subject"].unique(), rows["subject"].combine_chunks())
        return rows.take(firsts)

    def texts(self, not_text: set[str]) -> pa.Table:
        """Subject, predicate, object and role of each label, synonym, definition and other text.

        Text in another language is left out, unless the subject's label is in that language too.
        """
        predicates = self._literals["predicate"].unique()
        names = self.labels["object"].take(pc.index_in(predicates, self.labels["subject"]))
        roles = [
            None if predicate in not_text else self._role(predicate, name or "")
            for predicate, name in zip(predicates.to_pylist(), names.to_pylist(), strict=True)
        ]
        role = pa.array(roles, pa.string()).take(
            pc.index_in(self._literals["predicate"], predicates)
        )
        rows = self._literals.append_column("role", role).filter(pc.is_valid(role))

        label_tags = _tags(self.labels).take(pc.index_in(rows["subject"], self.labels["subject"]))
        like_label = pc.fill_null(pc.equal(_family(_tags(rows)), _family(label_tags)), False)
        keep = (self._language_rank(rows) < 3) | np.array(like_label)
        keep &= np.array(pc.is_in(rows["datatype"], pa.array(_STRING_TYPES)))
        keep &= ~np.array(pc.match_substring_regex(rows["object"], _NOT_WORDS))
        rows = rows.filter(keep).select(["subject", "predicate", "object", "role"])
        exact = pa.array([*self._label_properties, *_EXACT_SYNONYMS])
        return rows.append_column("exact", pc.is_in(rows["predicate"], exact))

    def _role(self, predicate: str, label: str) -> str | None:
        synonyms = [*self._label_properties, *_SYNONYMS]
        if predicate in synonyms + self._expanded(self._settings.synonym_properties):
            return "synonym"
        if predicate in self._expanded(self._settings.text_properties):
            return "text"
        names = [name_as_label(predicate).lower(), label.lower().replace("_", " ")]
        if predicate in _BOOKKEEPING or any(_NOT_TEXT.search(name) for name in names):
            return None
        if any("synonym" in name for name in names):
            return "synonym"
        defines = predicate in _DEFINITIONS or {"definition", "has definition"} & set(names)
        return "definition" if defines else "text"

    def all_as_edges(self) -> Iterator[Triple]:
        return as_edges(self._literals)

    def deprecated(self, triples: Iterable[Triple]) -> set[str]:
        flagged = self.values(OWL + "deprecated")
        return {name for name, value in flagged if value.strip().lower() in ("true", "1")} | {
            s for s, p, o in triples if o == OWL + "DeprecatedClass" and p == TYPE
        }

    def aliases(self, triples: Iterable[Triple]) -> set[tuple[str, str, str]]:
        """(alias, IRI, relation), as in schemas.ALIASES."""
        replaced = [(s, o) for s, p, o in triples if p in _REPLACED_BY]
        replaced += [(s, expand(o.strip(), self._prefixes)) for s, o in self.values(*_REPLACED_BY)]
        found = {(old, new, "replaced_by") for old, new in replaced}
        for iri, value in self.values(OBO_IN_OWL + "hasAlternativeId"):
            found.add((expand(value.strip(), self._prefixes), iri, "alt_id"))
        for iri, value in self.values(OBO_IN_OWL + "id"):
            if iri != expand(value, self._prefixes) and value != contract(iri, self._prefixes):
                found.add((value, iri, "id"))
        return found


def as_edges(rows: pa.Table) -> Iterator[Triple]:
    columns = (rows[name].to_pylist() for name in ("subject", "predicate", "object"))
    return ((s, p, LITERAL + text) for s, p, text in zip(*columns, strict=True))


def _tags(rows: pa.Table) -> pa.ChunkedArray:
    return pc.replace_substring(pc.utf8_lower(pc.fill_null(rows["language"], "")), "_", "-")


def _family(tags: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.list_element(pc.split_pattern(tags, "-", max_splits=1), 0)
