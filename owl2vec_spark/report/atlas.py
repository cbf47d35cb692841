"""The data behind the map and the term search, as the page's script reads it."""

from collections import defaultdict
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data import hierarchy
from owl2vec_spark.data.arrays import Ints, contiguous, to_matrix, unit_rows
from owl2vec_spark.data.namespaces import contract
from owl2vec_spark.data.terms import is_entity
from owl2vec_spark.model import OWL2VecModel
from owl2vec_spark.model.neighbours import among
from owl2vec_spark.report.branches import find_branches, upward_edges
from owl2vec_spark.report.layout import lay_out
from owl2vec_spark.report.suggested import Suggestions

MOST_TERMS = 50_000
_GONE = "not in this version"
_NEIGHBOURS_LISTED = 10
_NEIGHBOURS_FOR_LAYOUT = 30


class Atlas:
    """Terms by number. Those on the map come first, then those that the page only mentions."""

    def __init__(self, model: OWL2VecModel, suggestions: Suggestions) -> None:
        self._model, self._graph, self._suggestions = model, model.graph, suggestions
        self._rows = _sample(model.table["iri"], list(suggestions))
        self._nodes = model.nodes[self._rows]
        self.iris = contiguous(model.table["iri"].take(self._rows))
        self._numbers = {iri: number for number, iri in enumerate(self.iris.to_pylist())}

    def data(self, former: dict[str, str]) -> dict[str, Any]:
        """`former` has the labels of terms that a refresh took away, by IRI."""
        data, links = self._places() | self._branches() | self._texts(), self._graph.links
        same, up = hierarchy.pairs(links, "equivalent"), upward_edges(links)
        up = up[~np.isin(hierarchy.keys(up), hierarchy.keys(same))]
        genus = hierarchy.pairs(links, "conjunct", "type_conjunct")
        genus = genus[~np.isin(hierarchy.keys(genus), hierarchy.keys(up))]
        data |= {"parents": self._linked(up), "genus": self._linked(genus)}
        data["equivalents"] = self._linked(same)
        for iri in former:
            self._number(iri)
        data["suggestions"] = self._suggested()
        # Last, since the others add the terms that they mention.
        return data | self._names(former)

    def _number(self, name: str) -> int:
        return self._numbers.setdefault(name, len(self._numbers))

    def _places(self) -> dict[str, Any]:
        vectors = to_matrix(self._model.table["vector"].take(self._rows))
        vectors[~np.isfinite(vectors).all(axis=1)] = 0
        neighbours = among(unit_rows(vectors), _NEIGHBOURS_FOR_LAYOUT)
        x, y = lay_out(vectors, neighbours).round(5).T.tolist()
        rows, cosines = (array[:, :_NEIGHBOURS_LISTED] for array in neighbours)
        return {
            "x": x,
            "y": y,
            "neighbours": rows.tolist(),
            "cosines": cosines.astype(float).round(3).tolist(),
        }

    def _branches(self) -> dict[str, Any]:
        found = find_branches(upward_edges(self._graph.links), self._model.rows >= 0)
        labels = (self._graph.nodes["label"][head].as_py() for head in found.heads)
        return {
            "branches": [
                {"label": label, "isRest": is_rest}
                for label, is_rest in zip(labels, found.is_rest, strict=True)
            ],
            "branch": found.of_node[self._nodes].tolist(),
            "size": found.sizes[self._nodes].tolist(),
        }

    def _by_term(self, nodes: pa.ChunkedArray, values: pa.ChunkedArray) -> dict[int, list[str]]:
        """The values that belong to each term on the map."""
        numbers = pc.index_in(nodes, pa.array(self._nodes, nodes.type))
        kept = values.filter(numbers.is_valid()).to_pylist()
        grouped = defaultdict(list)
        for number, value in zip(numbers.drop_null().to_pylist(), kept, strict=True):
            grouped[number].append(value)
        return grouped

    def _texts(self) -> dict[str, Any]:
        graph, texts = self._graph, {}
        for role in ("definition", "synonym", "text"):
            rows = graph.annotations.filter(pc.equal(graph.annotations["role"], role))
            texts[f"{role}s"] = self._by_term(rows["node"], rows["text"])
        # Many ontologies describe a term in a comment alone.
        texts["definitions"] = texts.pop("texts") | texts["definitions"]
        aliases = self._by_term(graph.aliases["node"], graph.aliases["alias"])
        texts["aliases"] = {
            number: list(dict.fromkeys(contract(iri, graph.prefixes) for iri in iris))
            for number, iris in aliases.items()
        }
        return texts

    def _linked(self, edges: Ints) -> dict[int, list[int]]:
        names = self._by_term(
            pa.chunked_array([edges[:, 0]]), self._graph.nodes["name"].take(edges[:, 1])
        )
        return {n: [self._number(name) for name in dict.fromkeys(its)] for n, its in names.items()}

    def _suggested(self) -> dict[int, list[list[Any]]]:
        terms = list(self._suggestions)
        has_vector = pc.is_in(pa.array(terms, pa.string()), contiguous(self._model.table["iri"]))
        # A term with no vector is a new one, which is not on the map and can still be looked up.
        new = [term for term, has in zip(terms, has_vector.to_pylist(), strict=True) if not has]
        shown = [term for term in self.iris.to_pylist() if term in self._suggestions]
        return {
            self._number(term): [
                [self._number(it.iri), float(f"{it.score:.3g}"), it.relation, it.evidence]
                for it in self._suggestions[term]
            ]
            for term in shown + new[:MOST_TERMS]
        }

    def _names(self, former: dict[str, str]) -> dict[str, Any]:
        names = pa.array(list(self._numbers), pa.string())
        entities = self._graph.nodes.filter(is_entity(self._graph.nodes))
        found = entities.take(pc.index_in(names, contiguous(entities["name"])))
        # A new term is known by its label. A sheet may also be older than the run.
        kinds = pc.if_else(pc.match_substring_regex(names, r"^(\S+://|urn:)"), _GONE, "new term")
        labels = pa.array(map(former.get, self._numbers), pa.string())
        return {
            "iri": list(self._numbers),
            "curie": [contract(name, self._graph.prefixes) for name in self._numbers],
            "label": pc.coalesce(labels, found["label"], names).to_pylist(),
            "kind": pc.coalesce(found["kind"], kinds).to_pylist(),
        }


def _sample(iris: pa.ChunkedArray, wanted: list[str]) -> Ints:
    """The rows on the map: all, or a random sample that takes the wanted IRIs first."""
    order = np.random.default_rng(0).random(len(iris))
    order -= np.array(pc.is_in(iris, pa.array(wanted, pa.string())))
    return np.sort(np.argsort(order)[:MOST_TERMS])
