"""Labels, synonyms and other text, chosen among an ontology's literals."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.config import Settings
from owl2vec_spark.data.namespaces import (
    DCTERMS,
    OBO,
    OBO_IN_OWL,
    OWL,
    RDF,
    RDFS,
    SUBCLASS_OF,
    TYPE,
    XSD,
    contract,
    expand,
)
from owl2vec_spark.graph.expressions import LITERAL, Triple, is_named
from owl2vec_spark.graph.limits import capped_pairs
from owl2vec_spark.graph.roles import Roles
from owl2vec_spark.graph.statements import Statements
from owl2vec_spark.graph.vocabulary import (
    ANNOTATION_CLASSES,
    BUILT_IN,
    DECLARATIONS,
    OBSOLETE_CLASS,
    OBSOLETE_PARENTS,
    SKOS_XL,
)

_REPLACED_BY = (OBO + "IAO_0100001", DCTERMS + "isReplacedBy", OBO_IN_OWL + "replacedBy")
# A literal of any other datatype may be text: ontologies define their own, for markup.
_NOT_STRINGS = f"^({XSD}|{OWL})|#(JSON|wktLiteral|gmlLiteral|geoJSONLiteral)$"
_STRINGS = [XSD + name for name in ("string", "normalizedString", "token", "Name", "NCName")]
_HOLD_TEXT = (SKOS_XL + "literalForm", RDFS + "label", RDF + "value")
# A web address or CURIE, or anything without a letter.
_NOT_WORDS = r"^\s*([A-Za-z][\w.+-]*:[^\s]+|\d{4}-\d\d-\d\dT\S*|\PL*)\s*$"


class Annotations:
    """Reads the literals of named subjects (schemas.TRIPLES)."""

    def __init__(
        self, literals: pa.Table, roles: Roles, settings: Settings, prefixes: Mapping[str, str]
    ) -> None:
        self._literals, self._settings, self._prefixes = literals, settings, prefixes
        self._roles, self._label_properties = roles, roles.labels
        self.labels = self._choose_labels()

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

    def texts(self, data_properties: set[str], excluded: frozenset[str]) -> pa.Table:
        """Subject, predicate, object and role of each label, synonym, definition and other text.

        Text in another language is left out, unless the subject's label is in that language too.
        """
        predicates = self._literals["predicate"].unique()
        names = self.labels["object"].take(pc.index_in(predicates, self.labels["subject"]))
        roles = [
            None
            if predicate in excluded
            else self._roles.of(predicate, name or "", data_properties)
            for predicate, name in zip(predicates.to_pylist(), names.to_pylist(), strict=True)
        ]
        role = pa.array(roles, pa.string()).take(
            pc.index_in(self._literals["predicate"], predicates)
        )
        rows = self._literals.append_column("role", role).filter(pc.is_valid(role))

        label_tags = _tags(self.labels).take(pc.index_in(rows["subject"], self.labels["subject"]))
        like_label = pc.fill_null(pc.equal(_family(_tags(rows)), _family(label_tags)), False)
        keep = (self._language_rank(rows) < 3) | np.array(like_label)
        datatypes = rows["datatype"].unique().to_pylist()
        strings = [
            name for name in datatypes if name in _STRINGS or not re.search(_NOT_STRINGS, name)
        ]
        keep &= np.array(pc.is_in(rows["datatype"], pa.array(strings, pa.string())))
        keep &= ~np.array(pc.match_substring_regex(rows["object"], _NOT_WORDS))
        rows = rows.filter(keep)
        exact = pc.is_in(rows["role"], pa.array(["label", "exact"]))
        role = pc.if_else(exact, "synonym", rows["role"])
        return rows.select([0, 1, 2]).append_column("role", role).append_column("exact", exact)

    def all_as_edges(self) -> Iterator[Triple]:
        return (edge for edge in as_edges(self._literals) if is_named(edge[0]))

    def deprecated(self, triples: Iterable[Triple]) -> set[str]:
        flagged = self.values(OWL + "deprecated")
        return (
            {name for name, value in flagged if value.strip().lower() in ("true", "1")}
            | {s for s, p, o in triples if o in OBSOLETE_PARENTS and p in (TYPE, SUBCLASS_OF)}
            | {OBSOLETE_CLASS}
        )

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


def text_nodes(
    statements: Statements, roles: Roles, schema: set[str], counts: Counter[str]
) -> tuple[pa.Table, set[str]]:
    """Texts that stand in nodes of their own, as literals of their users, and those nodes."""
    triples, indirect = statements.triples, set(roles.indirect)
    users, held = defaultdict(list), defaultdict(list)
    for s, p, o in triples:
        if p in indirect and is_named(s) and not o.startswith(LITERAL):
            users[o].append((s, p))
    rows = statements.literals
    rows = rows.filter(pc.is_in(rows["predicate"], pa.array(_HOLD_TEXT)))
    parts = set(rows["subject"].filter(pc.equal(rows["predicate"], _HOLD_TEXT[0])).to_pylist())
    rows = rows.filter(pc.is_in(rows["subject"], pa.array(list(users), pa.string())))
    for node, _, text, datatype, language in zip(*rows.to_pydict().values(), strict=True):
        held[node].append((text, datatype, language or ""))
    typed = {
        s for s, p, o in triples if p == TYPE and (o in DECLARATIONS or not o.startswith(BUILT_IN))
    }
    parts |= {s for s, p, o in triples if p == TYPE and o in ANNOTATION_CLASSES}
    parts = (parts | (held.keys() - typed)) - schema
    copies = [
        dict(zip(rows.column_names, (*user, text, datatype, language or None), strict=True))
        for node, texts in held.items()
        if node in parts
        for user, (text, datatype, language) in capped_pairs(
            users[node], texts, counts, "capped_texts"
        )
    ]
    return pa.Table.from_pylist(copies, rows.schema), parts


def as_edges(rows: pa.Table) -> Iterator[Triple]:
    columns = (rows[name].to_pylist() for name in ("subject", "predicate", "object"))
    return ((s, p, LITERAL + text) for s, p, text in zip(*columns, strict=True))


def _tags(rows: pa.Table) -> pa.ChunkedArray:
    return pc.replace_substring(pc.utf8_lower(pc.fill_null(rows["language"], "")), "_", "-")


def _family(tags: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.list_element(pc.split_pattern(tags, "-", max_splits=1), 0)
