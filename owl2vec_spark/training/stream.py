"""A corpus as the trainers see it: shuffled batches of sentences, a few blocks at a time."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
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
    tokens: int  # before any were dropped


class CorpusStream:
    """What it yields depends on the corpus and the seed, and not on how the files are laid out."""

    def __init__(self, blocks: Ints, read: Callable[[Ints], Sentences]) -> None:
        self._blocks, self._read = blocks, read

    @classmethod
    def of(cls, rows: pa.Table) -> "CorpusStream":
        return cls(np.unique(rows["block"]), lambda blocks: _in_order(rows, blocks))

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
            return _in_order(pa.concat_tables(tables), blocks)

        return cls(np.array(sorted(set().union(*groups))), read)

    def narrowed(self, is_free: np.ndarray) -> "CorpusStream":
        """See `narrowed`. What is left is small, and is kept in memory."""
        kept = {b: narrowed(self._read(np.array([b])), is_free) for b in self._blocks}
        return CorpusStream(self._blocks, lambda some: Sentences.concatenate(map(kept.get, some)))  # type: ignore[arg-type]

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

    def epoch(self, rows: Ints, random: np.random.Generator) -> Iterator[Batch]:
        """One shuffled pass, with token ids replaced by `rows`."""
        for sentences in self._through(random.permutation(self._blocks)):
            yield from batches(sentences, rows, random)


def _in_order(rows: pa.Table, blocks: Ints) -> Sentences:
    order = np.asarray(pc.sort_indices(rows, [("block", "ascending"), ("document", "ascending")]))
    wanted = order[np.isin(rows["block"], blocks)[order]].tolist()
    return Sentences.unpack(pa.concat_tables([rows[:0], *(rows.slice(at, 1) for at in wanted)]))


def narrowed(sentences: Sentences, is_free: np.ndarray) -> Sentences:
    """The sentences with a token that is not frozen, and a few of the others."""
    text = Ragged.of(sentences.lengths, sentences.tokens)
    wanted = text.where(is_free[text.values]).lengths > 0
    wanted[::_REPLAY] = True
    rows = np.flatnonzero(wanted)
    return Sentences(text.take(rows).values, sentences.lengths[rows], sentences.counts[rows])


def batches(sentences: Sentences, rows: Ints, random: np.random.Generator) -> Iterator[Batch]:
    """Shuffled sentences. A token whose row is -1 is dropped."""
    text = Ragged.of(sentences.lengths, rows[sentences.tokens])
    if text.values.min(initial=0) < 0:
        text = text.where(text.values >= 0)
    order = random.permutation(np.repeat(np.arange(text.size), sentences.counts))
    lengths = sentences.lengths[order].astype(np.int64)
    parts = max(1, lengths.sum() // TOKENS_IN_A_BATCH)
    for some, sizes in zip(*(np.array_split(it, parts) for it in (order, lengths)), strict=True):
        yield Batch(text, some, int(sizes.sum()))
