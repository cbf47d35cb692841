"""The blend: skip-gram's vectors of an entity's label and text, mixed with its relatives'."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from owl2vec_spark.data.arrays import Floats, from_matrix, unit_rows, with_columns
from owl2vec_spark.model.families import add_children, matrix_of, of_parents, to_parents
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Dataset, Part
from owl2vec_spark.storage.location import Location
from owl2vec_spark.text.weighting import centred

# The weights in a blend, beside 1 for the entity's own label and 1 for the mean of its children.
_TEXT, _PARENTS_AND_SIBLINGS = 0.8, 0.25


def means_of(sums: list[dict[str, tuple[Floats, int]]]) -> Floats:
    """The mean label and the mean text, from each partition's total and count of them."""
    totals = (map(sum, zip(*(it[name] for it in sums), strict=True)) for name in sums[0])
    return np.stack([total / max(1, count) for total, count in totals]).astype(np.float32)


def own_blends(directions: pa.Table, means: Floats) -> Floats:
    """`directions` has each node's `label` and `text`."""
    label, text = (
        centred(matrix_of(directions[name], len(mean)), mean)
        for name, mean in zip(("label", "text"), means, strict=True)
    )
    return unit_rows(label + _TEXT * text)


def blend(
    flow: Flow,
    into: Mapping[str, Location],
    starts: list[int],
    means: Floats,
    links: Dataset,
    embeddings: Dataset,
    directions: Dataset,
) -> Dataset:
    """Add `vector` to `embeddings`."""
    step, size = partial(flow.step, through_files=True, starts=starts), means.shape[1]
    sent = step(_to_parents, {"directions": directions, "links": links}, means=means)
    families = step(add_children, sent, size=size)
    flow.drop(*sent.values())
    inputs = {"embeddings": embeddings, "directions": directions}
    finished = step(_add_parents, families | inputs | {"links": links}, into=into, size=size)
    flow.drop(*families.values(), *inputs.values())
    return finished["embeddings"]


def _to_parents(
    part: Part, directions: pa.Table, links: pa.Table, means: Floats, starts: list[int]
) -> dict[str, Any]:
    return to_parents(part, own_blends(directions, means), links, starts)


def _add_parents(
    part: Part,
    families: pa.Table,
    parents: pa.Table,
    links: pa.Table,
    embeddings: pa.Table,
    directions: pa.Table,
    starts: list[int],
    size: int,
) -> dict[str, Any]:
    seeds = np.flatnonzero(directions["seed"])
    vectors = _PARENTS_AND_SIBLINGS * of_parents(part, parents, links, starts, size)[seeds]
    vectors += matrix_of(families["vector"], size)[seeds]
    # Centring leaves nothing where all entities read alike, and in one dimension words may cancel.
    for column, rows in (
        (directions["label"], seeds),
        (embeddings["iri_vector"], np.arange(len(seeds))),
    ):
        void = np.flatnonzero(np.einsum("ij,ij->i", vectors, vectors) < 1e-6)
        vectors[void] = unit_rows(matrix_of(column.take(rows[void]), size)) if len(void) else 0
    return {"embeddings": with_columns(embeddings, vector=from_matrix(unit_rows(vectors)))}
