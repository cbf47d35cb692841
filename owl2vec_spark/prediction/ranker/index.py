"""The index that features are computed from: text, links, vectors, and tables that join them."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data.arrays import Ints, contiguous, unit_rows
from owl2vec_spark.data.graph import OntologyGraph
from owl2vec_spark.prediction.ranker.matrices import (
    Sparse,
    binary,
    scaled_rows,
    transposed,
    trimmed,
)
from owl2vec_spark.prediction.ranker.phrases import Names, Replacements, Rewordings
from owl2vec_spark.prediction.ranker.structure import Structure
from owl2vec_spark.prediction.ranker.texts import Texts
from owl2vec_spark.prediction.ranker.vectors import Encoded, Vectors
from owl2vec_spark.prediction.tasks import Task
from owl2vec_spark.text.weighting import normalised

# A word leads to this many nodes at most: those in whose text it weighs most.
_NODES_OF_A_WORD = 300
# A name in a label is replaced by those of ancestors that have up to this many fewer of their own.
_MOST_STEPS_UP = 10
# In the search for a parent by its family, the worth of log(1 + its children, up to 8).
_PRIOR = 0.1


class Heads(NamedTuple):
    """Terms to rank for."""

    texts: Texts
    vectors: Encoded | None  # a row for each of those of `texts`
    rows: Ints  # which of them; for known terms, these are nodes
    are_new: bool

    def some(self, which: slice | Ints) -> "Heads":
        return self._replace(rows=self.rows[which])


class Index:
    """One ontology, as the ranker reads it. It holds numbers, and none of the text."""

    def __init__(
        self,
        graph: OntologyGraph,
        texts: Texts,
        vectors: Vectors | None,
        candidates: Ints,
        task: Task,
        groups: tuple[str, ...],
    ) -> None:
        """`groups` is the `features` setting. Only candidates and nodes with a parent are seen."""
        size, self.texts, self.vectors, self.groups = len(graph.nodes), texts, vectors, groups
        self.structure = structure = Structure(graph.links, size, task)
        self.is_candidate = np.isin(np.arange(size), candidates)
        self.has_parent = structure.counts["parents"] > 0
        self.is_visible = is_visible = self.is_candidate | self.has_parent
        self.placed = np.flatnonzero(self.has_parent)
        self.commonest = candidates[
            np.argsort(-structure.counts["children"][candidates], kind="stable")
        ]
        self.is_seen = texts.spaces["text"].T @ is_visible > 0
        if "ids" in groups:
            names = graph.nodes["name"]
            stems = pc.replace_substring_regex(names, r"\d+$", "").dictionary_encode()
            self.series = np.array(contiguous(stems).indices)
            digits = pc.extract_regex(contiguous(names), r"(?P<digits>\d{1,15})$")
            self.numbers = np.array(
                pc.struct_field(digits, "digits").fill_null("0").cast(pa.int64())
            )
        if "text" in groups:
            self._index_texts()
        if vectors:
            self.own = vectors.nodes.whole * is_visible[:, None]
            self.of_children = unit_rows(structure.mean_child @ self.own)
            self.parents = np.flatnonzero(self.is_candidate & (structure.counts["children"] > 0))
            children = structure.counts["children"][self.parents]
            self.priors = _PRIOR * np.log1p(children.clip(max=8), dtype=np.float32)
            # A family is a class's own direction and its children's, in equal parts.
            self.families = unit_rows(self.own[self.parents] + self.of_children[self.parents])

    def _index_texts(self) -> None:
        texts, structure = self.texts, self.structure

        def by_word(matrix: Sparse) -> Sparse:
            return trimmed(transposed(scaled_rows(matrix, self.is_visible)), _NODES_OF_A_WORD)

        # Each word's share of the weight of a label.
        self.shares = normalised(texts.spaces["label"], 1)
        self.spaces = texts.spaces | {
            f"{name} of children": trimmed(
                normalised(structure.mean_child @ texts.spaces[name]), 60
            )
            for name in ("label", "text")
        }
        self.by_word = {name: by_word(it) for name, it in self.spaces.items()}
        self.by_word["shares"] = by_word(self.shares)
        self.words = words = binary(texts.spaces["label"])
        having = scaled_rows(transposed(words), 1 / (1 + words.T @ self.has_parent))
        # Words by nodes: the share of the labels with a word that have that parent.
        self.word_parents = trimmed(having @ structure.parents, 100)
        # Words by words: how often a word in a child's label brings another into a parent's.
        self.word_successors = trimmed(
            having @ binary(binary(structure.parents @ words) > words), 100
        )
        self.names = Names(texts, self.is_visible)
        # A near ancestor weighs more than a far one.
        depths = structure.counts["ancestors"].astype(np.float32)
        nearness = (structure.above - structure.same).tocsr()
        lower, upper = nearness.nonzero()
        nearness.data = 1 / np.maximum(1, depths[lower] - depths[upper])
        nearness.data[nearness.data < 1 / _MOST_STEPS_UP] = 0
        self.replacements = {
            "rewording": Replacements.of_links(texts, structure.parents),
            "generalised": Replacements.of_names(
                texts, trimmed(nearness.maximum(structure.up), 2 * _MOST_STEPS_UP)
            ),
        }
        links = {
            "parent": structure.parents,
            "ancestor": structure.known,
            "relation": structure.fillers,
        }
        self.rewordings = {name: Rewordings(texts.hashes, it) for name, it in links.items()}

    def known(self, nodes: Ints) -> Heads:
        return Heads(self.texts, self.vectors and self.vectors.nodes, nodes, False)

    def new(self, labels: pa.Array, definitions: pa.Array) -> Heads:
        """Terms that are known by their text alone. A definition may be empty."""
        rows = np.arange(len(labels))
        vectors = self.vectors and Encoded.of(self.vectors.encoder, labels, definitions)
        return Heads(self.texts.of_new(labels, definitions, self.is_seen), vectors, rows, True)
