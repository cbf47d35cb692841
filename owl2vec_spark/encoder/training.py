"""Contrastive training: each text of a batch must pick out its own label among the batch's."""

import numpy as np
import pyarrow as pa
from scipy import sparse
from threadpoolctl import threadpool_limits

from owl2vec_spark.data.arrays import Floats, Ints, contiguous
from owl2vec_spark.data.quantised import Quantised
from owl2vec_spark.encoder.encoder import SIZE, SPREAD, Encoder, Features
from owl2vec_spark.kernels import bags
from owl2vec_spark.kernels.skipgram import padded
from owl2vec_spark.text.subwords import random_rows

MOST_FEATURES = 2**18
MOST_SEEN, _MOST_EPOCHS, _BATCH = 200_000, 10, 256
_RATE, _TEMPERATURE = 0.02, 0.075


def learn(
    pairs: pa.Table, seed: int, seen: int = MOST_SEEN, earlier: Encoder | None = None
) -> Encoder:
    """`pairs` has a `text`, the `label` that it should lie near, and the `weight` of that.

    It trains on at most `seen` of them, repeats included.
    An `earlier` encoder keeps its rows as they are, and gains those of new features.
    """
    both = pa.concat_arrays([contiguous(pairs["text"]), contiguous(pairs["label"])])
    # The table is never empty, even for an ontology without a word.
    distinct = pa.concat_arrays([both, pa.array(["thing"])]).dictionary_encode()
    features, ends = Features.of(distinct.dictionary), np.asarray(distinct.indices)[:-1]
    having = (features.words != 0).T @ features.texts.getnnz(axis=0)
    weights = np.sqrt(1 + np.log((1 + features.texts.shape[0]) / (1 + having)).clip(0), dtype="f4")
    is_old, room = np.zeros(len(having), bool), MOST_FEATURES
    if earlier:
        rows, is_old, limits = earlier.find(features.keys)
        weights, room = np.where(is_old, limits, weights.clip(max=limits)), room - len(earlier.keys)
    by_use = np.argsort(-having, kind="stable")
    new, old = np.sort(by_use[~is_old[by_use]][:room]), np.flatnonzero(is_old)
    table = padded(len(new) + len(old), SIZE)
    table[: len(new)] = SPREAD * random_rows(features.keys[new], SIZE)

    random, ends, wanted = np.random.default_rng(seed), ends.reshape(2, -1), np.arange(len(pairs))
    if earlier:
        table[len(new) : -1] = earlier.rows.take(rows[old])
        has_new = (features.texts @ features.words[:, new].getnnz(axis=1) > 0)[ends].any(axis=0)
        # Some other pairs come along, as rivals.
        wanted = np.union1d(wanted[has_new], random.permutation(wanted)[: 4 * _BATCH])
    matrices = features.weighted(weights), features.words[:, np.append(new, old)]
    # These products are too small to share out, and one thread always gives the same bits.
    with threadpool_limits(1, "blas"):
        trainer, strengths = _Trainer(*matrices, table, len(new)), np.asarray(pairs["weight"], "f4")
        for batch in _batches(wanted, seen, random):
            trainer.step(ends[:, batch], strengths[batch])
    learned = Encoder(features.keys[new], weights[new], Quantised.of(table[: len(new)]))
    return earlier.extended(learned) if earlier else learned


def _batches(pairs: Ints, seen: int, random: np.random.Generator) -> list[Ints]:
    passes = min(_MOST_EPOCHS, -(-seen // max(1, len(pairs))))
    orders = (pairs[random.permutation(len(pairs))] for _ in range(passes))
    batches = [it[at : at + _BATCH] for it in orders for at in range(0, len(it), _BATCH)]
    return batches[: -(-seen // _BATCH)]


class _Trainer:
    """Only the first `moving` rows of the table change."""

    def __init__(
        self, texts: sparse.csr_matrix, words: sparse.csr_matrix, table: Floats, moving: int
    ) -> None:
        arrays = [(m.indptr.astype("i4"), m.indices.astype("i4"), m.data) for m in (texts, words)]
        self._table = table
        self._state = arrays[0], arrays[1], table, np.zeros(words.shape[0], np.int32)
        # Adagrad divides a step by the root of this.
        self._squares = np.where(np.arange(len(table)) < moving, 0, 1e30).astype(np.float32)

    def step(self, ends: Ints, weights: Floats) -> None:
        """`ends` are the numbers of the texts, and below them those of their labels."""
        labels, answers = np.unique(ends[1], return_inverse=True)
        batch, size = np.concatenate([ends[0], labels]), len(answers)
        passed = bags.forward(batch, *self._state)
        asking, offered = passed[0][:size], passed[0][size:]
        chances = np.exp((asking / np.float32(_TEMPERATURE)) @ offered.T)
        # A child's label may be in the batch as another's parent, and is no rival to its own.
        same = np.minimum(np.searchsorted(labels, ends[0]), len(labels) - 1)
        rows = np.flatnonzero((labels[same] == ends[0]) & (same != answers))
        chances[rows, same[rows]] = 0
        chances *= (weights / chances.sum(axis=1))[:, None]
        chances[np.arange(size), answers] -= weights
        gradients = np.concatenate([chances @ offered, chances.T @ asking])
        bags.backward(self._table, passed, gradients, self._squares, _RATE)
