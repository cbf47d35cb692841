"""Looks up the terms of the settings in a graph that no process holds whole."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa

from owl2vec_spark.data.arrays import Ints
from owl2vec_spark.data.graph import OntologyGraph
from owl2vec_spark.data.terms import TermIndex
from owl2vec_spark.errors import InputError, UnknownTermError
from owl2vec_spark.graph.tables import among
from owl2vec_spark.graph.vocabulary import BROADER, NARROWER
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Part
from owl2vec_spark.spark.graphs import GraphParts
from owl2vec_spark.storage.lists import read_rows
from owl2vec_spark.storage.location import Location

_TABLES = ("nodes", "aliases", "annotations")


class Finder:
    """An index of just the nodes that the terms so far may name. `ids` are those nodes' own."""

    def __init__(self, flow: Flow, graph: GraphParts, terms: Iterable[str]) -> None:
        self._flow, self._graph, self._terms = flow, graph, set[str]()
        self._learn({BROADER, *terms})

    def resolve(self, terms: list[str], source: str = "") -> Ints:
        self._learn(terms)
        nodes = [self.index.find(term) for term in terms]
        if unknown := [term for term, node in zip(terms, nodes, strict=True) if node is None]:
            # Each partition has its own near matches, and a message with some is longer.
            messages = self._step(_describe_unknown, list(dict.fromkeys(unknown)))["message"]
            raise UnknownTermError(source + max(messages, key=len))
        return self.ids[np.array(nodes, int)]

    def resolve_file(self, place: Location) -> Ints:
        """How a list reads depends on which cells are terms, so read it until that is known."""
        asked: set[str] = set()

        def knows(term: str) -> bool:
            asked.add(term)
            return self.index.knows(term)

        while True:
            try:
                terms = [row[0] for row in read_rows(place, knows)]
                if asked <= self._terms:
                    return self.resolve(terms, f"{place}: ")
                asked.update(terms)
            except InputError:
                if asked <= self._terms:
                    raise
            self._learn(asked)

    def id_of(self, predicate: str) -> Ints:
        """The id of skos:broader or skos:narrower, if the graph has it."""
        return self.ids[among(self._nodes["name"], [predicate])]

    def _learn(self, terms: Iterable[str]) -> None:
        while new := set(terms) - self._terms:
            self._terms |= new
            ids, *tables = zip(*self._step(_candidates, self._terms)["found"], strict=True)
            self.ids, (self._nodes, *others) = np.concatenate(ids), map(pa.concat_tables, tables)
            self.index = _index(self._nodes, others, self.ids, self._graph.prefixes)
            # An obsolete term's replacement has the obsolete IRI as an alias.
            terms = self._nodes["name"].filter(self._nodes["deprecated"]).to_pylist()

    def _step(self, step: Any, terms: Iterable[str]) -> dict[str, Any]:
        graph, tables = self._graph, self._graph.tables(*_TABLES)
        constants: dict[str, Any] = {"starts": graph.starts, "prefixes": graph.prefixes}
        return self._flow.step(step, tables, through_files=True, terms=terms, **constants)


def _index(nodes: pa.Table, others: list[pa.Table], ids: Ints, prefixes: Any) -> TermIndex:
    aliases, annotations = (
        table.drop(["node"]).append_column(
            "node", [np.searchsorted(ids, np.asarray(table["node"]))]
        )
        for table in others
    )
    return TermIndex(OntologyGraph(nodes, None, None, annotations, None, aliases, prefixes))


def _candidates(
    part: Part, terms: set[str], starts: list[int], prefixes: Any, **tables: pa.Table
) -> dict[str, Any]:
    nodes, *others = (tables[name] for name in _TABLES)
    ids = starts[part.number] + np.arange(len(nodes))
    index = _index(nodes, others, ids, prefixes)
    wanted = among(nodes["name"], [BROADER, NARROWER])
    wanted[[node for term in terms for node in index.candidates(term)]] = True
    others = [table.filter(np.isin(np.asarray(table["node"]), ids[wanted])) for table in others]
    return {"found": (ids[wanted], nodes.filter(wanted), *others)}


def _describe_unknown(
    part: Part, terms: list[str], starts: list[int], prefixes: Any, **tables: pa.Table
) -> dict[str, Any]:
    nodes, *others = (tables[name] for name in _TABLES)
    index = _index(nodes, others, starts[part.number] + np.arange(len(nodes)), prefixes)
    return {"message": str(index.unknown(terms))}
