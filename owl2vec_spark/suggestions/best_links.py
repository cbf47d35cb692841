"""The best few links for each of some heads."""

from typing import Any

import numpy as np
import pyarrow as pa

from owl2vec_spark.prediction.ranker.evidence import in_words
from owl2vec_spark.prediction.ranker.index import Heads
from owl2vec_spark.prediction.ranker.ranker import Ranker
from owl2vec_spark.prediction.steps import in_shares
from owl2vec_spark.progress import log
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Part

# Fewer heads than this do not repay a task.
_FEWEST_HEADS = 500
_BEST = pa.schema(
    [
        ("head", pa.int64()),
        ("tail", pa.int64()),
        ("rank", pa.int32()),
        ("score", pa.float64()),
        ("evidence", pa.string()),
    ]
)


def best_links(flow: Flow, ranker: Ranker, heads: Heads, top: int, known_to_lack: bool) -> pa.Table:
    """`head` is a node, or the place of a new term."""
    log.info("Ranking for %s terms.", f"{len(heads.rows):,}")
    shares = min(flow.slots, -(-len(heads.rows) // _FEWEST_HEADS))
    asked = flow.mapped((ranker, heads))
    out = in_shares(flow, _best_of, shares, asked=asked, top=top, known_to_lack=known_to_lack)
    return flow.collect(out["best"]).sort_by([("head", "ascending"), ("rank", "ascending")])


def rounded(chances: np.ndarray) -> np.ndarray:
    """To five significant digits, so that small ones keep their order."""
    scales = 10 ** (4 - np.floor(np.log10(chances.clip(1e-12))))
    return np.rint(chances * scales) / scales


def _best_of(
    part: Part, shares: int, asked: tuple[Ranker, Heads], top: int, known_to_lack: bool
) -> dict[str, Any]:
    ranker, heads = asked[0], asked[1].some(slice(part.number, None, shares))
    calibration, batches = ranker.reranker.calibration, []
    for some, lists, scores in ranker.scored(heads):
        own, best = heads.rows[some], np.argsort(-scores, axis=1, kind="stable")[:, :top]
        rows, ranks = np.nonzero(np.take_along_axis(lists.is_listed, best, 1))
        places, scores = best[rows, ranks], scores.clip(-99)
        chances = calibration.if_lacking(scores, lists.is_listed)
        if not known_to_lack:
            is_orphan = ~ranker.index.has_parent[own]
            chances *= calibration.of_lacking(scores, lists.is_listed, is_orphan)[:, None]
        columns = own[rows], lists.tails[rows, places], ranks + 1, rounded(chances[rows, places])
        evidence = in_words(lists.features, rows, places)
        batches.append(pa.record_batch([*columns, evidence], schema=_BEST))
    return {"best": pa.Table.from_batches(batches, _BEST)}
