"""Word2Vec's state while it trains."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.config import Settings
from owl2vec_spark.data import schemas
from owl2vec_spark.data.arrays import Floats, Ints, from_matrix, to_matrix
from owl2vec_spark.errors import InputError
from owl2vec_spark.kernels.skipgram import padded

# What one Arrow column of lists can address.
MOST_VALUES = 2**31 - 1


@dataclass(frozen=True)
class Weights:
    """A row for each token that is trained on. Frequent tokens are neighbours, for the cache."""

    tokens: pa.Table  # schemas.VOCABULARY, in row order
    counts: Ints
    rows: Ints  # the row of each token id of the corpus, or -1
    vectors: Floats  # these two are `padded`
    contexts: Floats
    size: int
    frozen: int = 0  # the rows below this one do not move

    @classmethod
    def initial(
        cls,
        vocabulary: pa.Table,
        counts: Ints,
        settings: Settings,
        frozen: np.ndarray | None = None,
    ) -> "Weights":
        """word2vec's start: small random vectors and zero contexts."""
        is_word = np.array(pc.equal(vocabulary["type"], "word"))
        used = np.flatnonzero(counts >= np.where(is_word, settings.min_count, 1))
        is_frozen = frozen[used] if frozen is not None else np.zeros(len(used), bool)
        used = used[np.lexsort((-counts[used], ~is_frozen))]
        rows = np.full(len(counts), -1, np.int32)
        rows[used] = np.arange(len(used))
        size = settings.vector_size
        if len(used) * size > MOST_VALUES:
            raise InputError(
                f"{len(used):,} tokens of {size} dimensions are over the limit of "
                f"{MOST_VALUES:,} values. Lower vector_size, or train on --documents lexical."
            )
        vectors, contexts = padded(len(used), size), padded(len(used), size)
        np.random.default_rng(settings.seed).random(dtype=np.float32, out=vectors[:-1])
        vectors[:-1] -= 0.5
        vectors *= 2 / size
        vectors[:, size:] = 0
        tokens = vocabulary.take(used)
        return cls(tokens, counts[used], rows, vectors, contexts, size, int(is_frozen.sum()))

    def adopt(self, start: pa.Table) -> int:
        """Take over the rows of an earlier model (schemas.TOKENS), and say how many there were."""
        found = pc.index_in(self.tokens["key"], start["key"].combine_chunks())
        rows, known = np.flatnonzero(pc.is_valid(found)), start.take(found.drop_null())
        if len(rows):
            self.vectors[rows, : self.size] = to_matrix(known["vector"])
            self.contexts[rows, : self.size] = to_matrix(known["context"])
        return len(rows)

    def table(self) -> pa.Table:
        """schemas.TOKENS."""
        matrices = (from_matrix(m[:-1, : self.size]) for m in (self.vectors, self.contexts))
        return pa.table([*self.tokens.columns, self.counts, *matrices], schema=schemas.TOKENS)
