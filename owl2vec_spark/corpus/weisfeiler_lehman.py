"""Weisfeiler-Lehman labels: the identity of the subtree below each node, round by round."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from owl2vec_spark.config import Settings
from owl2vec_spark.corpus.walks import Adjacency, Hashes
from owl2vec_spark.data.arrays import Ints, Ragged
from owl2vec_spark.kernels.walks import relabel
from owl2vec_spark.spark.session import Session
from owl2vec_spark.spark.shipping import collect, default_partitions
from owl2vec_spark.spark.tasks import distribute

_LABELS = pa.schema([("part", pa.int32()), ("labels", pa.binary())])
_NODES_IN_A_PART = 1_000_000


def wl_labels(spark: Session, graph: Adjacency, settings: Settings) -> Hashes:
    """(rounds, nodes), from round 1. One Spark job, in which each task takes a range of nodes."""
    size = len(graph.names)
    parts = max(settings.partitions or default_partitions(spark), size // _NODES_IN_A_PART)
    payload = (graph, settings.wl_rounds, parts)
    frame = distribute(spark, _label_part, payload, parts, _LABELS, settings.partitions)
    cells = collect(frame, _LABELS).sort_by("part")["labels"].to_pylist()
    return np.hstack([np.frombuffer(c, np.uint64).reshape(settings.wl_rounds, -1) for c in cells])


def _label_part(payload: tuple[Adjacency, int, int], part: int) -> Iterator[pa.RecordBatch]:
    graph, rounds, parts = payload
    size = len(graph.names)
    nodes = np.arange(part * size // parts, (part + 1) * size // parts)
    if len(nodes):
        yield pa.record_batch([[part], [labels_of(graph, nodes, rounds).tobytes()]], schema=_LABELS)


def labels_of(graph: Adjacency, nodes: Ints, rounds: int) -> Hashes:
    """Each earlier round labels one more step around the nodes, so tasks exchange nothing."""
    needed = [nodes]
    successors = Ragged(graph.bounds, graph.objects)
    for _ in range(rounds - 1):
        needed.append(np.union1d(needed[-1], successors.take(needed[-1]).values))
    labels, history = graph.names.copy(), []
    for reach in reversed(needed):
        labels[reach] = relabel(
            reach, graph.bounds, graph.predicates, graph.objects, graph.names, labels
        )
        history.append(labels[nodes])
    return np.stack(history)


def final_entities(walks: Ragged) -> Ints:
    """The position of each walk's last entity, which for `A p B q` is that of B."""
    return walks.bounds[:-1] + (walks.lengths - 1) // 2 * 2
