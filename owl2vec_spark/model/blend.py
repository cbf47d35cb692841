"""The blend: each entity's label and text, mixed with those of its relatives.

A class comes to lie among its children, which is where a missing child will be. A partition sums
its own children of each parent before it sends them, so a hub receives one row from each.
"""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from owl2vec_spark.data import hierarchy
from owl2vec_spark.data.arrays import Floats, Ints, from_matrix, to_matrix, unit_rows, with_columns
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Dataset, Part, Routed
from owl2vec_spark.storage.location import Location
from owl2vec_spark.text.weighting import centred, normalised

# The weights in a blend, beside 1 for the entity's own label and 1 for the mean of its children.
_TEXT, _PARENTS_AND_SIBLINGS = 0.8, 0.25


def blend(
    flow: Flow,
    into: Mapping[str, Location],
    starts: list[int],
    links: Dataset,
    embeddings: Dataset,
    directions: Dataset,
    sums: list[dict[str, tuple[Floats, int]]],
) -> Dataset:
    """Add `vector` to `embeddings`. `directions` has each node's `label` and `text`, and `sums`
    each partition's total and count of those."""
    totals: dict[str, Any] = {
        name: list(map(sum, zip(*(it[name] for it in sums), strict=True))) for name in sums[0]
    }
    means = {name: (total / max(1, n)).astype(np.float32) for name, (total, n) in totals.items()}
    step = partial(flow.step, through_files=True, starts=starts, size=len(means["label"]))
    sent = step(_to_parents, {"directions": directions, "links": links}, means=means)
    families = step(_add_children, sent)
    flow.drop(*sent.values())
    inputs = {"embeddings": embeddings, "directions": directions}
    finished = step(_add_parents, families | inputs | {"links": links}, into=into)
    flow.drop(*families.values(), *inputs.values())
    return finished["embeddings"]


def _matrix(column: pa.ChunkedArray, size: int) -> Floats:
    return to_matrix(column, copy=False).reshape(-1, size)


def _parents(links: pa.Table, first: int, nodes: int) -> tuple[Ints, sparse.csr_matrix]:
    """The distinct parents of a partition's nodes, and a matrix of its nodes by those."""
    children, parents = hierarchy.pairs(links, *hierarchy.SUBSUMING, *hierarchy.TYPING).T
    parents, columns = np.unique(parents, return_inverse=True)
    ones = np.ones(len(children), np.float32)
    return parents, sparse.csr_matrix((ones, (children - first, columns)), (nodes, len(parents)))


def _to_parents(
    part: Part,
    directions: pa.Table,
    links: pa.Table,
    means: dict[str, Floats],
    starts: list[int],
    size: int,
) -> dict[str, Any]:
    label, text = (centred(_matrix(directions[name], size), means[name]) for name in means)
    own = unit_rows(label + _TEXT * text)
    parents, up = _parents(links, starts[part.number], len(own))
    sums = {"parent": parents, "sum": from_matrix(up.T @ own), "count": up.getnnz(axis=0)}
    sums["sender"] = np.full(len(parents), part.number)
    children = part.by_range(pa.table(sums), "parent", starts)
    return {"own": pa.table({"vector": from_matrix(own)}), "children": children}


def _add_children(
    part: Part, own: pa.Table, children: pa.Table, starts: list[int], size: int
) -> dict[str, Any]:
    rows = np.asarray(children["parent"]) - starts[part.number]
    shares = (1 / np.bincount(rows, children["count"])[rows]).astype(np.float32)
    mean = sparse.csr_matrix((shares, (rows, np.arange(len(rows)))), (len(own), len(rows)))
    family = _matrix(own["vector"], size) + mean @ _matrix(children["sum"], size)
    # They arrive in the order of their ids, which is the order in which they were asked for.
    parents = pa.table({"vector": from_matrix(family[rows])})
    return {
        "own": pa.table({"vector": from_matrix(family)}),
        "parents": Routed(parents, np.asarray(children["sender"]), len(starts) - 1),
    }


def _add_parents(
    part: Part,
    own: pa.Table,
    parents: pa.Table,
    links: pa.Table,
    embeddings: pa.Table,
    directions: pa.Table,
    starts: list[int],
    size: int,
) -> dict[str, Any]:
    seeds = np.flatnonzero(directions["seed"])
    up = _PARENTS_AND_SIBLINGS * normalised(_parents(links, starts[part.number], len(own))[1], 1)
    vectors = up[seeds] @ _matrix(parents["vector"], size) + _matrix(own["vector"], size)[seeds]
    # Centring leaves nothing where all entities read alike, and in one dimension words may cancel.
    for column, rows in (
        (directions["label"], seeds),
        (embeddings["iri_vector"], np.arange(len(seeds))),
    ):
        void = np.flatnonzero(np.einsum("ij,ij->i", vectors, vectors) < 1e-6)
        vectors[void] = unit_rows(_matrix(column.take(rows[void]), size)) if len(void) else 0
    return {"embeddings": with_columns(embeddings, vector=from_matrix(unit_rows(vectors)))}
