"""Labels, synonyms and other text, chosen among an ontology's literals."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data import schemas
from owl2vec_spark.data.arrays import contiguous
from owl2vec_spark.data.namespaces import (
    DCTERMS,
    OBO,
    OBO_IN_OWL,
    OWL,
    RDF,
    RDFS,
    XSD,
    contract,
    expand,
)
from owl2vec_spark.graph.expressions import LITERAL
from owl2vec_spark.graph.limits import capped_pairs
from owl2vec_spark.graph.schema import Schema
from owl2vec_spark.graph.tables import (
    Column,
    among,
    are_named,
    begins,
    encoded,
    in_order,
    rows_of,
    table_of,
)
from owl2vec_spark.graph.vocabulary import SKOS_XL

LITERAL_FORM = SKOS_XL + "literalForm"
_REPLACED_BY = (OBO + "IAO_0100001", DCTERMS + "isReplacedBy", OBO_IN_OWL + "replacedBy")
# A literal of any other datatype may be text: ontologies define their own, for markup.
_NOT_STRINGS = f"^({XSD}|{OWL})|#(JSON|wktLiteral|gmlLiteral|geoJSONLiteral)$"
_STRINGS = [XSD + name for name in ("string", "normalizedString", "token", "Name", "NCName")]
# A web address or CURIE, or anything without a letter.
_NOT_WORDS = r"^\s*([A-Za-z][\w.+-]*:[^\s]+|\d{4}-\d\d-\d\dT\S*|\PL*)\s*$"
_ALIASES = pa.schema([(name, pa.string()) for name in ("name", "alias", "relation")])


def choose_labels(literals: pa.Table, schema: Schema) -> pa.Table:
    """One row for each labelled subject."""
    properties = schema.roles.labels
    rows = literals.filter(among(literals["predicate"], properties))
    rows = rows.filter(pc.not_equal(pc.utf8_trim_whitespace(rows["object"]), ""))
    language, subjects = _language_rank(rows, schema.settings.language), encoded(rows["subject"])[1]
    order = {
        "subject": subjects,
        "language": np.maximum(language, 1),
        "property": pc.index_in(rows["predicate"], pa.array(properties)),
        "region": language,
        "tag": _tags(rows["language"]),
        "text": rows["object"],
        "row": np.arange(len(rows)),
    }
    ranked = in_order(pa.table(order))
    return rows.take(ranked["row"].filter(np.diff(np.asarray(ranked["subject"]), prepend=-1) > 0))


def roles_of_predicates(labels: Iterable[Any], schema: Schema) -> dict[str, str | None]:
    """The role of each predicate's literals, given the predicates' own labels as triples."""
    chosen = choose_labels(table_of(labels, schemas.TRIPLES), schema)
    names = dict(rows_of(chosen.select(["subject", "object"])))
    wanted = schema.predicates - schema.excluded
    return {p: schema.roles.of(p, names.get(p, ""), schema.data_properties) for p in wanted}


def choose_texts(
    literals: pa.Table, labels: pa.Table, roles: Mapping[str, str | None], language: str
) -> pa.Table:
    """Subject, predicate, object, role and exactness of each label, synonym and other text.

    Text in another language is left out, unless the subject's label is in that language too.
    """
    datatypes = literals["datatype"].unique().to_pylist()
    strings = [name for name in datatypes if name in _STRINGS or not re.search(_NOT_STRINGS, name)]
    is_text = among(literals["predicate"], filter(roles.get, roles))
    rows = literals.filter(is_text & among(literals["datatype"], strings))
    keep = _language_rank(rows, language) < 3
    if len(foreign := rows.filter(~keep)):
        at = pc.index_in(foreign["subject"], contiguous(labels["subject"]))
        own, other = (_family(_tags(table["language"])) for table in (labels, foreign))
        keep[~keep] = np.array(pc.equal(other, own.take(at)).fill_null(False))
    rows = rows.filter(keep & ~np.array(pc.match_substring_regex(rows["object"], _NOT_WORDS), bool))
    predicates, at = encoded(rows["predicate"])
    role = pa.array(map(roles.get, predicates.to_pylist()), pa.string())
    exact = pc.is_in(role, pa.array(["label", "exact"]))
    rows = rows.select(range(3)).append_column("role", pc.if_else(exact, "synonym", role).take(at))
    return rows.append_column("exact", exact.take(at))


def _language_rank(rows: pa.Table, language: str) -> np.ndarray:
    """0 for the preferred language, 1 for another region of it, 2 for none, 3 for others."""
    tags, at = encoded(rows["language"].fill_null(""))
    tags, wanted = _tags(tags), language.lower().replace("_", "-")
    tests = [among(tags, [wanted]), among(_family(tags), wanted.split("-")[:1]), among(tags, [""])]
    return np.select(tests, [0, 1, 2], 3)[at]


def _tags(languages: Column) -> Column:
    return pc.replace_substring(pc.utf8_lower(languages.fill_null("")), "_", "-")


def _family(tags: Column) -> Column:
    return pc.list_element(pc.split_pattern(tags, "-", max_splits=1), 0)


def mentions(stated: pa.Table, schema: Schema) -> pa.Table:
    """The triples whose object stands where a label or other text should."""
    rows = stated.filter(among(stated["predicate"], schema.roles.indirect))
    return rows.filter(are_named(rows["subject"]) & ~begins(rows["object"], LITERAL))


def held_texts(literals: pa.Table, mentions: pa.Table) -> pa.Table:
    holds = among(literals["predicate"], [LITERAL_FORM, RDFS + "label", RDF + "value"])
    return literals.filter(holds & among(literals["subject"], mentions["object"]))


def copy_texts(held: pa.Table, mentions: pa.Table, counts: Counter[str]) -> pa.Table:
    """The text that nodes hold, as literals of those that mention them."""
    users, texts = defaultdict(list), defaultdict(list)
    for subject, predicate, node in rows_of(mentions.select(range(3))):
        users[node].append((subject, predicate))
    for node, _, text, datatype, language in rows_of(held):
        texts[node].append((text, datatype, language or ""))
    pairs = (capped_pairs(users[node], texts[node], counts, "capped_texts") for node in texts)
    return table_of(((*user, *text) for some in pairs for user, text in some), schemas.TRIPLES)


def aliases(stated: pa.Table, literals: pa.Table, prefixes: Mapping[str, str]) -> pa.Table:
    """The rows of schemas.ALIASES, with a name for each node."""

    def values(table: pa.Table, *predicates: str) -> Iterable[tuple[str, str]]:
        return rows_of(table.select([0, 2]).filter(among(table["predicate"], predicates)))

    found = [(new, old, "replaced_by") for old, new in values(stated, *_REPLACED_BY)]
    for old, new in values(literals, *_REPLACED_BY):
        found.append((expand(new.strip(), prefixes), old, "replaced_by"))
    for iri, value in values(literals, OBO_IN_OWL + "hasAlternativeId"):
        found.append((iri, expand(value.strip(), prefixes), "alt_id"))
    for iri, value in values(literals, OBO_IN_OWL + "id"):
        if iri != expand(value, prefixes) and value != contract(iri, prefixes):
            found.append((iri, value, "id"))
    return table_of(found, _ALIASES)
