"""The index that features are computed from: text, links, vectors, and tables that join them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow.compute as pc
from scipy import sparse

from owl2vec_spark.data.arrays import Floats, Ints, contiguous, unit_rows
from owl2vec_spark.kernels.retrieval import difference_counts
from owl2vec_spark.prediction.problem import Problem
from owl2vec_spark.prediction.ranker.matrices import Sparse, binary, top, transposed
from owl2vec_spark.prediction.ranker.structure import Structure
from owl2vec_spark.prediction.ranker.texts import Texts
from owl2vec_spark.text.weighting import centred, normalised

_ID_NEIGHBOURS = 8


@dataclass(frozen=True)
class Index:
    """One ontology, as the ranker reads it. The derived tables are computed at first use."""

    texts: Texts
    structure: Structure
    vectors: dict[str, Floats]
    is_candidate: np.ndarray
    is_new: np.ndarray  # known by its text alone
    series: Ints  # a number for each IRI less its final digits
    groups: tuple[str, ...]  # the `features` setting

    @classmethod
    def of(cls, problem: Problem, new: Ints, texts: Texts | None = None) -> "Index":
        """`new` are nodes known by their text alone. `texts` are the graph's, if at hand."""
        graph, vectors, groups = problem.graph, problem.vectors, problem.settings.features
        size, candidates = graph.nodes.num_rows, problem.candidates
        is_new, is_candidate = (np.isin(np.arange(size), nodes) for nodes in (new, candidates))
        stems = pc.replace_substring_regex(graph.nodes["name"], r"\d+$", "").dictionary_encode()
        spaces = {"words": vectors.word, "iris": vectors.iri * ~is_new[:, None]}
        return cls(
            texts or Texts.of(graph),
            Structure(graph.links, size, problem.task),
            {name: centred(matrix) for name, matrix in spaces.items() if "vector" in groups},
            is_candidate & ~is_new,
            is_new,
            np.where(is_new, -1, np.array(contiguous(stems).indices)),
            groups,
        )

    @cached_property
    def has_parent(self) -> np.ndarray:
        return self.structure.parents.getnnz(axis=1) > 0

    @cached_property
    def child_spaces(self) -> dict[str, Sparse]:
        """Words by nodes: the direction of the text of a node's children."""
        rows = {name: self.texts.spaces[name][0] for name in ("label", "text")}
        means = {name: normalised(self.structure.mean_child @ m) for name, m in rows.items()}
        return {name: transposed(top(mean, 100)) for name, mean in means.items()}

    @cached_property
    def child_vectors(self) -> dict[str, Floats]:
        return {name: unit_rows(self.structure.mean_child @ m) for name, m in self.vectors.items()}

    @cached_property
    def word_parents(self) -> Sparse:
        """Words by nodes: the share of the labels with a word that have that parent."""
        words = transposed(self.texts.label_words)
        return (
            sparse.diags(1 / (words @ self.has_parent + 1).astype("f4"))
            @ words
            @ self.structure.parents
        )

    @cached_property
    def word_successors(self) -> Sparse:
        """Words by words: how often a word in a child's label brings a new one into a parent's."""
        words = self.texts.label_words
        added = binary(self.structure.parents @ words) > words
        own = transposed(words)
        return sparse.diags(1 / (own @ self.has_parent + 1).astype("f4")) @ own @ binary(added)

    @cached_property
    def rewordings(self) -> dict[str, "Rewordings"]:
        links = {
            "parent": self.structure.parents,
            "ancestor": self.structure.known,
            "relation": self.structure.fillers,
        }
        return {name: Rewordings(self.texts.hashes, matrix) for name, matrix in links.items()}

    def id_neighbours(self, heads: Ints) -> Sparse:
        """The nodes with a parent whose IRIs come just before and after each head's."""
        placed = np.flatnonzero(self.has_parent)
        shape = (len(heads), len(self.series))
        steps = np.arange(1, _ID_NEIGHBOURS + 1)
        before = np.searchsorted(placed, heads)[:, None] - steps
        after = np.searchsorted(placed, heads, "right")[:, None] + steps - 1
        places = np.hstack([before, after])
        rows, slots = np.nonzero((places >= 0) & (places < len(placed)) & ~self.is_new[heads, None])
        nodes = placed[places[rows, slots]]
        return Sparse((1 / np.abs(nodes - heads[rows]).astype("f4"), (rows, nodes)), shape)


class Rewordings:
    """How many links change a label in each way, such as "glucose" to "hexose"."""

    def __init__(self, hashes: np.ndarray, links: Sparse) -> None:
        lower, upper = links.nonzero()
        self._hashes = hashes
        self._keys, counts = np.unique(hashes[lower] - hashes[upper], return_counts=True)
        self._counts = counts.astype(np.float32)

    def between(self, heads: Ints, tails: Ints) -> Floats:
        keys = self._hashes[heads] - self._hashes[tails]
        places = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        return self._counts[places] * (self._keys[places] == keys) if len(self._keys) else 0 * keys

    def of_all(self, heads: Ints) -> Floats:
        return difference_counts(
            self._hashes[heads], self._hashes, self._present, self._keys, self._counts
        )

    @cached_property
    def _present(self) -> np.ndarray:
        bits = np.zeros(2**23, bool)
        bits[self._keys >> np.uint64(41)] = True
        return np.packbits(bits, bitorder="little")
