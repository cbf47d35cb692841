"""Vectors trained elsewhere."""

import os
import re
import tempfile
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa

from owl2vec_spark.data.arrays import from_matrix
from owl2vec_spark.errors import InputError
from owl2vec_spark.spark.datasets import Dataset
from owl2vec_spark.storage.location import Location


class Pretrained:
    """A gensim Word2Vec, FastText or KeyedVectors file, or word2vec text or binary.

    gensim's own files are pickles, which run code when they load.
    """

    def __init__(self, path: Location) -> None:
        try:
            model = _load(path.path) if path.uri.startswith("file:") else _download(path)
            self._wv = getattr(model, "wv", model)
            self.size = int(self._wv.vector_size)
        except Exception as error:  # A pickle can fail with any error at all.
            raise InputError(
                f"Cannot read {path} as a gensim model or a word2vec file: {error}"
            ) from error
        self._contexts = getattr(model, "syn1neg", None)
        if not np.isfinite(self._wv.vectors).all():
            raise InputError(f"{path} holds vectors that are not finite.")

    def rows(self, vocabulary: Iterable[pa.Table]) -> Dataset:
        """`key`, `vector` and `context` for the tokens that it knows, in any letter case."""
        exact = self._wv.key_to_index
        # Keys are in order of frequency, so the commonest spelling is written last and wins.
        lower = {str(key).lower(): exact[key] for key in reversed(self._wv.index_to_key)}
        lower |= exact
        if not (found := Dataset.of(*(self._rows(it, lower) for it in vocabulary))).rows:
            raise InputError("The pretrained model has none of this ontology's words or IRIs.")
        return found

    def _rows(self, vocabulary: pa.Table, known: dict[str, int]) -> pa.Table:
        found = np.array([known.get(token, -1) for token in vocabulary["token"].to_pylist()], int)
        rows = found[found >= 0]
        vectors = self._wv.vectors[rows].astype(np.float32)
        contexts = np.zeros_like(vectors) if self._contexts is None else self._contexts[rows]
        keys = vocabulary["key"].filter(found >= 0)
        return pa.table(
            {"key": keys, "vector": from_matrix(vectors), "context": from_matrix(contexts)}
        )


def _download(file: Location) -> Any:
    """gensim reads local files, and keeps a large model's arrays in others beside them."""
    with tempfile.TemporaryDirectory(prefix="owl2vec-") as folder:
        for other in file.parent.children():
            if re.fullmatch(re.escape(file.name) + r"(\..+\.npy)?", other.name):
                other.copy_to(Location.of(folder) / other.name)
        return _load(os.path.join(folder, file.name))


def _load(path: str) -> Any:
    from gensim import utils
    from gensim.models import KeyedVectors

    with utils.open(path, "rb") as file:
        first, second = file.readline(1000), file.readline(200_000)
    if first.startswith(b"\x80"):
        return utils.SaveLoad.load(path)
    has_header = len(first.split()) == 2 and all(part.isdigit() for part in first.split())
    is_text = second.partition(b" ")[2].translate(None, b"0123456789+-.eE \r\n") == b""
    return KeyedVectors.load_word2vec_format(
        path, binary=has_header and not is_text, no_header=not has_header
    )
