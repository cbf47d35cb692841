"""A text's vector: the weighted sum of the rows of its words and their n-grams."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse

from owl2vec_spark.data import schemas
from owl2vec_spark.data.arrays import Floats, Ints, Ragged, unit_rows
from owl2vec_spark.data.quantised import Quantised
from owl2vec_spark.encoder.sentences import sentence_vectors
from owl2vec_spark.text.subwords import Bags, Keys, random_rows
from owl2vec_spark.text.weighting import normalised, presence

# The deviation of a row's numbers before training.
SPREAD = 0.1
# The weight of a word's n-grams together, beside 1 for its own row.
_GRAMS = 0.6
# The weight of a sentence model's vector, beside 1 for ours.
_SENTENCES = 1.0
SIZE = 96
_TEXTS_AT_ONCE = 200_000


class Features(NamedTuple):
    """Which words each text has, and which features each word has: itself, and its n-grams."""

    texts: sparse.csr_matrix
    words: sparse.csr_matrix
    keys: Keys  # of the features, sorted
    own: Ints  # the feature that each word is

    @classmethod
    def of(cls, texts: pa.Array | pa.ChunkedArray) -> "Features":
        bags = Bags.of(texts)
        size = len(bags.keys)
        keys, numbers = np.unique(np.append(bags.keys, bags.grams.values), return_inverse=True)
        own = presence(Ragged.singletons(numbers[:size]), len(keys))
        grams = normalised(presence(Ragged(bags.grams.bounds, numbers[size:]), len(keys)))
        return cls(presence(bags.texts, size), own + _GRAMS * grams, keys, numbers[:size])

    def weighted(self, weights: Floats) -> sparse.csr_matrix:
        """`texts`, from a weight for each feature."""
        texts = self.texts.copy()
        texts.data = weights[self.own][texts.indices]
        return normalised(texts)


@dataclass(frozen=True)
class Encoder:
    """A feature that the table lacks keeps the row that it would have started training from."""

    keys: Keys  # sorted
    weights: Floats  # the root of each feature's inverse document frequency
    rows: Quantised
    sentence_model: str | None = None

    @classmethod
    def from_table(cls, table: pa.Table, sentence_model: str | None = None) -> "Encoder":
        keys = np.asarray(table["key"]).view(np.uint64)
        return cls(keys, np.asarray(table["weight"]), Quantised.from_table(table), sentence_model)

    def table(self) -> pa.Table:
        columns = {"key": self.keys.view(np.int64), "weight": self.weights} | self.rows.columns()
        return pa.table(columns, schema=schemas.ENCODER)

    def extended(self, other: "Encoder") -> "Encoder":
        """With the features of another, which are none of its own."""
        keys, weights = np.append(self.keys, other.keys), np.append(self.weights, other.weights)
        codes = np.vstack([self.rows.codes, other.rows.codes])
        scales, order = np.append(self.rows.scales, other.rows.scales), np.argsort(keys)
        return Encoder(keys[order], weights[order], Quantised(codes[order], scales[order]))

    def find(self, keys: Keys) -> tuple[Ints, np.ndarray, Floats]:
        """Each feature's row, whether it has one, and its weight. An unknown one is the rarest."""
        rows = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        known = self.keys[rows] == keys
        return rows, known, np.where(known, self.weights[rows], self.weights.max())

    def encode(self, texts: pa.Array | pa.ChunkedArray) -> Floats:
        """Unit vectors. A text with no word gives zeros."""
        vectors = np.empty((len(texts), SIZE), np.float32)
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            some = slice(start, start + _TEXTS_AT_ONCE)
            vectors[some] = self._sums(Features.of(texts[some]))
        if self.sentence_model is None:
            return vectors
        more = sentence_vectors(self.sentence_model, texts) * vectors.any(axis=1, keepdims=True)
        return unit_rows(np.hstack([vectors, _SENTENCES * more]))

    def spellings(self, texts: pa.Array) -> sparse.csr_matrix:
        """The texts as unit rows of n-grams, whose products know nothing of meaning."""
        bags = Bags.of(texts, gram_length=3)
        numbers = np.unique(bags.grams.values, return_inverse=True)[1]
        grams = normalised(presence(Ragged(bags.grams.bounds, numbers)))
        weights = sparse.diags(self.find(bags.keys)[2])
        return normalised(presence(bags.texts, len(bags.keys)) @ weights @ grams)

    def _sums(self, features: Features) -> Floats:
        rows, known, weights = self.find(features.keys)
        matrix = self.rows.take(rows)
        matrix[~known] = SPREAD * random_rows(features.keys[~known], SIZE)
        return unit_rows(features.weighted(weights) @ (features.words @ matrix))
