"""Evidence from the encoder's vectors."""

from functools import partial

import numpy as np

from owl2vec_spark.data.arrays import Floats, unit_rows
from owl2vec_spark.kernels.retrieval import dense_dots
from owl2vec_spark.model.neighbours import largest
from owl2vec_spark.prediction.ranker.block import NOMINATED, Block
from owl2vec_spark.prediction.ranker.index import Index
from owl2vec_spark.prediction.ranker.matrices import Rows, Sparse

_CELLS_AT_ONCE = 2**20


def add(block: Block) -> None:
    index, structure, (_, vectors, rows, _) = block.index, block.structure, block.heads
    assert vectors is not None and index.vectors is not None
    own, labels, definitions = (it[rows] for it in vectors)
    nodes = index.vectors.nodes
    pairs = {
        "labels' cosine": (labels, nodes.labels),
        "definitions' cosine": (definitions, nodes.definitions),
        "definition's cosine with the label": (definitions, nodes.labels),
        "definition's cosine with the children": (definitions, index.of_children),
    }
    block.add(lambda tails: {name: dense_dots(*it, tails) for name, it in pairs.items()})
    places, scores = _nearest(own, index.families, index.priors)
    parents = Rows(np.append(index.parents, 0).astype(np.int32)[places], scores)
    block.source("children's cosine", parents, partial(dense_dots, own, index.of_children))
    # The nearest terms are among those parents' children, or are near in their words too.
    children = parents.first(12).times(structure.mean_child, 60)
    near = Rows.beside(parents, children, *(it.first(25) for it in block.neighbours))
    block.likeness(
        "cosine", near.marks().times(structure.same, 130), partial(dense_dots, own, index.own)
    )
    if not block.heads.are_new:
        kin = {
            "children's": index.of_children[rows],
            "parents'": _mean(structure.parents[rows], index),
        }
        block.add(
            lambda tails: {
                f"{name} direction": dense_dots(it, index.own, tails) for name, it in kin.items()
            }
        )


def _mean(members: Sparse, index: Index) -> Floats:
    return unit_rows(members @ index.own)


def _nearest(queries: Floats, points: Floats, priors: Floats) -> Rows:
    if not len(points):
        return Rows(np.zeros((len(queries), 1), np.int32), np.zeros((len(queries), 1), np.float32))
    blocks, step = [], max(16, _CELLS_AT_ONCE // len(points))
    for start in range(0, len(queries), step):
        scores = queries[start : start + step] @ points.T
        scores += priors
        blocks.append(largest(scores, min(NOMINATED, len(points))))
    columns, scores = map(np.concatenate, zip(*blocks, strict=True))
    return Rows(columns.astype(np.int32), scores.clip(0))
