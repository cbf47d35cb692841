"""The `gensim` trainer, which is the point of reference for `fast`."""

from collections.abc import Callable, Iterator

import numpy as np

from owl2vec_spark.config import Settings
from owl2vec_spark.spark.session import cores
from owl2vec_spark.training.stream import CorpusStream
from owl2vec_spark.training.weights import Weights

# gensim ignores what follows in a longer sentence.
_LONGEST = 10_000


class _Sentences:
    """Rows as gensim's tokens, shuffled anew at each pass."""

    def __init__(
        self, corpus: CorpusStream, weights: Weights, seed: int, advance: Callable[[int], object]
    ) -> None:
        self._corpus, self._rows, self._advance = corpus, weights.rows, advance
        self._random = np.random.default_rng([seed, 1])
        self.keys = np.array([str(row) for row in range(len(weights.counts))], object)

    def __iter__(self) -> Iterator[list[str]]:
        for batch in self._corpus.epoch(self._rows, self._random, 100_000):
            bounds, rows = batch.sentences.take(batch.order)
            tokens = self.keys[rows].tolist()
            for start, end in zip(bounds[:-1].tolist(), bounds[1:].tolist(), strict=True):
                for at in range(start, end, _LONGEST):
                    yield tokens[at : min(end, at + _LONGEST)]
            self._advance(batch.tokens)


def train_gensim(
    corpus: CorpusStream, weights: Weights, settings: Settings, advance: Callable[[int], object]
) -> None:
    from gensim.models import Word2Vec

    shared = "vector_size window negative alpha min_alpha sample ns_exponent seed"
    model = Word2Vec(
        sg=1,
        min_count=1,
        sorted_vocab=0,
        workers=settings.workers or cores(),
        **{name: getattr(settings, name) for name in shared.split()},
    )
    sentences = _Sentences(corpus, weights, settings.seed, advance)
    model.build_vocab_from_freq(dict(zip(sentences.keys, weights.counts.tolist(), strict=True)))
    vectors, contexts = weights.vectors[:-1, : weights.size], weights.contexts[:-1, : weights.size]
    model.wv.vectors[:], model.syn1neg[:] = vectors, contexts
    model.wv.vectors_lockf = (np.arange(len(vectors)) >= weights.frozen).astype(np.float32)
    model.train(sentences, total_words=corpus.totals["tokens"], epochs=corpus.epochs(settings))
    # gensim cannot lock context vectors, so the frozen ones get their old values back.
    vectors[:], contexts[weights.frozen :] = model.wv.vectors, model.syn1neg[weights.frozen :]
