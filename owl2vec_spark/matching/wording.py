"""How alike two names are, by their meaning, their spelling, and word by word."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from owl2vec_spark.data.arrays import Floats, Ints, Ragged, hash_rows, row_products
from owl2vec_spark.encoder.encoder import Encoder
from owl2vec_spark.text.subwords import Keys, scrambled, singular, word_keys
from owl2vec_spark.text.tokenizers import tokenize
from owl2vec_spark.text.weighting import presence, products

_ROMAN = "i ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi xvii xviii xix xx"
_ORDINAL = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_NUMERALS = {w: str(n) for words in (_ROMAN, _ORDINAL) for n, w in enumerate(words.split(), 1)}
# A word that tells one member of a series from the others: 2, 12b, B, alpha.
_MARK = re.compile(r".*\d.*|[a-zα-ω]\+*|alpha|beta|gamma|delta")
_NEGATION = re.compile(r"non\w*|not|without")
_MOST_WORDS = 24
# What the same words score in another order.
REORDERED = 0.97
# The share of a score that is lost to a contrast: of marks, of two words, or of a word with none.
_MARKED, _SWAPPED, _ADDED = 0.6, 0.25, 0.12


class Wording:
    """Names by number. `owners` are their terms, and `sides` those terms' ontologies."""

    def __init__(self, encoder: Encoder, texts: pa.Array, owners: Ints, sides: Ints) -> None:
        phrases, found = tokenize(texts, "scientific")
        plain = (_NUMERALS.get(word) or singular(word) for word in found.to_pylist())
        coded = pa.array(plain, pa.string()).dictionary_encode()
        words, listed = coded.dictionary, coded.dictionary.to_pylist()
        phrases = Ragged(phrases.bounds, np.asarray(coded.indices)[phrases.values])
        lists = pa.ListArray.from_arrays(phrases.bounds.astype("i4"), words.take(phrases.values))
        self.phrases, spaced = (
            phrases.where(phrases.places < _MOST_WORDS),
            pc.binary_join(lists, " "),
        )
        self.vectors, self._spellings = encoder.encode(spaced), encoder.spellings(spaced)
        self._word_vectors, self._word_spellings = encoder.encode(words), encoder.spellings(words)
        keys = word_keys(listed)
        self._weights = encoder.find(keys)[2] ** 2
        self._is_mark, self._is_negation = (
            np.array([bool(it.fullmatch(word)) for word in listed], np.int32)
            for it in (_MARK, _NEGATION)
        )
        # Two names are the same if they share either key. A space between digits still counts.
        apart = pc.replace_substring_regex(spaced, r"(\d) (\d)", r"\1_\2")
        self.letters = hash_rows(pa.table({"text": pc.replace_substring(apart, " ", "")}))
        self.bags = np.zeros(phrases.size, np.uint64)
        np.add.at(self.bags, phrases.owners, keys[phrases.values])
        self._present = presence(self.phrases, len(words))
        # A frame is a name less one word, or less the empty word, which is numbered last.
        framed = self.phrases.where((self.phrases.lengths > 1)[self.phrases.owners])
        framed = Ragged.joined(framed, Ragged.singletons(np.full(phrases.size, len(words))))
        frames = scrambled(self.bags[framed.owners] - np.append(keys, np.uint64(0))[framed.values])
        by_word = Ragged.grouped(framed.values, len(words) + 1)
        # Words by frames: those of each ontology, and those of each term.
        self._frames = [
            presence(
                Ragged(
                    by_word.bounds,
                    _numbered(frames + groups[framed.owners].astype("u8"))[by_word.values],
                )
            )
            for groups in (sides, owners)
        ]

    def are_same(self, left: Ints, right: Ints) -> Floats:
        """1 for the same letters, REORDERED for the same words, and otherwise 0."""
        reordered = REORDERED * (self.bags[left] == self.bags[right])
        same = np.where(self.letters[left] == self.letters[right], 1, reordered)
        return (same * (self.phrases.lengths[left] > 0)).astype(np.float32)

    def likeness(self, left: Ints, right: Ints, within_one: bool) -> tuple[Floats, Floats]:
        """Scores from 0 to 1, and the share of each that was left after a contrast."""
        measures = (
            row_products(self.vectors, left, right),
            products(self._spellings[left], self._spellings[right]),
            self._covered(left, right),
            self._covered(right, left),
        )
        scores = np.mean(measures, axis=0).clip(0, REORDERED)
        same = self.are_same(left, right)
        left_over = np.where(same, 1, 1 - self._contrasts(left, right, within_one))
        return np.maximum(scores * left_over, same), left_over

    def _covered(self, left: Ints, right: Ints) -> Floats:
        """The mean of how like each word on the left is to its best on the right, by rarity."""
        own = self.phrases.take(left)
        others = self.phrases.take(right[own.owners])
        pairs = own.values[others.owners].astype(np.int64) << 32 | others.values
        coded = pa.array(pairs).dictionary_encode()
        first, second = np.divmod(np.asarray(coded.dictionary), 2**32)
        spelt = products(self._word_spellings[first], self._word_spellings[second])
        alike = np.maximum(row_products(self._word_vectors, first, second), spelt)
        best, weights = others.maxima(alike[np.asarray(coded.indices)]), self._weights[own.values]
        total = np.bincount(own.owners, weights, own.size)
        covered = np.bincount(own.owners, best * weights, own.size) / np.maximum(total, 1e-9)
        return covered.astype(np.float32)

    def _contrasts(self, left: Ints, right: Ints, within_one: bool) -> Floats:
        """The share of its score that a pair loses for differing as two relatives would.

        That is in marks, by a negation, or by a word that the ontologies use to tell terms apart
        more than between synonyms. Within one ontology, any word is taken to, until shown not to.
        """
        ours, theirs = self._present[left], self._present[right]
        only = [(ours > theirs).tocsr(), (theirs > ours).tocsr()]
        counts = np.stack([words.getnnz(axis=1) for words in only])
        losses = np.full(len(left), _ADDED * within_one, np.float32)
        near = np.flatnonzero(counts.max(axis=0) == 1)
        empty = self._present.shape[1]
        differing = [np.append(it.indices, empty)[it.indptr[near]] for it in only]
        keys = np.where(counts[:, near], differing, empty).astype(np.int64)
        distinct, places = np.unique(keys[0] << 32 | keys[1], return_inverse=True)
        first, second = np.divmod(distinct, 2**32)
        anywhere, alike = (_shared(it, first, second) for it in self._frames)
        apart = np.maximum(anywhere - alike, 0)
        shares = (apart / (apart + 2 * alike + (0.01 if within_one else 1)))[places]
        losses[near] = shares * np.where(counts[:, near].all(axis=0), _SWAPPED, _ADDED)
        marks, negations = (
            [words @ it > 0 for words in only] for it in (self._is_mark, self._is_negation)
        )
        is_marked = marks[0] | marks[1] if within_one else marks[0] & marks[1]
        return np.where(is_marked | (negations[0] != negations[1]), _MARKED, losses)


def _numbered(keys: Keys) -> Ints:
    return np.asarray(pa.array(keys).dictionary_encode().indices)


def _shared(frames: sparse.csr_matrix, first: Ints, second: Ints) -> Floats:
    """How many frames each two words share. The rarer word's are looked up among the other's."""
    sizes = frames.getnnz(axis=1)
    rarer, other = np.where(sizes[first] <= sizes[second], [first, second], [second, first])
    own = Ragged(frames.indptr, frames.indices).take(rarer)
    if not len(own.values):
        return np.zeros(len(first), np.float32)
    found = np.asarray(frames[other[own.owners], own.values]).ravel()
    return np.bincount(own.owners, found, len(first)).astype(np.float32)
