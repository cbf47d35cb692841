"""Blends that stay exactly as they were published, until they have a reason to move.

A blend shifts a little whenever a relative changes or a word becomes more common. That tells
nothing, and is enough to upset a model that knows a class by its exact place, as a forest does.
"""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data.arrays import contiguous, from_matrix, to_matrix
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Dataset, Part

# The comparison is with the published vector, so small shifts add up until they count.
_LEAST_COSINE = 0.98


def steadied(flow: Flow, steady: Dataset, embeddings: Dataset) -> Dataset:
    """`embeddings`, with the published blends of `Changes.steady` wherever those still serve."""
    inputs = {"embeddings": embeddings, "steady": steady}
    return flow.step(_steadied, inputs, through_files=True)["embeddings"]


def _steadied(part: Part, embeddings: pa.Table, steady: pa.Table) -> dict[str, Any]:
    if not len(steady):
        return {"embeddings": embeddings}
    rows = np.array(pc.index_in(steady["iri"], contiguous(embeddings["iri"])))
    vectors, published = to_matrix(embeddings["vector"]), to_matrix(steady["vector"])
    stays = np.einsum("ij,ij->i", published, vectors[rows]) >= _LEAST_COSINE
    vectors[rows[stays]] = published[stays]
    column = embeddings.column_names.index("vector")
    return {"embeddings": embeddings.set_column(column, "vector", from_matrix(vectors))}
