"""The little that every partition must know of the whole ontology, and the step that finds it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.config import Settings
from owl2vec_spark.data.namespaces import OWL, RDFS, SUBCLASS_OF, TYPE, expand
from owl2vec_spark.graph.expressions import (
    BLANK,
    LITERAL,
    NIL,
    UNNAMED,
    Triple,
    describes_any_subject,
    hashed,
)
from owl2vec_spark.graph.ranges import Ranges
from owl2vec_spark.graph.roles import Roles
from owl2vec_spark.graph.tables import Column, among, are_literals, begins, rows_of
from owl2vec_spark.graph.vocabulary import BUILT_IN, DECLARATIONS, REIFIES
from owl2vec_spark.progress import log

_SAMPLE = 300
_SCHEMA_TYPES = {
    OWL + "Ontology": "ontology",
    **{name: role for name, role in DECLARATIONS.items() if role not in ("class", "individual")},
}
_PROPERTY_OPTIONS = (
    "exclude_properties",
    "label_properties",
    "synonym_properties",
    "text_properties",
)
_NO_CLASS = (*UNNAMED, *BUILT_IN)


class Survey(NamedTuple):
    """What one partition of the triples adds to the schema."""

    size: int
    predicates: list[str]
    triples: list[Triple]  # declarations of properties, datatypes and ontologies; sub-properties
    described: list[str]  # IRIs where a blank node is usual: list cells, rules, reified axioms
    mentioned: list[str]  # those of the settings' properties that occur
    sample: list[tuple[str, str, str, str | None]]

    @classmethod
    def of(cls, triples: pa.Table, settings: Settings, prefixes: Mapping[str, str]) -> "Survey":
        subject, predicate, value = triples.columns[:3]
        predicates = predicate.unique().to_pylist()
        named = ~begins(subject, BLANK)
        declares = among(predicate, [TYPE]) & among(value, _SCHEMA_TYPES)
        in_schema = named & (declares | among(predicate, [RDFS + "subPropertyOf"]))
        describes = among(predicate, [REIFIES, *filter(describes_any_subject, predicates)])
        at = np.random.default_rng(0).integers(len(triples) or 1, size=min(len(triples), _SAMPLE))
        sample = triples.filter(np.bincount(at, minlength=len(triples)) > 0).select(range(4))
        return cls(
            len(triples),
            predicates,
            list(rows_of(triples.filter(in_schema & ~are_literals(triples)).select(range(3)))),
            subject.filter(named & describes).unique().to_pylist(),
            [
                iri
                for _, iri in _chosen_properties(settings, prefixes)
                if any(pc.any(pc.equal(column, iri)).as_py() for column in triples.columns[:3])
            ],
            [(s, p, o[:200], datatype) for s, p, o, datatype in rows_of(sample)],
        )


class Schema:
    """The properties and datatypes, and the settings as they apply to this ontology."""

    def __init__(
        self,
        surveys: list[Survey],
        settings: Settings,
        prefixes: dict[str, str],
        projected: bool,
        partitions: int,
    ) -> None:
        self.settings, self.prefixes, self.projected = settings, prefixes, projected
        self.projects = settings.graph == "projection" and not projected
        self.excluded = {expand(name, prefixes) for name in settings.exclude_properties}
        self.predicates = {name for survey in surveys for name in survey.predicates}
        self.described = {name for survey in surveys for name in survey.described} - {NIL}
        declared, inclusions = defaultdict(set), set()
        for subject, predicate, value in (row for survey in surveys for row in survey.triples):
            if predicate == TYPE:
                declared[_SCHEMA_TYPES[value]].add(subject)
            else:
                inclusions.add((subject, value))
        self.headers, self.datatypes = declared["ontology"], declared["datatype"]
        self.data_properties = declared["data property"]
        self.logical = declared["object property"] | self.data_properties
        self.annotation_properties = declared["annotation property"] - declared["object property"]
        self.properties = self.logical | self.annotation_properties
        self.roles = Roles(inclusions, settings, prefixes)
        sample = [
            (t, s.size / len(s.sample)) for s in surveys for t in self._future_nodes(s.sample)
        ]
        self.ranges = Ranges.of(sample, partitions)
        for option, iri in _chosen_properties(settings, prefixes):
            if not any(iri in survey.mentioned for survey in surveys):
                log.warning("%s: the ontology does not use %s.", option, iri)

    def is_class(self, term: str) -> bool:
        """Whether a term in a class's place is a named class of the ontology's own."""
        return not term.startswith(_NO_CLASS) and term not in self.datatypes

    def are_classes(self, terms: Column) -> np.ndarray:
        return ~begins(terms, *_NO_CLASS) & ~among(terms, self.datatypes)

    def _future_nodes(self, sample: list[Any]) -> Iterator[str]:
        """Terms in proportion to the work that their owners will have."""
        for subject, predicate, value, datatype in sample:
            if not subject.startswith(BLANK):
                yield subject
            elif not self.projects:
                yield hashed(subject)
            if datatype and (self.settings.literals or predicate in self.data_properties):
                yield LITERAL + value
            elif predicate in (SUBCLASS_OF, TYPE) and self.is_class(value):
                yield value


def _chosen_properties(settings: Settings, prefixes: Mapping[str, str]) -> list[tuple[str, str]]:
    return [(o, expand(name, prefixes)) for o in _PROPERTY_OPTIONS for name in getattr(settings, o)]
