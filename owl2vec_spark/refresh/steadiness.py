"""Blends that stay exactly as they were published, until they have a reason to move.

A blend shifts a little whenever a relative changes or a word becomes more common. That tells
nothing, and is enough to upset a model that knows a class by its exact place, as a forest does.
"""

import numpy as np
import pyarrow as pa

from owl2vec_spark.data import hierarchy
from owl2vec_spark.data.arrays import Floats, from_matrix, to_matrix
from owl2vec_spark.refresh.changes import Changes

# The comparison is with the published vector, so small shifts add up until they count.
_LEAST_COSINE = 0.98
# A parent moves towards a new child at once, unless that is one of more than this many.
_SMALL_FAMILY = 10


def steadied(embeddings: pa.Table, published: Floats, changes: Changes) -> pa.Table:
    """`embeddings` of the new release, with `published` blends wherever those still serve."""
    of_new, graph = changes.of_new, changes.new.graph
    may_stay = changes.kept & ~of_new["relabelled"] & ~of_new["moved"]
    children, parents = hierarchy.pairs(graph.links, "subclass", "type").T
    families = parents[of_new["added"][children]]
    may_stay[families[np.bincount(parents)[families] <= _SMALL_FAMILY]] = False

    old_rows, rows = changes.rows(may_stay)
    vectors = to_matrix(embeddings["vector"])
    stays = np.einsum("ij,ij->i", published[old_rows], vectors[rows]) >= _LEAST_COSINE
    vectors[rows[stays]] = published[old_rows[stays]]
    return embeddings.drop_columns("vector").append_column("vector", from_matrix(vectors))
