"""Each entity's label, synonyms and definitions, as word stems and TF-IDF matrices."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from owl2vec_spark.data.arrays import Ints, Ragged
from owl2vec_spark.data.graph import OntologyGraph
from owl2vec_spark.data.terms import is_entity
from owl2vec_spark.prediction.ranker.matrices import Sparse, binary, transposed
from owl2vec_spark.text.lexicon import Lexicon
from owl2vec_spark.text.weighting import idf, normalised, presence

_WORDS_IN_A_TEXT = 200
# In a large ontology, a letter triple or defining word in more texts than this is slow to match
# and tells little.
_COMMON = 4000


@dataclass(frozen=True)
class Texts:
    """Lists of word stems, a list for each node."""

    stems: pa.Array
    labels: Ragged
    synonyms: Ragged
    definitions: Ragged  # definitions first, then comments and other text

    @classmethod
    def of(cls, graph: OntologyGraph) -> "Texts":
        lexicon = Lexicon.of(graph, "scientific")
        singular = pc.replace_substring_regex(lexicon.words, r"^(..+)ies$", r"\1y")
        stems = pc.replace_substring_regex(singular, r"^(..+[^su])s$", r"\1").dictionary_encode()
        stem_of, entities = np.array(stems.indices), is_entity(graph.nodes)

        def trimmed(bounds: Ints, words: Ints) -> Ragged:
            lists = Ragged(bounds, stem_of[words])
            owners = lists.owners
            return lists.where(
                entities[owners] & (np.arange(len(words)) - bounds[owners] < _WORDS_IN_A_TEXT)
            )

        def joined(*roles: str) -> Ragged:
            rows = np.flatnonzero(pc.is_in(graph.annotations["role"], pa.array(roles)))
            bounds, order = Ragged.grouped(np.array(graph.annotations["node"])[rows], len(entities))
            return trimmed(*Ragged(bounds, rows[order]).expand(lexicon.texts))

        return cls(
            stems.dictionary,
            trimmed(*lexicon.labels),
            joined("synonym"),
            joined("definition", "text"),
        )

    def _has(self, lists: Ragged) -> Sparse:
        return presence(lists, len(self.stems))

    @cached_property
    def label_words(self) -> Sparse:
        return self._has(self.labels)

    @cached_property
    def name_words(self) -> Sparse:
        return binary(self.label_words + self._has(self.synonyms))

    @cached_property
    def all_words(self) -> Sparse:
        return binary(self.name_words + self._has(self.definitions))

    @cached_property
    def weighted_labels(self) -> Sparse:
        return (self.label_words @ sparse.diags(idf(self.label_words))).sorted_indices()

    @cached_property
    def label_shares(self) -> Sparse:
        """Words by nodes: each word's share of a label's weight."""
        return transposed(normalised(self.weighted_labels, 1))

    @cached_property
    def spaces(self) -> dict[str, tuple[Sparse, Sparse]]:
        """TF-IDF rows of length 1, and their transpose, for each way to compare two entities."""
        from sklearn.feature_extraction.text import CountVectorizer

        triples = CountVectorizer(analyzer="char_wb", ngram_range=(3, 3), dtype=np.float32)
        letters = binary(self.label_words @ triples.fit_transform(self.stems.to_pylist()))
        named = {
            "label": _unit(self.label_words),
            "names": _unit(self.name_words + self.label_words),
            "letters": _unit(letters, _COMMON),
            "text": _unit(self.all_words, _COMMON),
        }
        return {name: (rows, transposed(rows)) for name, rows in named.items()}

    @cached_property
    def hashes(self) -> np.ndarray:
        """A label's hash is the sum of its words', so two labels' difference names a rewording."""
        words = np.random.default_rng(0).integers(2**64, size=len(self.stems), dtype=np.uint64)
        sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(words[self.labels.values])])
        return np.diff(sums[self.labels.bounds])


def _unit(matrix: Sparse, common: float = np.inf) -> Sparse:
    rare = np.bincount(matrix.indices, minlength=matrix.shape[1]) <= common
    return normalised(matrix @ sparse.diags(idf(matrix) * rare))
