"""Turning a model that was trained anew into the vector space of an earlier one."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data.arrays import Floats, contiguous, from_matrix, to_matrix, with_columns
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Dataset, Part


def align(flow: Flow, tokens: Dataset, earlier: Dataset) -> Dataset:
    """Rotate a model onto an earlier one, by orthogonal Procrustes on their shared tokens."""
    both = {"new": tokens.select("key", "count", "vector"), "old": earlier.select("key", "vector")}
    keyed = flow.step(_by_key, both, through_files=True)
    products = flow.step(_product, keyed, through_files=True)["product"]
    flow.drop(*keyed.values())
    left, _, right = np.linalg.svd(sum(products))
    rotation = (left @ right).astype(np.float32)
    return flow.step(_rotate, {"tokens": tokens}, through_files=True, rotation=rotation)["tokens"]


def _by_key(part: Part, **tables: pa.Table) -> dict[str, Any]:
    return {name: part.by_key(table, "key") for name, table in tables.items()}


def _product(part: Part, new: pa.Table, old: pa.Table) -> dict[str, Any]:
    rows = pc.index_in(new["key"], contiguous(old["key"]))
    if not len(new := new.filter(rows.is_valid())):
        return {"product": 0}
    # A frequent token's vector is the better known.
    weighted = to_matrix(new["vector"]) * np.sqrt(np.asarray(new["count"]))[:, None]
    return {"product": weighted.T @ to_matrix(old["vector"].take(rows.drop_null()))}


def _rotate(part: Part, tokens: pa.Table, rotation: Floats) -> dict[str, Any]:
    for name in ("vector", "context"):
        turned = to_matrix(tokens[name]).reshape(-1, len(rotation)) @ rotation
        tokens = with_columns(tokens, **{name: from_matrix(turned)})
    return {"tokens": tokens}
