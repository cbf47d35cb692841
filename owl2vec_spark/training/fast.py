"""The `fast` trainer: our skip-gram kernel on the driver's threads, without locks."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from owl2vec_spark.config import Settings
from owl2vec_spark.data.arrays import Floats, Ints
from owl2vec_spark.data.sentences import Sentences
from owl2vec_spark.kernels import skipgram
from owl2vec_spark.spark.session import cores
from owl2vec_spark.training.stream import Batch, CorpusStream, batches
from owl2vec_spark.training.weights import Weights

TOKENS_IN_A_BATCH = 100_000


@dataclass(frozen=True)
class SkipGram:
    """The kernel with its sampling tables, for one set of rows."""

    keep: NDArray[np.uint32]
    noise: NDArray[np.uint32]
    settings: Settings
    frozen: int = 0

    @classmethod
    def of(cls, weights: Weights, settings: Settings) -> "SkipGram":
        noise = skipgram.alias_table(weights.counts.astype(np.float64) ** settings.ns_exponent)
        return cls(
            keep_chances(weights.counts, settings.sample, weights.counts.sum()),
            noise,
            settings,
            weights.frozen,
        )

    def train(
        self, vectors: Floats, contexts: Floats, batch: Batch, span: tuple[float, float], seed: int
    ) -> int:
        """Train on a batch, which takes the run from one fraction of its work to another."""
        settings = self.settings
        first, last = (settings.alpha + (settings.min_alpha - settings.alpha) * at for at in span)
        bounds, tokens = batch.sentences
        text = skipgram.lay_out(
            tokens, bounds, batch.order, self.keep, settings.window, np.uint64(seed)
        )
        skipgram.train(
            vectors,
            contexts,
            text,
            self.noise,
            settings.negative,
            settings.window,
            first,
            last,
            self.frozen,
            np.uint64(seed + 2**63),
        )
        return batch.tokens


def load_kernel(settings: Settings) -> None:
    """Train on one word. Where numba has no cache yet, this is seconds of compiling."""
    one = np.ones(1, np.int32)
    (batch,) = batches(Sentences(0 * one, one, one), 0 * one, np.random.default_rng(0), 1)
    model = SkipGram(keep_chances(one, 0, 1), skipgram.alias_table(np.ones(1)), settings)
    vectors, contexts = (skipgram.padded(1, settings.vector_size) for _ in range(2))
    model.train(vectors, contexts, batch, (0, 1), 0)


def keep_chances(counts: Ints, sample: float, total: int) -> NDArray[np.uint32]:
    """word2vec's thinning of frequent tokens, as chances out of 2**32."""
    ratio = (sample or 1) * total / counts
    return (np.minimum(np.sqrt(ratio) + ratio, 1) * (2**32 - 1)).astype(np.uint32)


def train_fast(
    corpus: CorpusStream, weights: Weights, settings: Settings, advance: Callable[[int], object]
) -> None:
    model, random = SkipGram.of(weights, settings), np.random.default_rng([settings.seed, 1])
    workers = settings.workers or cores()
    epochs = corpus.epochs(settings)
    total, done = corpus.totals["tokens"] * epochs, 0
    running: deque[Future[int]] = deque()
    with ThreadPoolExecutor(workers) as threads:
        for _ in range(epochs):
            for batch in corpus.epoch(weights.rows, random, TOKENS_IN_A_BATCH):
                span = (done / total, (done := done + batch.tokens) / total)
                seed = int(random.integers(2**63))
                running.append(
                    threads.submit(
                        model.train, weights.vectors, weights.contexts, batch, span, seed
                    )
                )
                # The queue is long enough to keep the threads busy while the next blocks load.
                if len(running) > 8 * workers:
                    advance(running.popleft().result())
        for future in running:
            advance(future.result())
