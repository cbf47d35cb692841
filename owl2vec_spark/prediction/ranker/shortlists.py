"""The shortlists of some heads, from all sources of evidence."""

from collections.abc import Iterator

from owl2vec_spark.prediction.ranker.block import Block, Shortlists
from owl2vec_spark.prediction.ranker.index import Heads, Index
from owl2vec_spark.prediction.ranker.matrices import Rows
from owl2vec_spark.prediction.ranker.sources import graph, ids, text, vector

_GROUPS = {"text": text.add, "graph": graph.add, "ids": ids.add, "vector": vector.add}
_HEADS_IN_A_BLOCK = 192


def shortlists(index: Index, heads: Heads) -> Iterator[tuple[slice, Shortlists]]:
    """In blocks, each with the place of its heads."""
    for start in range(0, len(heads.rows), _HEADS_IN_A_BLOCK):
        some = slice(start, min(start + _HEADS_IN_A_BLOCK, len(heads.rows)))
        block = Block(index, heads.some(some))
        for name, add_evidence in _GROUPS.items():
            if name in index.groups:
                add_evidence(block)
        if block.neighbours:
            near = Rows.beside(*block.neighbours).times(index.structure.same, 30)
            near = near.scaled(index.has_parent[near.columns])
            block.votes("all", near.shares(2))
            block.branches("all", near.shares())
        yield some, block.shortlists()
