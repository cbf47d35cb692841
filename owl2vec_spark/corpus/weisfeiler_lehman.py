"""Weisfeiler-Lehman labels: the identity of the subtree below each node, round by round."""

import numpy as np

from owl2vec_spark.corpus.walks import Adjacency, Hashes
from owl2vec_spark.data.arrays import Ints, Ragged
from owl2vec_spark.kernels.walks import relabel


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
