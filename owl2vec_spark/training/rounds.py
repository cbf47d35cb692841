"""One round of distributed training, as four steps that pass messages. These run on executors.

The weights are held in parts, and the round's text is dealt to shards:

    cut     corpus rows  ->  TEXT for each shard, and a REQUEST to each part for its tokens
    serve   a part's STATE and requests  ->  ROWS for each shard
    learn   a shard's text and rows  ->  a CHANGE for each part
    merge   a part's state and changes  ->  its next STATE

So no task ever holds the whole vocabulary, and nothing passes through the driver.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from owl2vec_spark.config import Settings
from owl2vec_spark.data.arrays import Floats, Ints, Ragged
from owl2vec_spark.data.sentences import Sentences
from owl2vec_spark.kernels.skipgram import alias_table, padded
from owl2vec_spark.training.fast import SkipGram, keep_chances
from owl2vec_spark.training.stream import batches

Kind = IntEnum("Kind", "TEXT REQUEST STATE ROWS CHANGE")

MESSAGES = pa.schema(
    [(name, pa.int32()) for name in ("to", "kind", "sender")]
    + [(name, pa.binary()) for name in ("tokens", "counts", "values")]
)


class Message(NamedTuple):
    """For rows: token ids, their counts, and vector and context side by side. TEXT keeps its
    sentences' lengths in `values`."""

    to: int
    kind: int
    sender: int
    tokens: bytes
    counts: bytes
    values: bytes

    @classmethod
    def of(
        cls, to: int, kind: Kind, sender: int, tokens: Ints, counts: Ints, values: np.ndarray
    ) -> "Message":
        arrays = tokens.astype(np.int32), counts.astype(np.int64), values
        return cls(int(to), int(kind), int(sender), *(array.tobytes() for array in arrays))

    def rows(self, size: int) -> tuple[Ints, Ints, Floats]:
        values = np.frombuffer(self.values, np.float32).reshape(-1, 2, size)
        return np.frombuffer(self.tokens, np.int32), np.frombuffer(self.counts, np.int64), values

    def text(self) -> Sentences:
        counts = np.frombuffer(self.counts, np.int64).astype(np.int32)
        return Sentences(
            np.frombuffer(self.tokens, np.int32), np.frombuffer(self.values, np.int32), counts
        )


@dataclass(frozen=True)
class Round:
    number: int
    deals: dict[int, list[tuple[int, int]]]  # for each block, (piece, shard)
    pieces: int  # in a block
    parts: int
    span: tuple[float, float]  # the fractions of all training at which the round starts and ends
    corpus_tokens: int
    settings: Settings

    def by_part(self, tokens: Ints) -> Iterator[tuple[int, Ints]]:
        """The positions of the tokens that each part holds."""
        groups = Ragged.grouped(tokens % self.parts, self.parts)
        return ((int(part), groups.row(part)) for part in np.flatnonzero(groups.lengths))


def cut(plan: Round, block: int, sentences: Sentences, kind: Kind) -> Iterator[Message]:
    text, nothing = Ragged.of(sentences.lengths, sentences.tokens), np.empty(0, np.int32)
    for piece, shard in plan.deals[block]:
        chosen = np.arange(piece, text.size, plan.pieces)
        tokens = text.take(chosen).values
        if kind is Kind.TEXT:
            yield Message.of(
                shard, kind, block, tokens, sentences.counts[chosen], sentences.lengths[chosen]
            )
            continue
        tokens = np.unique(tokens)
        for part, places in plan.by_part(tokens):
            yield Message.of(part, kind, shard, tokens[places], nothing, nothing)


def serve(plan: Round, inbox: list[Message]) -> Iterator[Message]:
    (state,), size = _of_kind(inbox, Kind.STATE), plan.settings.vector_size
    tokens, counts, values = state.rows(size)
    wanted: dict[int, list[bytes]] = {}
    for request in _of_kind(inbox, Kind.REQUEST):
        wanted.setdefault(request.sender, []).append(request.tokens)
    for shard, requests in wanted.items():
        rows = np.isin(tokens, np.frombuffer(b"".join(requests), np.int32))
        yield Message.of(shard, Kind.ROWS, state.to, tokens[rows], counts[rows], values[rows])


def learn(plan: Round, inbox: list[Message]) -> Iterator[Message]:
    settings, size, shard = plan.settings, plan.settings.vector_size, inbox[0].to
    served = [message.rows(size) for message in _of_kind(inbox, Kind.ROWS)]
    if not (bounds := np.cumsum([0, *(len(part[0]) for part in served)]))[-1]:
        return
    tokens, counts = (np.concatenate([part[at] for part in served]) for at in (0, 1))
    vectors, contexts = padded(len(tokens), size), padded(len(tokens), size)
    for start, (_, _, values) in zip(bounds, served, strict=False):
        vectors[start : start + len(values), :size] = values[:, 0]
        contexts[start : start + len(values), :size] = values[:, 1]

    text = Sentences.concatenate(message.text() for message in _of_kind(inbox, Kind.TEXT))
    distinct, dense = np.unique(text.tokens, return_inverse=True)
    rows = np.full(len(distinct), -1, np.int32)
    rows[np.searchsorted(distinct, tokens)] = np.arange(len(tokens))
    seen = np.bincount(dense, np.repeat(text.counts, text.lengths))[
        np.searchsorted(distinct, tokens)
    ]
    # Negatives come from the shard's own tokens. As its text is a random sample, these weights
    # give each token its usual share of all the shards' draws.
    noise = alias_table(seen * counts.astype(float) ** (settings.ns_exponent - 1))
    keep = keep_chances(counts, settings.sample, plan.corpus_tokens)
    random = np.random.default_rng([settings.seed, plan.number, shard])
    (batch,) = batches(text._replace(tokens=dense.astype(np.int32)), rows, random, 2**62)
    SkipGram(keep, noise, settings).train(
        vectors, contexts, batch, plan.span, int(random.integers(2**63))
    )

    for start, (own, _, before) in zip(bounds, served, strict=False):
        at = slice(start, start + len(own))
        if len(own):
            change = np.stack([vectors[at, :size], contexts[at, :size]], axis=1) - before
            yield Message.of(own[0] % plan.parts, Kind.CHANGE, shard, own, counts[at], change)


def merge(plan: Round, inbox: list[Message]) -> Iterator[Message]:
    """Add up a row's changes where they are unrelated, and average them where they agree.

    A plain sum overshoots on frequent tokens, which every shard moves the same way, and a plain
    mean leaves the others undertrained.
    """
    (state,), size = _of_kind(inbox, Kind.STATE), plan.settings.vector_size
    tokens, counts, values = state.rows(size)
    total, squares = np.zeros_like(values), np.zeros(values.shape[:2], np.float32)
    for message in _of_kind(inbox, Kind.CHANGE):
        changed, _, change = message.rows(size)
        rows = np.searchsorted(tokens, changed)
        total[rows] += change
        squares[rows] += np.einsum("ijk,ijk->ij", change, change)
    scale = np.minimum(1, squares / np.maximum(np.einsum("ijk,ijk->ij", total, total), 1e-30))
    yield Message.of(state.to, Kind.STATE, 0, tokens, counts, values + total * scale[:, :, None])


def _of_kind(inbox: list[Message], kind: Kind) -> list[Message]:
    """Sorted, since a shuffle delivers in any order and sums of floats depend on theirs."""
    return sorted(message for message in inbox if message.kind == kind)
