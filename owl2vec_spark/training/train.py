"""Choosing a trainer, and training a model that the driver can hold."""

from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa

from owl2vec_spark.config import Settings
from owl2vec_spark.data import schemas
from owl2vec_spark.data.arrays import with_columns
from owl2vec_spark.errors import InputError
from owl2vec_spark.progress import progress
from owl2vec_spark.spark.corpora import Corpus
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Dataset
from owl2vec_spark.storage.location import Location
from owl2vec_spark.training.distributed import train_distributed
from owl2vec_spark.training.fast import train_fast
from owl2vec_spark.training.reference import train_gensim
from owl2vec_spark.training.stream import Batch, CorpusStream
from owl2vec_spark.training.weights import Weights, check_finite

# Up to this size of vectors and contexts, `auto` trains on the driver.
DRIVER_BYTES = 400 * 2**20
# A larger corpus is read again for each epoch.
_TOKENS_HELD = 25_000_000
_STEPS = 10**9
_BYTES_IN_A_PART = 128 * 2**20


def trainer_for(flow: Flow, corpus: Corpus, settings: Settings) -> str:
    if settings.trainer != "auto":
        return settings.trainer
    is_large = 8 * settings.vector_size * corpus.counts["distinct_tokens"] > DRIVER_BYTES
    # With no shared storage, each round's weights would pass through the driver.
    return "distributed" if is_large and flow.on_spark and flow.jobs.scratch else "fast"


def train_tokens(
    flow: Flow,
    corpus: Corpus,
    settings: Settings,
    start: Dataset | None = None,
    changed: Dataset | None = None,
    checkpoint: Location | None = None,
) -> Dataset:
    """schemas.TOKENS. See Weights.initial for `start` and `changed`."""
    trainer = trainer_for(flow, corpus, settings)
    with progress("Training", _STEPS) as step:
        advance = _in_shares(step)
        if trainer == "distributed":
            tokens = train_distributed(flow, corpus, settings, start, changed, checkpoint, advance)
        else:
            earlier = (dataset and flow.collect(dataset) for dataset in (start, changed))
            tokens = _train_on_driver(flow, corpus, settings, advance, *earlier)
    if not tokens.rows:
        raise InputError(f"No word occurs min_count = {settings.min_count} times. Lower it.")
    return tokens


def _in_shares(step: Callable[[int], object]) -> Callable[[float], object]:
    return lambda share: step(round(share * _STEPS))


def _train_on_driver(
    flow: Flow,
    corpus: Corpus,
    settings: Settings,
    advance: Callable[[float], object],
    start: pa.Table | None,
    changed: pa.Table | None,
) -> Dataset:
    files = corpus.rows.files if corpus.counts["tokens"] > _TOKENS_HELD else []
    stream = CorpusStream.stored(files) if files else CorpusStream.of(flow.collect(corpus.rows))
    vocabulary = flow.collect(corpus.vocabulary)
    size, epochs = len(vocabulary), corpus.epochs(settings.epochs)
    counts = stream.counts(size)
    vocabulary = with_columns(vocabulary, id=np.arange(size), count=counts)
    weights = Weights.initial(vocabulary, settings, start, changed)
    rows = weights.rows_by("id", size)
    if changed is not None:
        stream = stream.narrowed(rows >= weights.frozen)
        counts = stream.counts(size)
    total, random = epochs * int(counts.sum()), np.random.default_rng([settings.seed, 1])

    def batches() -> Iterator[Batch]:
        for _ in range(epochs):
            for batch in stream.epoch(random):
                yield batch
                advance(batch.tokens / total)

    if len(weights.tokens) and total:
        trainer = train_gensim if settings.trainer == "gensim" else train_fast
        trainer(weights, rows, batches(), total, settings)
    check_finite(weights.vectors, settings)
    table = with_columns(weights.tokens, **weights.columns()).select(schemas.TOKENS.names)
    step = max(1, _BYTES_IN_A_PART // (8 * settings.vector_size))
    return Dataset.of(*(table.slice(at, step) for at in range(0, len(table) or 1, step)))
