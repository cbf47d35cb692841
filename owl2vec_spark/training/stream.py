"""A corpus as the trainers see it: shuffled batches of sentences, a few blocks at a time."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import count
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from owl2vec_spark.data.arrays import Ints, Ragged
from owl2vec_spark.data.sentences import Sentences
from owl2vec_spark.storage.location import Location

TOKENS_IN_A_BATCH = 100_000
# A block is one neighbourhood of the graph, so a shuffle needs many of them.
_BLOCKS_IN_MEMORY = 64
# In continued training, one in this many of the sentences that did not change is trained on too.
_REPLAY = 50


class Batch(NamedTuple):
    """The sentences to train on next: `order` lists some of `sentences`, with repeats."""

    sentences: Ragged
    order: Ints
    tokens: int


class CorpusStream:
    """What it yields depends on the corpus and the seed, and not on how the files are laid out."""

    def __init__(self, blocks: Ints, read: Callable[[Ints], Sentences]) -> None:
        self._blocks, self._read = blocks, read

    @classmethod
    def of(cls, rows: pa.Table) -> "CorpusStream":
        return cls._holding(_by_block(rows))

    @classmethod
    def _holding(cls, held: dict[int, list[Sentences]]) -> "CorpusStream":
        return cls(np.array(sorted(held)), partial(_joined, held))

    @classmethod
    def stored(cls, files: list[Location]) -> "CorpusStream":
        footers = []
        groups: list[dict[int, list[int]]] = []
        for file in files:
            with file.open() as source:
                footers.append((parquet := pq.ParquetFile(source)).metadata)
                by_block: dict[int, list[int]] = defaultdict(list)
                groups.append(by_block)
                for group in range(parquet.num_row_groups):
                    for block in parquet.read_row_group(group, ["block"])["block"].to_pylist():
                        by_block[block].append(group)

        def read(blocks: Ints) -> Sentences:
            tables = []
            for file, footer, by_block in zip(files, footers, groups, strict=True):
                if wanted := sorted({group for b in blocks for group in by_block.get(b, ())}):
                    with file.open() as source:
                        parquet = pq.ParquetFile(source, metadata=footer)
                        tables.append(parquet.read_row_groups(wanted, use_threads=False))
            return _joined(_by_block(pa.concat_tables(tables)), blocks)

        return cls(np.array(sorted(set().union(*groups))), read)

    def narrowed(self, is_free: np.ndarray) -> "CorpusStream":
        """See `narrowed`. What is left is small, and is kept in memory."""
        return self._holding(
            {b: [narrowed(self._read(np.array([b])), is_free)] for b in self._blocks}
        )

    def _through(self, blocks: Ints) -> Iterator[Sentences]:
        if len(blocks) <= _BLOCKS_IN_MEMORY:
            yield self.whole
            return
        for some in np.array_split(blocks, -(-len(blocks) // _BLOCKS_IN_MEMORY)):
            yield self._read(some)

    @cached_property
    def whole(self) -> Sentences:
        return self._read(self._blocks)

    def counts(self, size: int) -> Ints:
        """How often each token of the vocabulary occurs."""
        return sum(text.token_counts(size) for text in self._through(self._blocks))  # type: ignore[return-value]

    def epoch(self, random: np.random.Generator) -> Iterator[Batch]:
        """One shuffled pass."""
        for sentences in self._through(random.permutation(self._blocks)):
            yield from batches(sentences, random)


def _by_block(rows: pa.Table) -> dict[int, list[Sentences]]:
    """Each block's documents in the order of their names, with no copy."""
    held, parts = defaultdict(list), list(Sentences.in_rows(rows))
    names = zip(rows["block"].to_pylist(), rows["document"].to_pylist(), count())
    for block, _, row in sorted(names):
        held[block].append(parts[row])
    return held


def _joined(held: dict[int, list[Sentences]], blocks: Ints) -> Sentences:
    return Sentences.concatenate(part for block in sorted(blocks) for part in held[block])


def narrowed(sentences: Sentences, is_free: np.ndarray) -> Sentences:
    """The sentences with a token that is not frozen, and a few of the others."""
    text = Ragged.of(sentences.lengths, sentences.tokens)
    wanted = text.where(is_free[text.values]).lengths > 0
    wanted[::_REPLAY] = True
    rows = np.flatnonzero(wanted)
    return Sentences(text.take(rows).values, sentences.lengths[rows], sentences.counts[rows])


def batches(sentences: Sentences, random: np.random.Generator) -> Iterator[Batch]:
    text = Ragged.of(sentences.lengths, sentences.tokens)
    order = random.permutation(np.repeat(np.arange(text.size), sentences.counts))
    lengths = sentences.lengths[order].astype(np.int64)
    parts = max(1, lengths.sum() // TOKENS_IN_A_BATCH)
    for some, sizes in zip(*(np.array_split(it, parts) for it in (order, lengths)), strict=True):
        yield Batch(text, some, int(sizes.sum()))
