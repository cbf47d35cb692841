"""Training that keeps the vector space of an earlier model."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.config import Settings
from owl2vec_spark.data.arrays import Ints, Ragged, contiguous, from_matrix, to_matrix
from owl2vec_spark.data.sentences import Sentences
from owl2vec_spark.training.stream import CorpusStream
from owl2vec_spark.training.train import fit
from owl2vec_spark.training.weights import Weights

# A token is trained again if this share of its occurrences is new, or more.
_GROWTH = 0.25
# One in this many of the sentences that did not change is trained on too.
_REPLAY = 50


def train_changes(
    corpus: CorpusStream,
    vocabulary: pa.Table,
    settings: Settings,
    earlier: pa.Table,
    changed: pa.Array,
) -> pa.Table:
    """Train new tokens, those of the `changed` nodes, and those whose use has grown.

    They learn from every sentence that they are in. All other rows are frozen, and so hold the
    space still.
    """
    counts = corpus.counts(vocabulary.num_rows)
    before = _counts_in(earlier, vocabulary)
    nodes = pc.replace_substring_regex(vocabulary["key"], r"^wl\d+:", "")
    free = counts - before >= _GROWTH * counts
    free |= np.array(pc.is_in(nodes, contiguous(changed)))
    weights = Weights.initial(vocabulary, counts, settings, ~free)
    weights.adopt(earlier)

    def narrow(sentences: Sentences) -> Sentences:
        text = Ragged.of(sentences.lengths, sentences.tokens)
        wanted = text.where(free[text.values]).lengths > 0
        wanted[::_REPLAY] = True
        rows = np.flatnonzero(wanted)
        return Sentences(text.take(rows).values, sentences.lengths[rows], sentences.counts[rows])

    # What is left is small, so it is trained on the driver.
    trainer = "fast" if settings.trainer == "distributed" else settings.trainer
    return fit(
        corpus.narrowed(narrow),
        weights,
        settings.replace(trainer=trainer, epochs=corpus.epochs(settings)),
    )


def _counts_in(earlier: pa.Table, vocabulary: pa.Table) -> Ints:
    rows = pc.index_in(vocabulary["key"], contiguous(earlier["key"]))
    return np.array(earlier["count"].take(rows).fill_null(0))


def align(tokens: pa.Table, earlier: pa.Table) -> pa.Table:
    """Rotate a model onto an earlier one, by orthogonal Procrustes on their shared tokens."""
    rows = pc.index_in(tokens["key"], contiguous(earlier["key"]))
    shared = np.flatnonzero(pc.is_valid(rows))
    vectors, target = (
        to_matrix(tokens["vector"]),
        to_matrix(earlier["vector"].take(rows.drop_null())),
    )
    # A frequent token's vector is the better known.
    trust = np.sqrt(np.array(tokens["count"], np.float32))[shared, None]
    left, _, right = np.linalg.svd((vectors[shared] * trust).T.astype(float) @ target)
    rotation = (left @ right).astype(np.float32)
    turned = {"vector": vectors @ rotation, "context": to_matrix(tokens["context"]) @ rotation}
    for name, matrix in turned.items():
        tokens = tokens.set_column(tokens.column_names.index(name), name, from_matrix(matrix))
    return tokens
