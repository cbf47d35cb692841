"""The rank of each right answer among all candidates, a block of heads at a time."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from owl2vec_spark.data import hierarchy
from owl2vec_spark.data.arrays import Ints
from owl2vec_spark.data.graph import OntologyGraph
from owl2vec_spark.evaluation.truth import Ancestors, Truth, holds
from owl2vec_spark.prediction.problem import Scorer
from owl2vec_spark.prediction.steps import in_shares
from owl2vec_spark.prediction.tasks import Task
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Dataset, Mapped, Part, Routed

# Heads are scored in blocks of this many cells, at 4 bytes each. The forest gains from large ones.
_CELLS_IN_A_BLOCK = 96_000_000
# `pair` is a row of Truth.ranked. `rank` is NaN where the training ontology still gives it.
_RANKS = pa.schema(
    {"scorer": pa.string(), "pair": pa.int64(), "paper_rank": pa.float64(), "rank": pa.float64()}
)


class Training(NamedTuple):
    """What the ranking needs of the graph that was embedded."""

    nodes: Ints  # the number there of each node of the full graph
    ancestors: Ancestors
    members: Ints  # the keys of the pairs that a union or an enumeration makes an edge of

    @classmethod
    def of(cls, graph: OntologyGraph, nodes: Ints, task: Task) -> "Training":
        members = hierarchy.keys(hierarchy.pairs(graph.links, "member"))
        return cls(nodes, Ancestors.of(graph, task), members)

    def gives(self, pairs: Ints) -> np.ndarray:
        """Which pairs can still be read off the graph, by other axioms or through a reasoner."""
        heads, tails = (own := self.nodes[pairs]).T
        is_above = holds(self.ancestors.above(heads), np.arange(len(heads)), tails)
        return is_above | np.isin(hierarchy.keys(own), self.members)


def rank_of(scores: np.ndarray, answer: int, *removals: Ints) -> list[float]:
    """The answer's rank once each set of columns is removed. It is never removed itself.

    Tied candidates share the mean of their ranks, so a constant scorer does no better than
    chance. An answer that the scorer did not consider comes last.
    """
    own = scores[answer]
    higher, level = np.count_nonzero(scores > own), np.count_nonzero(scores == own) - 1
    share = 1 if own == -np.inf else 0.5
    ranks = []
    for columns in removals:
        gone = scores[columns[columns != answer]]
        tied = level - np.count_nonzero(gone == own)
        ranks.append(float(1 + higher - np.count_nonzero(gone > own) + share * tied))
    return ranks


def rank_all(
    flow: Flow, truth: Mapped, training: Mapped, scorers: Mapping[str, Mapped], tasks: int | None
) -> dict[str, Dataset]:
    """The ranks twice: `by_pair`, in ranges of pairs, and `together` in one partition."""
    return in_shares(flow, _rank_share, tasks, truth=truth, training=training, **scorers)


def _rank_share(
    part: Part, shares: int, truth: Truth, training: Training, **scorers: Scorer
) -> dict[str, Any]:
    own = np.arange(part.number, truth.by_head.size, shares)
    blocks = min(len(own), -(-len(own) * len(truth.candidates) // _CELLS_IN_A_BLOCK))
    batches = (
        batch
        for at in range(blocks)
        for batch in rank_block(truth, training, scorers, own[at::blocks])
    )
    ranks = pa.Table.from_batches(batches, _RANKS)
    ranges = np.array(ranks["pair"]) * part.partitions // len(truth.ranked)
    return {"by_pair": part.to(ranks, ranges), "together": Routed(ranks, 0, 1)}


def rank_block(
    truth: Truth, training: Training, scorers: Mapping[str, Scorer], rows: Ints
) -> Iterator[pa.RecordBatch]:
    """Each scorer's ranks for the pairs of some rows of `truth.by_head`."""
    numbers = truth.by_head.take(rows)
    pairs = truth.ranked[numbers.values]
    heads, answers = pairs[numbers.bounds[:-1], 0], np.searchsorted(truth.candidates, pairs[:, 1])
    filters, is_given = truth.removed(heads), training.gives(pairs)

    def ranks_by(scores: np.ndarray) -> list[list[float]]:
        return [
            rank_of(scores[row], answer, *(removed.row(row) for removed in filters))
            for row, answer in zip(numbers.owners, answers, strict=True)
        ]

    for name, scorer in scorers.items():
        paper, ours = np.array(ranks_by(scorer.scores(training.nodes[heads]))).T.copy()
        ours[is_given] = np.nan
        yield pa.record_batch([[name] * len(pairs), numbers.values, paper, ours], schema=_RANKS)
