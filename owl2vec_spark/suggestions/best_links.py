"""The best few links for each of some heads."""

from typing import Any

import numpy as np
import pyarrow as pa

from owl2vec_spark.data.arrays import Ints
from owl2vec_spark.prediction.ranker.calibration import Calibration
from owl2vec_spark.prediction.ranker.evidence import in_words
from owl2vec_spark.prediction.ranker.ranker import Ranker
from owl2vec_spark.prediction.steps import in_shares
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Part

# Fewer heads than this do not repay a task's building of the ranker's index.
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


def best_links(
    flow: Flow, ranker: Ranker, heads: Ints, top: int, known_to_lack: bool, partitions: int | None
) -> pa.Table:
    shares = min(partitions or flow.slots, -(-len(heads) // _FEWEST_HEADS))
    asked = flow.mapped((ranker, heads))
    out = in_shares(flow, _best_of, shares, asked=asked, top=top, known_to_lack=known_to_lack)
    return flow.collect(out["best"]).sort_by([("head", "ascending"), ("rank", "ascending")])


def _best_of(
    part: Part, shares: int, asked: tuple[Ranker, Ints], top: int, known_to_lack: bool
) -> dict[str, Any]:
    (ranker, heads), batches = asked, []
    calibration = ranker.booster.calibration or Calibration()
    for lists, scores in ranker.scored(heads[part.number :: shares]):
        order = np.lexsort((lists.tails, -scores, lists.heads))
        ranks = np.arange(len(order)) - np.searchsorted(lists.heads[order], lists.heads[order]) + 1
        best = order[ranks <= top]
        evidence = [in_words(lists.features, pair) for pair in best]
        chances = calibration.chances(scores, lists.heads, lists.features, known_to_lack).round(6)
        columns = [lists.heads[best], lists.tails[best], ranks[ranks <= top], chances[best]]
        batches.append(pa.record_batch([*columns, evidence], schema=_BEST))
    return {"best": pa.Table.from_batches(batches, _BEST)}
