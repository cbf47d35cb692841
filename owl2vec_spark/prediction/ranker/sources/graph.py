"""Evidence from the hierarchy, restrictions and logical definitions."""

from functools import partial

import numpy as np

from owl2vec_spark.data.arrays import Ints
from owl2vec_spark.prediction.ranker.block import NOMINATED, Block, Features
from owl2vec_spark.prediction.ranker.matrices import Rows


def add(block: Block) -> None:
    structure, nodes = block.structure, block.nodes
    counts = structure.counts
    block.add(lambda tails: {f"tail's {name}": it[tails] for name, it in counts.items()})
    if block.heads.are_new:
        return
    up, holders = structure.up, structure.holders
    parents, fillers = (Rows.of(it, nodes, 10) for it in (structure.parents, structure.fillers))
    known, held = Rows.of(structure.known, nodes, 100), Rows.of(holders, nodes, 20)
    siblings = block.source("sibling", parents.times(structure.mean_child, 60))
    block.source("siblings' parents", siblings.times(structure.parents, 40))
    block.product("siblings' ancestors", siblings.first(20), structure.above)
    block.product("uncle", parents.times(structure.parents, 10), structure.mean_child)
    partners = block.source("children's parents", Rows.of(structure.down, nodes, 40).times(up, 40))
    block.source("children's grandparents", partners.times(up, 40))
    block.product("children's ancestors", partners, structure.above)
    block.product("beside children's parents", partners.first(5), structure.mean_child)
    block.source("filler", fillers)
    block.product("fillers' ancestors", fillers, structure.above)
    block.product("fillers' parents", fillers, up)
    block.product("holds the same", fillers, holders)
    block.source("holds a parent", fillers.times(up, 20).times(holders, 40))
    above_holders = held.times(structure.parents, 20)
    block.source("holders' parents' fillers", above_holders.times(structure.fillers, 40))
    block.product("holders' ancestors' fillers", held.times(structure.known, 40), structure.fillers)
    block.product("holders' parents", above_holders, structure.same)
    block.product("parents' fillers", parents, structure.fillers)
    block.product("holds my parent", parents, holders)
    block.product("genus's child", Rows.of(structure.genus, nodes, 5), structure.mean_child)
    _relations(block, known)

    def compared(tails: Ints) -> Features:
        shared = known.dots(structure.above, tails)
        unmet = counts["genera"][tails] - known.dots(structure.genus, tails)
        return {f"head's {name}": it[nodes, None] for name, it in counts.items()} | {
            "shared ancestors": shared,
            "new ancestors": counts["ancestors"][tails] - shared,
            "other ancestors": known.values.sum(axis=1, keepdims=True) - shared,
            "genus unmet": np.where(counts["genera"][tails], unmet, -1),
        }

    block.add(compared)


def _relations(block: Block, known: Rows) -> None:
    relations, nodes = block.structure.relations, block.nodes
    own = Rows.of(relations.of, nodes, 12)
    alike = Rows.of(relations.unit, nodes, 12).times(relations.by_unit, 30).without(nodes)
    block.votes("relations", alike.shares(2))
    step, wider = (own.times(it, 60).marks() for it in (relations.to_parent, relations.to_ancestor))
    inherited = (
        Rows.beside(own, known.times(relations.of, 20)).times(relations.to_ancestor, 100).marks()
    )
    for name, rows, matrix, by_column in (
        ("relations a step up", step, relations.shares, relations.by_share),
        ("definition implied", wider, relations.defining, relations.by_defining),
    ):
        block.source(name, rows.times(by_column, NOMINATED), partial(rows.dots, matrix))
    block.add(
        lambda tails: {
            "relations shared": own.dots(relations.shares, tails),
            "relations implied": wider.dots(relations.shares, tails),
            "definition inherited": inherited.dots(relations.defining, tails),
        }
    )
