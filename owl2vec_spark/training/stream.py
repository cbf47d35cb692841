"""A stored corpus, read a few blocks at a time in a seeded order."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from owl2vec_spark.config import Settings
from owl2vec_spark.data.arrays import Ints, Ragged
from owl2vec_spark.data.sentences import Sentences
from owl2vec_spark.storage.location import Location

# Blocks are random samples of the corpus, so a shuffle within this many is as good as a whole one.
_BLOCKS_IN_MEMORY = 8
_ENOUGH_TOKENS, _FEWEST_EPOCHS, _MOST_EPOCHS = 20_000_000, 5, 200


class Batch(NamedTuple):
    """The sentences to train on next: `order` lists some of `sentences`, with repeats."""

    sentences: Ragged
    order: Ints
    tokens: int  # before any were dropped


class CorpusStream:
    """What it yields depends on the corpus and the seed, and not on how the files are laid out."""

    def __init__(self, folder: Location) -> None:
        self.folder = folder
        self._footers: dict[str, pq.FileMetaData] = {}
        self._parts = {part.name: part for part in folder.parts()}
        self._groups: dict[int, set[tuple[str, int]]] = defaultdict(set)
        for name, part in self._parts.items():
            with part.open() as source:
                file = pq.ParquetFile(source)
                self._footers[name] = file.metadata
                for group in range(file.num_row_groups):
                    for block in file.read_row_group(group, ["block"])["block"].to_pylist():
                        self._groups[block].add((name, group))
        self.blocks = np.array(sorted(self._groups))

    def read(self, blocks: Ints) -> Sentences:
        tables = []
        for name, group in sorted(set().union(*(self._groups[block] for block in blocks))):
            with self._parts[name].open() as source:
                file = pq.ParquetFile(source, metadata=self._footers[name])
                rows = file.read_row_group(group, use_threads=False)
            tables.append(rows.filter(pc.is_in(rows["block"], pa.array(blocks, pa.int32()))))
        return in_block_order(pa.concat_tables(tables))

    def narrowed(self, narrow: Callable[[Sentences], Sentences]) -> "CorpusStream":
        return _Narrowed(self, narrow)

    def __iter__(self) -> Iterator[Sentences]:
        return self._through(self.blocks)

    def _through(self, blocks: Ints) -> Iterator[Sentences]:
        for some in np.array_split(blocks, -(-len(blocks) // _BLOCKS_IN_MEMORY)):
            yield self.read(some)

    @cached_property
    def totals(self) -> dict[str, int]:
        sums = sum(
            np.array([counts.sum(), counts @ lengths.astype(np.int64)])
            for _, lengths, counts in self
        )
        return dict(zip(("sentences", "tokens"), np.array(sums).tolist(), strict=True))

    def epochs(self, settings: Settings) -> int:
        """As set, or else enough for a small corpus to be learnt, which takes it no time."""
        if settings.epochs is not None:
            return settings.epochs
        return min(
            max(_ENOUGH_TOKENS // max(1, self.totals["tokens"]), _FEWEST_EPOCHS), _MOST_EPOCHS
        )

    def counts(self, size: int) -> Ints:
        """How often each token of the vocabulary occurs."""
        counts = np.zeros(size, np.int64)
        for tokens, lengths, repeats in self:
            counts += np.bincount(tokens, np.repeat(repeats, lengths), size).astype(np.int64)
        return counts

    def epoch(self, rows: Ints, random: np.random.Generator, tokens: int) -> Iterator[Batch]:
        """One shuffled pass, with token ids replaced by `rows`, in batches of about `tokens`."""
        for sentences in self._through(random.permutation(self.blocks)):
            yield from batches(sentences, rows, random, tokens)


class _Narrowed(CorpusStream):
    """A small part of a corpus, which is picked out once and kept in memory."""

    def __init__(self, corpus: CorpusStream, narrow: Callable[[Sentences], Sentences]) -> None:
        self.folder, self.blocks = corpus.folder, corpus.blocks
        self._kept = {block: narrow(corpus.read(np.array([block]))) for block in corpus.blocks}

    def read(self, blocks: Ints) -> Sentences:
        return Sentences.concatenate(self._kept[block] for block in blocks)


def in_block_order(rows: pa.Table) -> Sentences:
    order = pc.sort_indices(rows, [("block", "ascending"), ("document", "ascending")])
    return Sentences.concatenate(Sentences.unpack(rows.slice(at, 1)) for at in order.to_pylist())


def batches(
    sentences: Sentences, rows: Ints, random: np.random.Generator, tokens: int
) -> Iterator[Batch]:
    """Shuffled sentences. A token whose row is -1 is dropped."""
    text = Ragged.of(sentences.lengths, rows[sentences.tokens])
    if text.values.min(initial=0) < 0:
        text = text.where(text.values >= 0)
    order = random.permutation(np.repeat(np.arange(text.size), sentences.counts))
    lengths = sentences.lengths[order].astype(np.int64)
    parts = max(1, lengths.sum() // tokens)
    for some, sizes in zip(
        np.array_split(order, parts), np.array_split(lengths, parts), strict=True
    ):
        yield Batch(text, some, int(sizes.sum()))
