"""Terms' labels, synonyms and definitions, as lists of words and as TF-IDF matrices."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data.arrays import Floats, Ints, Ragged, contiguous
from owl2vec_spark.data.graph import OntologyGraph
from owl2vec_spark.data.terms import is_entity
from owl2vec_spark.prediction.ranker.matrices import Keys, Sparse, binary
from owl2vec_spark.text.subwords import Bags, scrambled
from owl2vec_spark.text.weighting import idf, normalised, presence

_WORDS_IN_A_TEXT = 120
# N-grams of letters and pairs of words share this many columns, by their hashes.
_LETTER_COLUMNS = 2**17


@dataclass(frozen=True)
class Texts:
    """Some terms' words, by an ontology's numbers for them. Word 0 is any that it lacks."""

    words: Keys
    weights: dict[str, Floats]  # each space's inverse document frequencies, in the ontology
    labels: Ragged
    synonyms: Ragged  # a term's synonyms, end to end
    definitions: Ragged  # its definitions, and then its comments and other text
    names: Ragged  # for each term, the hashes of its label and of each synonym
    spaces: dict[str, Sparse]  # TF-IDF rows of length 1, for each way to compare two terms

    @classmethod
    def of(cls, graph: OntologyGraph) -> "Texts":
        entities = is_entity(graph.nodes)
        texts = graph.annotations.filter(entities[np.asarray(graph.annotations["node"])])
        return cls._read(pc.if_else(entities, graph.nodes["label"], ""), texts)

    def of_new(self, labels: pa.Array, definitions: pa.Array, is_seen: np.ndarray) -> "Texts":
        """The texts of terms that the ontology lacks. It has the words that are `is_seen`."""
        texts = {"node": np.arange(len(labels)), "role": pa.repeat("definition", len(labels))}
        return self._read(labels, pa.table(texts | {"text": definitions}), self, is_seen)

    @classmethod
    def _read(
        cls,
        labels: pa.Array,
        texts: pa.Table,
        known: "Texts | None" = None,
        is_seen: np.ndarray | None = None,
    ) -> "Texts":
        size, owners = len(labels), np.asarray(texts["node"])
        bags = Bags.of(pa.concat_arrays([contiguous(labels), contiguous(texts["text"])]))
        words = known.words if known else Keys(bags.keys)
        numbers = (
            words[bags.keys] if is_seen is None else words[bags.keys] * is_seen[words[bags.keys]]
        )
        phrases = Ragged(bags.texts.bounds, numbers[bags.texts.values])

        def rows_of(*roles: str) -> Ragged:
            rows = np.flatnonzero(pc.is_in(texts["role"], pa.array(roles)))
            bounds, order = Ragged.grouped(owners[rows], size)
            return Ragged(bounds, size + rows[order])

        def joined(rows: Ragged) -> Ragged:
            lists = rows.expand(phrases)
            return lists.where(lists.places < _WORDS_IN_A_TEXT)

        own, others = Ragged.singletons(np.arange(size)), rows_of("synonym")
        lists = joined(own), joined(others), joined(rows_of("definition", "text"))
        label, synonyms, definitions = (presence(it, words.size) for it in lists)
        counts = {
            "label": label,
            "names": binary(label + synonyms) + label,
            "text": binary(label + synonyms + definitions),
            "letters": _letters(own.expand(bags.texts), bags),
            "opening": _hashed(
                *_word_pairs(
                    lists[2].where(lists[2].places < 16),
                    np.arange(words.size, dtype=np.uint64) + np.uint64(1),
                )
            ),
        }
        weights = known.weights if known else {name: idf(it) for name, it in counts.items()}
        for name, matrix in counts.items():
            matrix.data *= weights[name][matrix.indices]
        names = Ragged.joined(own, others)
        names = Ragged(names.bounds, phrase_hashes(phrases)[names.values])
        return cls(words, weights, *lists, names, {n: normalised(it) for n, it in counts.items()})

    @property
    def hashes(self) -> np.ndarray:
        """Of the labels."""
        return self.names.values[self.names.bounds[:-1]]


def _letters(labels: Ragged, bags: Bags) -> Sparse:
    return _hashed(labels.expand(bags.grams), *_word_pairs(labels, bags.keys))


def _word_pairs(texts: Ragged, keys: np.ndarray) -> tuple[Ragged, Ragged]:
    """The keys of each text's pairs of neighbouring words, and that of its last word."""
    own, is_first = keys[texts.values], texts.places == 0
    pairs = scrambled(scrambled(np.roll(own, 1) * ~is_first) ^ own)
    return Ragged(texts.bounds, pairs), Ragged(texts.bounds, scrambled(~own)).where(
        np.roll(is_first, -1)
    )


def _hashed(*parts: Ragged) -> Sparse:
    bounds, keys = Ragged.joined(*parts)
    return presence(Ragged(bounds, (keys % _LETTER_COLUMNS).astype(np.int32)), _LETTER_COLUMNS)


def running_hashes(words: Ints) -> np.ndarray:
    """A phrase's hash is the sum of its words', so two phrases' difference names a rewording."""
    return np.concatenate([np.zeros(1, np.uint64), np.cumsum(scrambled(words.astype(np.uint64)))])


def phrase_hashes(phrases: Ragged) -> np.ndarray:
    return np.diff(running_hashes(phrases.values)[phrases.bounds])
