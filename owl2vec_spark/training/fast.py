"""Our skip-gram kernel on threads without locks: the `fast` trainer, and a shard's work."""

from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np

from owl2vec_spark.config import Settings
from owl2vec_spark.data.arrays import Ints
from owl2vec_spark.kernels import skipgram
from owl2vec_spark.spark.session import cores
from owl2vec_spark.training.stream import Batch
from owl2vec_spark.training.weights import Weights


def keep_chances(counts: Ints, sample: float, corpus_tokens: int | None = None) -> np.ndarray:
    """word2vec's thinning of frequent tokens, as chances out of 2**32."""
    ratio = (sample or 1) * (corpus_tokens or counts.sum()) / counts
    return (np.minimum(np.sqrt(ratio) + ratio, 1) * (2**32 - 1)).astype(np.uint32)


def train_fast(
    weights: Weights,
    rows: Ints,
    batches: Iterable[Batch],
    total: int,
    settings: Settings,
    seen: Ints | None = None,
    corpus_tokens: int | None = None,
) -> None:
    """Train on batches of `total` tokens, at a rate that falls from `alpha` to `min_alpha`.

    `rows` is the row of each token, or -1 for one that is dropped.
    Where the weights and text are a share of the corpus, `seen` is each row's count in that share.
    Negatives come from those rows alone, each at its usual share of all the shares' draws.
    """
    counts, frozen = weights.counts, weights.frozen
    seen = counts if seen is None else seen
    noise = skipgram.alias_table(seen * counts.astype(np.float64) ** (settings.ns_exponent - 1))
    keep = np.append(keep_chances(counts, settings.sample, corpus_tokens), np.uint32(0))[rows]

    def train(batch: Batch, done: int, seed: int) -> None:
        ends = done / total, (done + batch.tokens) / total
        rates = (settings.alpha + (settings.min_alpha - settings.alpha) * at for at in ends)
        (bounds, tokens), window = batch.sentences, settings.window
        text = skipgram.lay_out(tokens, bounds, batch.order, rows, keep, window, np.uint64(seed))
        arguments: Any = (
            text,
            noise,
            settings.negative,
            window,
            *rates,
            frozen,
            np.uint64(seed + 2**63),
        )
        skipgram.train(weights.vectors, weights.contexts, weights.size, *arguments)

    random, workers, done = np.random.default_rng(settings.seed), settings.workers or cores(), 0
    running: deque[Future[None]] = deque()
    with ThreadPoolExecutor(workers) as threads:
        for batch in batches:
            running.append(threads.submit(train, batch, done, int(random.integers(2**63))))
            done += batch.tokens
            # The queue is long enough to keep the threads busy while the next blocks load.
            if len(running) > 16 * workers:
                running.popleft().result()
        for future in running:
            future.result()
