"""Corpus to Word2Vec vectors, by one of three trainers."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.config import Settings
from owl2vec_spark.errors import InputError, OWL2VecError
from owl2vec_spark.progress import progress
from owl2vec_spark.training.distributed import Cluster
from owl2vec_spark.training.fast import train_fast
from owl2vec_spark.training.reference import train_gensim
from owl2vec_spark.training.stream import CorpusStream
from owl2vec_spark.training.weights import Weights


def train_tokens(
    corpus: CorpusStream,
    vocabulary: pa.Table,
    settings: Settings,
    start: pa.Table | None = None,
    cluster: Cluster | None = None,
) -> pa.Table:
    """schemas.TOKENS. Tokens whose key is in `start` begin from its vectors."""
    weights = Weights.initial(vocabulary, corpus.counts(vocabulary.num_rows), settings)
    if start is not None:
        weights.adopt(start)
        if settings.epochs == 0:
            return weights.table().filter(pc.is_in(weights.tokens["key"], start["key"]))
    return fit(corpus, weights, settings, cluster)


def fit(
    corpus: CorpusStream, weights: Weights, settings: Settings, cluster: Cluster | None = None
) -> pa.Table:
    trainer = train_gensim if settings.trainer == "gensim" else train_fast
    if settings.trainer == "distributed":
        if cluster is None:
            raise InputError(
                "The distributed trainer needs an output folder that the executors share."
            )
        trainer = cluster.train
    if len(weights.counts):
        with progress("Training", corpus.totals["tokens"] * corpus.epochs(settings)) as advance:
            trainer(corpus, weights, settings, advance)
    if not np.isfinite(weights.vectors).all():
        raise OWL2VecError(f"Training diverged at alpha = {settings.alpha}. Try a lower one.")
    return weights.table()
