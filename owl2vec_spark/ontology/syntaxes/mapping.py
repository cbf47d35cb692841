"""The W3C mapping of OWL to RDF, for the readers that write their triples themselves."""

from collections.abc import Callable, Sequence

import pyarrow as pa

from owl2vec_spark.data import schemas
from owl2vec_spark.data.namespaces import OWL, RDF, RDFS, TYPE, XSD
from owl2vec_spark.ontology.terms import STRING

Literal = tuple[str, str, str | None]  # text, datatype, language

_BATCH_ROWS = 2**15
# Beyond this many entities, one may be declared again.
_MOST_REMEMBERED = 2**18
_WIDTH = len(schemas.TRIPLES)


class Triples:
    """Takes triples one by one, and gives them to `sink` in batches."""

    def __init__(self, sink: Callable[[pa.RecordBatch], None]) -> None:
        self._sink = sink
        self._cells: list[str | None] = []
        self._blank_nodes = 0
        self._declared: set[tuple[str, str]] = set()

    def add(
        self,
        subject: str,
        predicate: str,
        value: str,
        datatype: str | None = None,
        language: str | None = None,
    ) -> None:
        self._cells += (subject, predicate, value, datatype, language)
        if len(self._cells) >= _BATCH_ROWS * _WIDTH:
            self._flush()

    def state(self, subject: str, predicate: str, value: str | Literal) -> None:
        if isinstance(value, str):
            self.add(subject, predicate, value)
        else:
            self.add(subject, predicate, *value)

    def text(self, subject: str, predicate: str, value: str) -> None:
        self.add(subject, predicate, value, STRING)

    def flag(self, subject: str, predicate: str) -> None:
        self.add(subject, predicate, "true", XSD + "boolean")

    def declare(self, iri: str, kind: str) -> str:
        """Say that an entity is an owl:Class, an owl:ObjectProperty and so on."""
        if (iri, kind) not in self._declared:
            if len(self._declared) >= _MOST_REMEMBERED:
                self._declared.clear()
            self._declared.add((iri, kind))
            if not iri.startswith((OWL, RDF, RDFS, XSD)):
                self.add(iri, TYPE, kind)
        return iri

    def blank(self, kind: str | None = None) -> str:
        self._blank_nodes += 1
        node = f"_:n{self._blank_nodes}"
        if kind:
            self.add(node, TYPE, kind)
        return node

    def sequence(self, members: Sequence[str | Literal]) -> str:
        """An RDF list."""
        head = RDF + "nil"
        for member in reversed(members):
            cell = self.blank()
            self.state(cell, RDF + "first", member)
            self.add(cell, RDF + "rest", head)
            head = cell
        return head

    def combination(self, operator: str, operands: Sequence[str]) -> str:
        """The class that is the `intersectionOf` or `unionOf` others, or the only one."""
        if len(operands) == 1:
            return operands[0]
        node = self.blank(OWL + "Class")
        self.add(node, OWL + operator, self.sequence(operands))
        return node

    def restriction(self, relation: str, quantifier: str, filler: str | Literal) -> str:
        """`quantifier` is a local name such as `someValuesFrom`, and `filler` its value."""
        node = self.blank(OWL + "Restriction")
        self.add(node, OWL + "onProperty", relation)
        self.state(node, OWL + quantifier, filler)
        return node

    def cardinality(
        self, relation: str, bound: str, count: str, filler: str | None, on: str = "onClass"
    ) -> str:
        """`bound` is min, max or exact."""
        name = f"{bound.removeprefix('exact')}{'Qualified' if filler else ''}Cardinality"
        node = self.restriction(
            relation, name[0].lower() + name[1:], (count, XSD + "nonNegativeInteger", None)
        )
        if filler:
            self.add(node, OWL + on, filler)
        return node

    def finish(self) -> None:
        self._flush()
        self._declared.clear()

    def _flush(self) -> None:
        columns = [pa.array(self._cells[at::_WIDTH], pa.string()) for at in range(_WIDTH)]
        self._sink(pa.RecordBatch.from_arrays(columns, schema=schemas.TRIPLES))
        self._cells = []
