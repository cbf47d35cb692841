"""Which terms are classes and individuals, and which of those are left out."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data import schemas
from owl2vec_spark.data.namespaces import OWL, SUBCLASS_OF, TYPE
from owl2vec_spark.graph.annotations import LITERAL_FORM, copy_texts, held_texts
from owl2vec_spark.graph.axioms import Axiom
from owl2vec_spark.graph.expressions import Expression, is_named
from owl2vec_spark.graph.schema import Schema
from owl2vec_spark.graph.tables import (
    FACTS,
    Is,
    among,
    begins,
    encoded,
    facts_of,
    has,
    stacked,
    unstacked,
)
from owl2vec_spark.graph.vocabulary import (
    ANNOTATION_CLASSES,
    BUILT_IN,
    DECLARATIONS,
    OBSOLETE_CLASS,
    OBSOLETE_PARENTS,
)
from owl2vec_spark.spark.datasets import Part

_ON_CLASSES = {"SubClassOf", "EquivalentClasses", "DisjointClasses", "DisjointUnion"}
_DECLARES = {"class": Is.CLASS | Is.DECLARED, "individual": Is.INDIVIDUAL | Is.DECLARED}


def stated_in(stated: pa.Table, literals: pa.Table) -> pa.Table:
    """The facts that types and marks of deprecation give."""
    rows = stated.filter(among(stated["predicate"], [TYPE]))
    types, at = encoded(rows["object"])
    flags = np.where(begins(types, *BUILT_IN) & ~among(types, DECLARATIONS), 0, Is.TYPED)
    flags |= (
        among(types, ANNOTATION_CLASSES) * Is.PART | among(types, OBSOLETE_PARENTS) * Is.DEPRECATED
    )
    for role, declares in _DECLARES.items():
        flags |= among(types, (n for n, its in DECLARATIONS.items() if its == role)) * declares
    obsolete = among(stated["predicate"], [SUBCLASS_OF]) & among(stated["object"], OBSOLETE_PARENTS)
    marks = literals.filter(among(literals["predicate"], [OWL + "deprecated"]))
    is_true = among(pc.utf8_lower(pc.utf8_trim_whitespace(marks["object"])), ["true", "1"])
    found = [
        pa.table([rows["subject"], flags[at]], schema=FACTS),
        facts_of(
            stacked(stated["subject"].filter(obsolete), marks["subject"].filter(is_true)),
            Is.DEPRECATED,
        ),
        facts_of(literals["subject"].filter(among(literals["predicate"], [LITERAL_FORM])), Is.PART),
    ]
    return pa.concat_tables(found)


def used_in(axioms: Iterable[Axiom], schema: Schema) -> pa.Table:
    """A term is a class or individual if it is used as one, with or without a declaration."""
    classes, individuals, related, typed = (list[str]() for _ in range(4))

    def used_as_class(term: str) -> None:
        if not isinstance(term, Expression):
            classes.append(term)
            return
        op, args = term.op, term.args
        if op in ("oneOf", "value"):
            individuals.extend(args[op == "value" :])
        elif op in ("and", "or", "not"):
            for operand in args:
                used_as_class(operand)
        elif (
            op not in ("node", "list", "inverse", "Self") and args[0] not in schema.data_properties
        ):
            used_as_class(args[-1])

    for kind, *terms in axioms:
        if kind == "Assertion":
            related += filter(is_named, terms[::2])
        elif kind in _ON_CLASSES:
            for term in terms:
                used_as_class(term)
        elif kind in ("SameIndividual", "DifferentIndividuals"):
            individuals += terms
        elif kind == "NegativeAssertion":
            individuals += terms[::2]
        elif kind == "ClassAssertion":
            typed.append(terms[0])
            used_as_class(terms[1])
        elif kind == "HasKey":
            used_as_class(terms[0])
        elif kind == "Domain" or (kind == "Range" and terms[0] not in schema.data_properties):
            used_as_class(terms[1])
    found = {
        Is.CLASS: classes,
        Is.INDIVIDUAL: individuals,
        Is.RELATED: related,
        Is.INDIVIDUAL | Is.DECLARED: typed,
    }
    return pa.concat_tables(facts_of(names, flags) for flags, names in found.items())


def classify(
    part: Part,
    facts: pa.Table,
    questions: pa.Table,
    schema: Schema,
    mentions: pa.Table | None = None,
    literals: pa.Table | None = None,
) -> dict[str, Any]:
    """Settle what each term of this range is. Askers hear only of those that are no live entity."""
    if mentions is None:
        mentions = literals = schemas.TRIPLES.empty_table()
    held = held_texts(literals, mentions)
    columns = [facts["name"], questions["name"], held["subject"]]
    names, codes = encoded(stacked(*columns))
    stated, asked, holders = unstacked(codes, columns)
    flags = np.zeros(len(names), np.int16)
    np.bitwise_or.at(flags, stated, np.asarray(facts["flags"]))
    known = pa.table([names, flags], schema=FACTS)

    is_name, is_property = schema.are_classes(names), among(names, schema.properties)
    is_class = has(known, Is.CLASS) & is_name  # A punned IRI counts as a class.
    is_individual = has(known, Is.INDIVIDUAL | Is.RELATED) & is_name & ~is_class & ~is_property
    is_part = has(known, Is.PART) | (among(names, held["subject"]) & ~has(known, Is.TYPED))
    is_part &= ~is_class & ~is_property
    counts: Counter[str] = Counter()
    copies = copy_texts(held.filter(is_part[holders]), mentions, counts)
    is_part |= among(names, ANNOTATION_CLASSES)
    is_entity = (is_class | is_individual) & ~is_part
    deprecated = has(known, Is.DEPRECATED) | among(names, [OBSOLETE_CLASS])
    left_out = is_part | (deprecated & is_entity & (not schema.settings.keep_deprecated))

    flags = flags & Is.DECLARED | is_class * Is.CLASS | is_individual * Is.INDIVIDUAL
    flags |= deprecated * Is.DEPRECATED | is_entity * Is.ENTITY | left_out * Is.LEFT_OUT
    known = pa.table([names, flags], schema=FACTS)
    answered = (left_out | (is_name & ~is_entity))[asked]
    counts["classes"] = int((is_class & ~left_out).sum())
    counts["individuals"] = int((is_individual & ~left_out).sum())
    counts["deprecated"] = int((deprecated & is_entity).sum())
    return {
        "facts": known.filter(flags > 0),
        "answers": part.to(known.take(asked[answered]), np.asarray(questions["asker"])[answered]),
        "literals": schema.ranges.send(copies),
        "counts": counts,
    }
