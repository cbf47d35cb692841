"""Texts as bags of words, and words as character n-grams. Each is known by a 64-bit key.

The keys are stored in runs, so they must never change. They are made without numba, whose import
would double the time of a search.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from owl2vec_spark.data.arrays import Ragged
from owl2vec_spark.text.tokenizers import tokenize

Keys = NDArray[np.uint64]

MOST_WORDS = 60
_MOST_LETTERS = 40
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
# Han and kana begin here. The tokenizer makes a word of each, so a pair of them is nearer to one.
_UNSPACED = 0x3040


def scrambled(keys: Keys) -> Keys:
    """SplitMix64's step."""
    keys = keys + _GOLDEN
    keys = (keys ^ (keys >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ (keys >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return keys ^ (keys >> np.uint64(31))


def random_rows(keys: Keys, size: int) -> NDArray[np.float32]:
    """For each key, always the same uniform numbers, of mean 0 and variance 1."""
    draws = scrambled(keys[:, None] + np.arange(-(-size // 8), dtype=np.uint64) * _GOLDEN)
    return (draws.view(np.int8)[:, :size] + np.float32(0.5)) / np.float32(73.9)


class Bags(NamedTuple):
    texts: Ragged  # for each text, the numbers of its words
    keys: Keys  # of each word
    grams: Ragged  # for each word, the keys of its n-grams

    @classmethod
    def of(cls, texts: pa.Array | pa.ChunkedArray, gram_length: int = 4) -> "Bags":
        phrases, words = tokenize(texts, "scientific")
        phrases = phrases.where(phrases.places < MOST_WORDS)
        letters = _letters(words.to_pylist())
        keys, grams = _keys(letters), _grams(letters, gram_length)

        is_unspaced = (letters.lengths == 3) & (
            letters.values[letters.bounds[:-1] + 1] >= _UNSPACED
        )
        is_unspaced = is_unspaced[phrases.values]
        follows = (phrases.places > 0) & is_unspaced & np.roll(is_unspaced, 1)
        ends = np.flatnonzero(follows)
        pairs = scrambled(keys[phrases.values[ends - 1]]) ^ keys[phrases.values[ends]]
        pairs, numbers = np.unique(pairs, return_inverse=True)
        paired = Ragged(phrases.where(follows).bounds, numbers + len(keys))
        none = Ragged.of(np.zeros(len(pairs), int), grams.values[:0])
        return cls(
            Ragged.joined(phrases, paired), np.concatenate([keys, pairs]), Ragged.stack(grams, none)
        )


def word_keys(words: list[str]) -> Keys:
    return _keys(_letters(words))


def singular(word: str) -> str:
    """English's regular plurals lose their ending. Another word that loses one is still itself."""
    if len(word) < 4 or word[-1] != "s" or word.endswith(("ss", "us", "is")):
        return word
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    return word[:-2] if word.endswith(("ches", "shes", "sses", "xes", "oes")) else word[:-1]


def _keys(letters: Ragged) -> Keys:
    marked = letters.values + (letters.places.astype(np.uint64) << np.uint64(32))
    return np.add.reduceat(scrambled(marked), letters.bounds[:-1])


def _letters(words: list[str]) -> Ragged:
    """Each word's code points, between < and >."""
    marked = [f"<{singular(word)[:_MOST_LETTERS]}>" for word in words]
    points = np.frombuffer("".join(marked).encode("utf-32-le"), np.uint32)
    return Ragged.of(np.fromiter(map(len, marked), int, len(marked)), points.astype(np.uint64))


def _grams(letters: Ragged, length: int) -> Ragged:
    keys = letters.values
    for shift in range(1, length):
        keys = scrambled(keys) + np.roll(letters.values, -shift)
    fits = letters.places + length <= letters.lengths[letters.owners]
    return Ragged(letters.bounds, scrambled(keys)).where(fits)
