"""Contrastive training: each text of a batch must pick out its own label among the batch's."""

import numpy as np
import pyarrow as pa
from scipy import sparse
from threadpoolctl import threadpool_limits

from owl2vec_spark.data.arrays import Floats, Ints, contiguous
from owl2vec_spark.data.quantised import Quantised
from owl2vec_spark.encoder.encoder import SIZE, SPREAD, Encoder, Features
from owl2vec_spark.kernels import bags
from owl2vec_spark.text.subwords import random_rows

MOST_FEATURES = 2**18
_MOST_SEEN, _MOST_EPOCHS, _BATCH = 200_000, 10, 256
_RATE, _TEMPERATURE = 0.02, 0.075


def learn(pairs: pa.Table, seed: int, epochs: int = _MOST_EPOCHS) -> Encoder:
    """`pairs` has a `text`, the `label` that it should lie near, and the `weight` of that."""
    both = pa.concat_arrays([contiguous(pairs["text"]), contiguous(pairs["label"])])
    # The table is never empty, even for an ontology without a word.
    distinct = pa.concat_arrays([both, pa.array(["thing"])]).dictionary_encode()
    features = Features.of(distinct.dictionary)
    having = (features.words != 0).T @ features.texts.getnnz(axis=0)
    weights = np.sqrt(1 + np.log((1 + features.texts.shape[0]) / (1 + having)).clip(0), dtype="f4")
    kept = np.sort(np.argsort(-having, kind="stable")[:MOST_FEATURES])
    table = SPREAD * random_rows(features.keys[kept], SIZE)

    ends = np.asarray(distinct.indices)[:-1].reshape(2, -1)
    random, seen = np.random.default_rng(seed), min(_MOST_SEEN, epochs * len(pairs))
    passes = [random.permutation(len(pairs)) for _ in range(-(-seen // max(1, len(pairs))))]
    batches = [it[at : at + _BATCH] for it in passes for at in range(0, len(it), _BATCH)]
    matrices = features.weighted(weights), features.words[:, kept]
    # These products are too small to share out, and one thread always gives the same bits.
    with threadpool_limits(1, "blas"):
        trainer, strengths = _Trainer(*matrices, table), np.asarray(pairs["weight"], np.float32)
        for batch in batches[: max(len(passes), -(-seen // _BATCH))]:
            trainer.step(ends[:, batch], strengths[batch])
    return Encoder(features.keys[kept], weights[kept], Quantised.of(table))


class _Trainer:
    def __init__(self, texts: sparse.csr_matrix, words: sparse.csr_matrix, table: Floats) -> None:
        arrays = [(m.indptr.astype("i4"), m.indices.astype("i4"), m.data) for m in (texts, words)]
        self._state = *arrays, table, np.zeros(words.shape[0], np.int32)
        self._moves = np.zeros(len(table), np.int32), np.zeros(len(table), np.float32)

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
        bags.backward(batch, *self._state, passed, gradients, *self._moves, _RATE)
