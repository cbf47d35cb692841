"""The `gensim` trainer, which is the point of reference for `fast`."""

from collections.abc import Iterable, Iterator

import numpy as np

from owl2vec_spark.config import Settings
from owl2vec_spark.data.arrays import Ints
from owl2vec_spark.spark.session import cores
from owl2vec_spark.training.stream import Batch
from owl2vec_spark.training.weights import Weights

# gensim ignores what follows in a longer sentence.
_LONGEST = 10_000


def train_gensim(
    weights: Weights, rows: Ints, batches: Iterable[Batch], total: int, settings: Settings
) -> None:
    from gensim.models import Word2Vec

    keys = np.array([str(row) for row in range(len(weights.tokens))], object)

    def sentences() -> Iterator[list[str]]:
        for batch in batches:
            text = batch.sentences.take(batch.order)
            bounds, kept = text.where(rows[text.values] >= 0)
            tokens = keys[rows[kept]].tolist()
            for start, end in zip(bounds[:-1].tolist(), bounds[1:].tolist(), strict=True):
                for at in range(start, end, _LONGEST):
                    yield tokens[at : min(end, at + _LONGEST)]

    shared = "vector_size window negative alpha min_alpha sample ns_exponent seed"
    model = Word2Vec(
        sg=1,
        min_count=1,
        sorted_vocab=0,
        workers=settings.workers or cores(),
        **{name: getattr(settings, name) for name in shared.split()},
    )
    model.build_vocab_from_freq(dict(zip(keys, weights.counts.tolist(), strict=True)))
    vectors, contexts = weights.matrices.values()
    model.wv.vectors[:], model.syn1neg[:] = vectors, contexts
    model.wv.vectors_lockf = (np.arange(len(vectors)) >= weights.frozen).astype(np.float32)
    # The batches hold every epoch, so gensim makes one pass.
    model.train(sentences(), total_words=total, epochs=1)
    # gensim cannot lock context vectors, so the frozen ones get their old values back.
    vectors[:], contexts[weights.frozen :] = model.wv.vectors, model.syn1neg[weights.frozen :]
