"""Where each term lies on the map: t-SNE of the neighbour graph."""

import numpy as np
from threadpoolctl import threadpool_limits

from owl2vec_spark.data.arrays import Floats
from owl2vec_spark.model.neighbours import Neighbours
from owl2vec_spark.progress import log
from owl2vec_spark.text.weighting import centred

# With fewer points there are no clusters to find, and principal components show all there is.
_FEWEST = 8
# From here on, interpolation on a grid is quicker than the Barnes-Hut tree.
_MANY = 4_000


def lay_out(vectors: Floats, neighbours: Neighbours) -> np.ndarray:
    """(terms, 2) coordinates between -1 and 1."""
    points = _principal_components(vectors)
    if len(points) >= _FEWEST:
        points = _tsne(points, neighbours)
    points = points - (points.min(axis=0) + points.max(axis=0)) / 2
    return points / np.abs(points).max(initial=1e-9)


def _principal_components(vectors: Floats) -> np.ndarray:
    directions = centred(vectors)
    axes = np.linalg.eigh(directions.T @ directions)[1][:, ::-1][:, :2]
    # The noise parts terms that have the same vector.
    points = np.random.default_rng(0).normal(0, 0.01, (len(vectors), 2))
    points[:, : axes.shape[1]] += directions @ axes
    return points


def _tsne(start: np.ndarray, neighbours: Neighbours) -> np.ndarray:
    try:
        from openTSNE import TSNEEmbedding
        from openTSNE.affinity import PerplexityBasedNN
        from openTSNE.nearest_neighbors import PrecomputedNeighbors
    except ImportError:  # It has no wheel for Linux on ARM.
        log.warning("openTSNE is not installed, so the map shows principal components.")
        return start
    is_large = len(start) >= _MANY
    distances = np.sqrt(2 - 2 * neighbours.scores.astype(float).clip(-1, 1))
    affinities = PerplexityBasedNN(
        knn_index=PrecomputedNeighbors(neighbours.rows, distances),
        perplexity=neighbours.rows.shape[1] / 3,
    )
    embedding = TSNEEmbedding(
        start * (1e-4 / start[:, 0].std()),
        affinities,
        negative_gradient_method="fft" if is_large else "bh",
        random_state=0,
    )
    # Threads that wait for each other at every step crawl on a busy machine.
    with threadpool_limits(1):
        embedding.optimize(75, exaggeration=12 if is_large else 4, inplace=True)
        # Some lasting exaggeration parts the clusters of a large map, and keeps the grid small.
        embedding.optimize(125, exaggeration=2 if is_large else 1, inplace=True)
        # Without it, the terms of a cluster move apart far enough to be told from each other.
        embedding.optimize(50, inplace=True)
    return np.array(embedding)
