"""A pretrained sentence model, as a second opinion beside the encoder."""

import functools
from typing import Any

import numpy as np
import pyarrow as pa

from owl2vec_spark.data.arrays import Floats, contiguous
from owl2vec_spark.errors import InputError

# A definition's first sentence tells the most, and the time grows with the length.
_MOST_TOKENS = 48


@functools.cache
def load_sentence_model(name: str) -> Any:
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError as error:
        raise InputError('sentence_model needs: pip install "owl2vec-spark[sentences]"') from error
    try:
        model = SentenceTransformer(name)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot load the sentence model {name!r}: {error}") from error
    model.max_seq_length = min(model.max_seq_length or _MOST_TOKENS, _MOST_TOKENS)
    return model


def sentence_vectors(name: str, texts: pa.Array | pa.ChunkedArray) -> Floats:
    """Unit vectors."""
    coded = contiguous(texts).dictionary_encode()
    options = {"batch_size": 128, "normalize_embeddings": True, "show_progress_bar": False}
    vectors = load_sentence_model(name).encode(coded.dictionary.to_pylist() or [""], **options)
    return np.asarray(vectors, np.float32)[np.asarray(coded.indices)]
