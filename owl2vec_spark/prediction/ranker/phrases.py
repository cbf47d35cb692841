"""Finding terms by changing a phrase in a label, as "glucose binding" gives "hexose binding"."""

from typing import NamedTuple

import numpy as np

from owl2vec_spark.data.arrays import Floats, Ints, Ragged
from owl2vec_spark.prediction.ranker.matrices import Keys, Rows, Sparse, binary, padded, trimmed
from owl2vec_spark.prediction.ranker.texts import Texts, phrase_hashes, running_hashes

_LONGEST_PHRASE, _MOST_REPLACEMENTS = 9, 24


class Phrases(NamedTuple):
    """Every run of words in some texts, and the empty run."""

    hashes: Ragged
    shares: Floats  # of the text's words

    @classmethod
    def of(cls, texts: Ragged) -> "Phrases":
        left = np.repeat(texts.lengths, texts.lengths) - texts.places
        runs = Ragged.of(counts := np.minimum(left, _LONGEST_PHRASE), np.empty(counts.sum()))
        starts, sizes, sums = runs.owners, runs.places + 1, running_hashes(texts.values)
        bounds, none = runs.bounds[texts.bounds], np.zeros(texts.size, np.uint64)
        hashes = Ragged(bounds, sums[starts + sizes] - sums[starts])
        shares = Ragged(bounds, sizes / texts.lengths[hashes.owners])
        hashes, shares = (Ragged.joined(it, Ragged.singletons(none)) for it in (hashes, shares))
        return cls(hashes, shares.values.astype(np.float32))


class Names:
    """The nodes that have each label or synonym."""

    def __init__(self, texts: Texts, is_visible: np.ndarray) -> None:
        names = texts.names.where(is_visible[texts.names.owners] & (texts.names.values > 0))
        self._keys = Keys(names.values)
        weights = np.where(names.places == 0, 1, 0.5)
        entries, shape = (self._keys[names.values], names.owners), (self._keys.size, names.size)
        self._nodes = trimmed(Sparse((weights, entries), shape).minimum(1), 3)

    def find(self, hashes: Ragged, weights: Floats, count: int) -> Rows:
        """For each list of weighted hashes, the nodes that they name."""
        numbers = self._keys[hashes.values]
        found = Ragged(hashes.bounds, numbers).where(numbers > 0)
        return padded(found, weights[numbers > 0]).times(self._nodes, count)


class Replacements:
    """For some phrases, those that may stand in their place, each with a weight."""

    def __init__(self, old: np.ndarray, rows: Ints, choices: Sparse, new: np.ndarray) -> None:
        """Each of the `old` hashes has a row of `choices`, whose columns have the `new` ones."""
        self._keys, self._choices, self._new = Keys(old), choices, new
        self._rows = np.full(self._keys.size, -1, np.int32)
        self._rows[self._keys[old]] = rows

    @classmethod
    def of_links(cls, texts: Texts, links: Sparse) -> "Replacements":
        """What links drop from a label and add to it. The weight is how often that holds."""
        (lower, upper), words = links.nonzero(), binary(texts.spaces["label"])
        dropped = words[lower] > words[upper]
        old = phrase_hashes(Ragged(dropped.indptr, dropped.indices))
        new = texts.hashes[upper] - texts.hashes[lower] + old
        _, firsts, counts = np.unique(
            old * np.uint64(3) + new, return_index=True, return_counts=True
        )
        # No more labels have a phrase than have its rarest word.
        having = np.bincount(words.indices, minlength=words.shape[1])
        rarities = Ragged(dropped.indptr, dropped.indices).maxima(1 / (1 + having[dropped.indices]))
        rarities[rarities == 0] = 1 / (1 + len(lower))
        old, rows = np.unique(old[firsts], return_inverse=True)
        entries = counts * rarities[firsts], (rows, np.arange(len(rows)))
        choices = trimmed(Sparse(entries, (len(old), len(rows))), _MOST_REPLACEMENTS)
        return cls(old, np.arange(len(old)), choices, new[firsts])

    @classmethod
    def of_names(cls, texts: Texts, above: Sparse) -> "Replacements":
        """Each name, by the labels of the nodes that are above its own."""
        # Where several nodes have a name, the last counts, so labels come after synonyms.
        rows = np.argsort(texts.names.places == 0, kind="stable")
        rows = rows[
            (texts.names.values[rows] > 0) & (above.getnnz(axis=1)[texts.names.owners[rows]] > 0)
        ]
        return cls(texts.names.values[rows], texts.names.owners[rows], above, texts.hashes)

    def applied(self, hashes: np.ndarray, phrases: Phrases) -> tuple[Ragged, Floats]:
        """The hashes that each label's becomes, and their weights."""
        rows = self._rows[self._keys[phrases.hashes.values]]
        found, choices = phrases.hashes.where(rows >= 0), self._choices[rows[rows >= 0]]
        rests = np.repeat(hashes[found.owners] - found.values, np.diff(choices.indptr))
        changed = Ragged(choices.indptr[found.bounds], rests + self._new[choices.indices])
        return changed, choices.data


class Rewordings:
    """How many links change a label in each way."""

    def __init__(self, hashes: np.ndarray, links: Sparse) -> None:
        lower, upper = links.nonzero()
        changes = hashes[lower] - hashes[upper]
        self._keys = Keys(changes)
        self._counts = np.bincount(self._keys[changes], minlength=self._keys.size).astype("f4")

    def __getitem__(self, changes: Ints) -> Floats:
        return self._counts[self._keys[changes]]
