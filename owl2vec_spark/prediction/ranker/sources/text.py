"""Evidence from labels, synonyms and definitions."""

from functools import partial

import numpy as np

from owl2vec_spark.data.arrays import Ints, Ragged
from owl2vec_spark.kernels.retrieval import other_words, phrase_matches
from owl2vec_spark.prediction.ranker.block import NOMINATED, Block, Features
from owl2vec_spark.prediction.ranker.matrices import Rows
from owl2vec_spark.prediction.ranker.phrases import Phrases


def add(block: Block) -> None:
    index, structure, (texts, _, rows, _) = block.index, block.structure, block.heads
    own = {name: Rows.of(matrix, rows, 64) for name, matrix in texts.spaces.items()}
    for name, matrix in index.spaces.items():
        words = own[name.removesuffix(" of children")]
        found = words.first(12).times(index.by_word[name], 50 if name in own else NOMINATED)
        (block.likeness if name in own else block.source)(name, found, partial(words.dots, matrix))
    for name in ("label", "names", "text"):
        words = own[name].marks()
        found = words.first(16).times(index.by_word["shares"], 40)
        # Of two labels that are covered alike, the longer is the likelier parent.
        found = found.scaled(1 + index.texts.labels.lengths[found.columns] / 50)
        found = found.times(structure.same, NOMINATED)
        block.source(f"covered by {name}", found, partial(words.dots, index.shares))
    label = own["label"].first(16)
    block.source(
        "word votes",
        label.marks().times(index.word_parents, NOMINATED),
        partial(label.marks().at, index.word_parents),
    )
    block.product("best word vote", label.marks(), index.word_parents, greatest=True)
    _phrases(block)

    labels = texts.labels.take(rows)
    parents = block.neighbours[0].first(10).times(structure.parents, 10)
    profiles = {
        "usual": label.marks().times(index.word_successors, 100),
        "in text": own["text"].marks(),
        "in neighbours' parents": parents.times(index.words, 40),
    }
    if not block.heads.are_new:
        profiles["in ancestors"] = Rows.of(structure.known, rows, 40).times(index.words, 60).marks()

    def compared(tails: Ints) -> Features:
        features, theirs, width = {}, index.texts, index.texts.words.size
        for name in ("labels", "synonyms", "definitions"):
            mine = getattr(texts, name).take(rows)
            matches = phrase_matches(tuple(mine), tuple(theirs.labels), width, tails)
            for part, values in zip(("share", "start", "end", "rest"), matches, strict=True):
                features[f"phrase in {name} {part}"] = values
            features[f"head's {name}"] = mine.lengths[:, None]
            features[f"tail's {name}"] = _lengths(getattr(theirs, name), tails)
        for name, profile in profiles.items():
            least, mean = other_words(
                tuple(labels), tuple(profile), tuple(theirs.labels), width, tails
            )
            features |= {f"new words {name} least": least, f"new words {name} mean": mean}
        shared = label.marks().dots(index.words, tails)
        changes = texts.hashes[rows, None] - theirs.hashes[tails]
        for name, counts in index.rewordings.items():
            features |= {
                f"{name} rewording": counts[changes],
                f"{name} rewording reversed": counts[-changes],
            }
        for name, end in (("first", 0), ("last", 1)):
            word = _word(labels, np.arange(len(rows)), end)
            features[f"same {name} word"] = word[:, None] == _word(theirs.labels, tails, end)
        unseen = np.bincount(labels.owners, labels.values == 0, len(rows))
        return features | {
            "new words": index.words.indptr[tails + 1] - index.words.indptr[tails] - shared,
            "dropped words": label.marks().values.sum(axis=1, keepdims=True) - shared,
            "head covered": label.shares().dots(index.words, tails),
            "head in tail's text": label.shares().dots(index.spaces["text"], tails),
            "unseen words": (unseen / np.maximum(1, labels.lengths))[:, None],
        }

    block.add(compared)


def _lengths(lists: Ragged, rows: Ints) -> Ints:
    return lists.bounds[rows + 1] - lists.bounds[rows]


def _word(lists: Ragged, rows: Ints, end: int) -> Ints:
    """The first word of some lists, or with `end` 1 the last. An empty list gives -1."""
    if not len(lists.values):
        return np.full(rows.shape, -1)
    words = lists.values.take(lists.bounds[rows + end] - end, mode="clip")
    return np.where(_lengths(lists, rows), words, -1)


def _phrases(block: Block) -> None:
    """The terms that a head's text names, and those that its label names once it is reworded."""
    index, structure, (texts, _, rows, _) = block.index, block.structure, block.heads
    phrases, hashes = Phrases.of(texts.labels.take(rows)), texts.hashes[rows]
    for name, replacements in index.replacements.items():
        found = block.source(
            name, index.names.find(*replacements.applied(hashes, phrases), NOMINATED)
        )
        block.product(f"{name} above", found.first(10), structure.above)
        block.product(f"{name} below", found.first(5), structure.down)
    named = block.source("named", index.names.find(*phrases, 10))
    block.product("named above", named, structure.above)
    holders = block.source("holds the named", named.shares(2).times(structure.holders, 20))
    block.product("holds the named's parent", named.times(structure.up, 10), structure.holders)
    block.product("holders' parents of the named", holders, structure.parents)
    definitions = texts.definitions.take(rows)
    opening = Phrases.of(definitions.where(definitions.places < 40))
    defined = block.source("defined by", index.names.find(*opening, 15))
    block.product("defined by above", defined, structure.above)
