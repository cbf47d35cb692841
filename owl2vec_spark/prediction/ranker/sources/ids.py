"""Evidence from ids: terms that were added together have neighbouring ones, and like parents."""

import numpy as np

from owl2vec_spark.data.arrays import Ints
from owl2vec_spark.prediction.ranker.block import Block, Features
from owl2vec_spark.prediction.ranker.matrices import Rows

_ID_NEIGHBOURS = 24


def add(block: Block) -> None:
    index, structure, nodes = block.index, block.structure, block.nodes
    if block.heads.are_new or not len(index.placed):
        return
    steps = np.arange(_ID_NEIGHBOURS)
    before = np.searchsorted(index.placed, nodes)[:, None] - 1 - steps
    after = np.searchsorted(index.placed, nodes, "right")[:, None] + steps
    sides = []
    for name, places in (("before", before), ("after", after)):
        found = index.placed.take(places, mode="clip").astype(np.int32)
        weights = (places == places.clip(0, len(index.placed) - 1)) / np.abs(
            found - nodes[:, None]
        ).clip(1)
        sides.append(Rows(found, weights.astype(np.float32)))
        block.product(f"id {name}", sides[-1], structure.parents, greatest=True)
        block.product(f"id {name} below", sides[-1].first(4), structure.known, greatest=True)
    near = Rows.beside(*sides)
    block.votes("id", near.shares())
    block.branches("id", near.shares())
    block.product("id weight", near, structure.parents)
    if "text" in index.groups:
        letters = Rows.of(index.spaces["letters"], nodes, 64)
        cosines = letters.dots(index.spaces["letters"], near.columns)
        alike = Rows(near.columns, cosines * np.sqrt(near.values))
        block.votes("like id", alike.shares(2))
        block.product("like id of best child", alike, structure.parents, greatest=True)
    offsets = np.stack([-1 - steps, 1 + steps], axis=1).ravel()
    beside = (nodes[:, None] + offsets).clip(0, structure.size - 1).astype(np.int32)
    block.source(
        "id beside", Rows(beside, np.tile(1 / np.abs(offsets), (len(nodes), 1)).astype(np.float32))
    )

    def compared(tails: Ints) -> Features:
        is_same = index.series[nodes, None] == index.series[tails]
        gaps = (index.numbers[nodes, None] - index.numbers[tails]) * is_same
        return {
            "same series": is_same,
            "id distance": np.log1p(np.abs(nodes[:, None] - tails).astype(np.float32)),
            "id gap": np.log1p(np.abs(gaps).astype(np.float32)),
            "id is later": nodes[:, None] > tails,
        }

    block.add(compared)
