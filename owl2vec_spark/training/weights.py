"""Word2Vec's state while it trains: that of all tokens, or of those that one task needs."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.config import Settings
from owl2vec_spark.data.arrays import (
    Floats,
    Ints,
    contiguous,
    from_matrix,
    hash_rows,
    matrix_chunks,
)
from owl2vec_spark.errors import OWL2VecError
from owl2vec_spark.kernels.skipgram import padded, start_rows

# In continued training, a token is trained again if this share of its occurrences is new, or more.
_GROWTH = 0.25


@dataclass(frozen=True)
class Weights:
    """A row for each token that is trained on. Frequent tokens are neighbours, for the cache."""

    tokens: pa.Table  # in row order, with at least `id`, `count` and `frozen`
    vectors: Floats  # these two are `padded`
    contexts: Floats
    size: int

    @classmethod
    def empty(cls, tokens: pa.Table, size: int) -> "Weights":
        order = [("frozen", "descending"), ("count", "descending"), ("id", "ascending")]
        return cls(
            tokens.sort_by(order), padded(len(tokens), size), padded(len(tokens), size), size
        )

    @classmethod
    def initial(
        cls,
        vocabulary: pa.Table,
        settings: Settings,
        start: pa.Table | None = None,
        changed: pa.Table | None = None,
    ) -> "Weights":
        """word2vec's start, small random vectors and zero contexts, or the rows of `start`.

        `vocabulary` has each token's `id` and `count`. A vector is drawn from a hash of its token's
        key, so that any task can make it. With `changed`, the tokens of `start` are frozen, but
        for those of these nodes and those whose use has grown.
        """
        counts, is_word = np.asarray(vocabulary["count"]), pc.equal(vocabulary["type"], "word")
        used = counts >= np.where(is_word, settings.min_count, 1)
        frozen = np.zeros(len(counts), bool)
        if start is not None:
            earlier = pc.index_in(vocabulary["key"], contiguous(start["key"]))
            if settings.epochs == 0:
                used &= np.asarray(earlier.is_valid())
            if changed is not None:
                before = np.asarray(start["count"].take(earlier).fill_null(0))
                is_changed = pc.is_in(node_of(vocabulary["key"]), contiguous(changed["name"]))
                frozen = (counts - before < _GROWTH * counts) & ~np.asarray(is_changed)
        tokens = vocabulary.append_column("frozen", pa.array(frozen)).filter(used)
        made = cls.empty(tokens, settings.vector_size)
        states = hash_rows(made.tokens.select(["key"])) ^ np.uint64(settings.seed)
        start_rows(made.vectors, states, made.size)
        if start is not None:
            rows = pc.index_in(start["key"], contiguous(made.tokens["key"]))
            made.fill(np.asarray(rows.drop_null()), start.filter(rows.is_valid()))
        return made

    @property
    def counts(self) -> Ints:
        return np.asarray(self.tokens["count"])

    @property
    def frozen(self) -> int:
        """The rows below this one do not move."""
        return int(np.count_nonzero(self.tokens["frozen"]))

    @property
    def matrices(self) -> dict[str, Floats]:
        """The weights without their padding, by their columns' names."""
        return {
            "vector": self.vectors[:-1, : self.size],
            "context": self.contexts[:-1, : self.size],
        }

    def rows_by(self, column: str, size: int) -> Ints:
        """The row of each number below `size` in a column, or -1."""
        rows = np.full(size, -1, np.int32)
        rows[np.asarray(self.tokens[column])] = np.arange(len(self.tokens))
        return rows

    def fill(self, rows: Ints, table: pa.Table) -> None:
        for name, matrix in self.matrices.items():
            for some, chunk in matrix_chunks(table[name]):
                matrix[rows[some]] = chunk

    def columns(self, rows: Ints | slice = slice(None)) -> dict[str, pa.ChunkedArray]:
        return {name: from_matrix(matrix[rows]) for name, matrix in self.matrices.items()}


def node_of(keys: pa.ChunkedArray) -> pa.ChunkedArray:
    """The key of a WL label is that of its node, behind the round."""
    return pc.replace_substring_regex(keys, r"^wl\d+:", "")


def check_finite(vectors: Floats, settings: Settings) -> None:
    if not np.isfinite(vectors.sum()):
        raise OWL2VecError(f"Training diverged at alpha = {settings.alpha}. Try a lower one.")
