"""The rank of each right answer among all candidates, counted on the executors."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy import sparse

from owl2vec_spark.data.arrays import Ints, Ragged
from owl2vec_spark.prediction.problem import Scorer
from owl2vec_spark.spark.session import Session
from owl2vec_spark.spark.shipping import collect, default_partitions
from owl2vec_spark.spark.tasks import distribute

# Heads are scored in blocks of this many cells, at 4 bytes each. The forest gains from large ones.
_CELLS_IN_A_BLOCK = 96_000_000
_RANKS = pa.schema(
    [
        ("scorer", pa.string()),
        ("pair", pa.int64()),
        ("paper_rank", pa.float64()),
        ("rank", pa.float64()),
    ]
)


@dataclass(frozen=True)
class Questions:
    """Pairs grouped by head. Matrices have a row for each head and a column for each candidate."""

    heads: Ints
    pairs: Ragged  # for each head, its pairs' numbers
    answers: Ints  # for each pair, its tail's column
    removed_for_paper: sparse.csr_matrix
    removed: sparse.csr_matrix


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
    spark: Session, scorers: Mapping[str, Scorer], questions: Questions, partitions: int | None
) -> dict[str, np.ndarray]:
    """For each scorer, (pairs, 2): the paper's rank and ours."""
    partitions = partitions or default_partitions(spark)
    heads, candidates = questions.removed.shape
    blocks = min(heads, partitions * -(-heads * candidates // (_CELLS_IN_A_BLOCK * partitions)))
    frame = distribute(spark, _rank_block, (scorers, questions, blocks), blocks, _RANKS, partitions)
    rows = collect(frame, _RANKS).sort_by([("scorer", "ascending"), ("pair", "ascending")])
    ranks = np.stack([np.array(rows["paper_rank"]), np.array(rows["rank"])], axis=1)
    return dict(zip(sorted(scorers), np.split(ranks, len(scorers)), strict=True))


def _rank_block(
    payload: tuple[Mapping[str, Scorer], Questions, int], block: int
) -> Iterator[pa.RecordBatch]:
    scorers, questions, blocks = payload
    rows = np.arange(block, len(questions.heads), blocks)
    filters = [
        Ragged(m.indptr, m.indices) for m in (questions.removed_for_paper, questions.removed)
    ]
    pairs = questions.pairs.take(rows).values
    for name, scorer in scorers.items():
        ranks = [
            rank_of(scores, questions.answers[pair], *(removed.row(row) for removed in filters))
            for row, scores in zip(rows, scorer.scores(questions.heads[rows]), strict=True)
            for pair in questions.pairs.row(row)
        ]
        yield pa.record_batch(
            [[name] * len(pairs), pairs, *np.array(ranks).T.copy()], schema=_RANKS
        )
