"""The best few links for each of some heads, worked out on the executors."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from owl2vec_spark.data.arrays import Ints
from owl2vec_spark.prediction.ranker.calibration import Calibration
from owl2vec_spark.prediction.ranker.evidence import in_words
from owl2vec_spark.prediction.ranker.ranker import Ranker
from owl2vec_spark.spark.session import Session
from owl2vec_spark.spark.shipping import collect
from owl2vec_spark.spark.tasks import distribute

_HEADS_IN_AN_ITEM = 500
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
    spark: Session,
    ranker: Ranker,
    heads: Ints,
    top: int,
    known_to_lack: bool,
    partitions: int | None,
) -> pa.Table:
    items = -(-len(heads) // _HEADS_IN_AN_ITEM)
    frame = distribute(
        spark, _best_of, (ranker, heads, top, known_to_lack), items, _BEST, partitions
    )
    return collect(frame, _BEST).sort_by([("head", "ascending"), ("rank", "ascending")])


def _best_of(payload: tuple[Ranker, Ints, int, bool], item: int) -> Iterator[pa.RecordBatch]:
    ranker, heads, top, known_to_lack = payload
    calibration = ranker.booster.calibration or Calibration()
    for lists, scores in ranker.scored(heads[item * _HEADS_IN_AN_ITEM :][:_HEADS_IN_AN_ITEM]):
        order = np.lexsort((lists.tails, -scores, lists.heads))
        ranks = np.arange(len(order)) - np.searchsorted(lists.heads[order], lists.heads[order]) + 1
        best = order[ranks <= top]
        evidence = [in_words(lists.features, pair) for pair in best]
        chances = calibration.chances(scores, lists.heads, lists.features, known_to_lack)[
            best
        ].round(6)
        columns = [lists.heads[best], lists.tails[best], ranks[ranks <= top], chances, evidence]
        yield pa.record_batch(columns, schema=_BEST)
