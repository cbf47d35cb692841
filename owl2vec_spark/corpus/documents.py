"""The structure, lexical and combined documents of one block."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from owl2vec_spark.corpus.walks import Hashes, Walker
from owl2vec_spark.corpus.weisfeiler_lehman import final_entities
from owl2vec_spark.data.arrays import Ints, Ragged
from owl2vec_spark.data.sentences import Sentences
from owl2vec_spark.kernels.streams import hash_runs

# Combining "each in turn" is quadratic in a sentence's length, so a longer one is cut into pieces.
# Training sees only a window of tokens at a time, and loses next to nothing.
_LONGEST_COMBINED = 64


@dataclass(frozen=True)
class Plan:
    """All that a task needs to write any block.

    A phrase is a list of tokens. With n nodes, phrase i is node i's label, phrase n + i is its
    own token, and the annotations follow.
    """

    walker: Walker
    wl: Ints  # (rounds, nodes): tokens
    phrases: Ragged
    synonyms: Ragged | None  # for each node, the phrases that may stand for it
    keeps_iri: NDArray[np.bool_]  # the nodes that a combined sentence may keep
    seeds: Ints
    axioms: Ragged
    annotated: Ints  # the node of each annotation
    blocks: Ragged  # each block's items, which are numbered seeds first, then axioms, then texts
    documents: tuple[str, ...]
    combined: str

    @property
    def nodes(self) -> int:
        return len(self.keeps_iri)


def write_block(plan: Plan, block: int) -> Iterator[tuple[str, Sentences]]:
    """Each document's name and sentences."""
    writer = _Block(plan, block)
    for document in plan.documents:
        parts = getattr(writer, document)()
        yield document, Sentences.concatenate(_counted(*part) for part in parts)


def _counted(sentences: Ragged, count: int) -> Sentences:
    lengths = sentences.lengths[sentences.lengths > 0].astype(np.int32)
    return Sentences(sentences.values.astype(np.int32), lengths, np.full_like(lengths, count))


class _Block:
    """Each document is some lists of tokens, with the number of times that they occur."""

    def __init__(self, plan: Plan, block: int) -> None:
        self._plan = plan
        items, ends = (
            np.sort(plan.blocks.row(block)),
            np.cumsum([len(plan.seeds), plan.axioms.size]),
        )
        seeds, axioms, texts = np.split(items, np.searchsorted(items, ends))
        self._seeds = plan.seeds[seeds]
        self._walks = plan.walker.walks(self._seeds)
        self._axioms = plan.axioms.take(axioms - ends[0])
        self._annotations = texts - ends[1]
        # A walk's WL copies read the same in words.
        self._copies = 1 + len(plan.wl)

    def structure(self) -> Iterator[tuple[Ragged, int]]:
        plan, walks = self._plan, self._walks
        for bounds, nodes in (self._axioms, walks):
            written = Ragged(bounds, plan.nodes + nodes).expand(plan.phrases)
            yield written, 1
        last = final_entities(walks)
        for labels in plan.wl:
            tokens = written.values.copy()
            tokens[last] = labels[walks.values[last]]
            yield Ragged(walks.bounds, tokens), 1

    def lexical(self) -> Iterator[tuple[Ragged, int]]:
        plan = self._plan
        yield self._in_words(self._walks).expand(plan.phrases), self._copies
        yield self._in_words(self._axioms).expand(plan.phrases), 1
        subjects = plan.annotated[self._annotations]
        yield _pairs(subjects, 2 * plan.nodes + self._annotations).expand(plan.phrases), 1

    def combined(self) -> Iterator[tuple[Ragged, int]]:
        plan = self._plan
        # Chance alone would leave some seeds' IRIs out of this document.
        yield _pairs(plan.nodes + self._seeds, self._seeds).expand(plan.phrases), 1
        if plan.combined == "all":
            yield self._keeping_each(self._walks), self._copies
            yield self._keeping_each(self._axioms), 1
            return
        for copy in range(self._copies):
            yield self._keeping_one(self._walks, copy), 1
        yield self._keeping_one(self._axioms, 0), 1

    def _in_words(self, sentences: Ragged) -> Ragged:
        """Phrases in place of nodes: the label, or with `synonyms` one of the node's names."""
        choices = self._plan.synonyms
        if choices is None:
            return sentences
        nodes, owners = sentences.values, sentences.owners
        positions = np.arange(len(nodes)) - sentences.bounds[owners]
        draws = _draws(self._streams(sentences)[owners], positions + 1000)
        options = choices.bounds[nodes + 1] - choices.bounds[nodes]
        return Ragged(sentences.bounds, choices.values[choices.bounds[nodes] + draws % options])

    def _keeping_one(self, sentences: Ragged, copy: int) -> Ragged:
        places = self._places(sentences)
        rows = np.flatnonzero(places.lengths)
        draws = _draws(self._streams(sentences)[rows], np.full(len(rows), copy))
        picks: Ints = draws % places.lengths[rows]
        kept = places.values[places.bounds[rows] + picks]
        return self._keeping(sentences, rows, kept)

    def _keeping_each(self, sentences: Ragged) -> Ragged:
        positions = np.arange(len(sentences.values)) - sentences.bounds[sentences.owners]
        starts = np.flatnonzero(positions % _LONGEST_COMBINED == 0)
        pieces = Ragged(np.append(starts, len(positions)), sentences.values)
        places = self._places(pieces)
        return self._keeping(pieces, places.owners, places.values)

    def _places(self, sentences: Ragged) -> Ragged:
        """Where each sentence has an entity that could keep its IRI."""
        positions = Ragged(sentences.bounds, np.arange(len(sentences.values)))
        return positions.where(self._plan.keeps_iri[sentences.values])

    def _keeping(self, sentences: Ragged, rows: Ints, kept: Ints) -> Ragged:
        phrases = self._in_words(sentences).take(rows)
        at = phrases.bounds[:-1] + kept - sentences.bounds[rows]
        phrases.values[at] = self._plan.nodes + sentences.values[kept]
        return phrases.expand(self._plan.phrases)

    def _streams(self, sentences: Ragged) -> Hashes:
        """A random state for each sentence, fixed by its nodes' names and the run's seed."""
        walker = self._plan.walker
        return hash_runs(sentences.bounds, walker.graph.names[sentences.values]) ^ np.uint64(
            walker.seed
        )


def _pairs(first: Ints, second: Ints) -> Ragged:
    return Ragged(2 * np.arange(len(first) + 1), np.stack([first, second], axis=1).ravel())


def _draws(streams: Hashes, counters: Ints) -> Ints:
    """A random whole number for each stream and counter."""
    pairs = _pairs(streams, counters.astype(np.uint64))
    return (hash_runs(*pairs) >> np.uint64(1)).astype(np.int64)
