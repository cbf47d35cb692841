"""The ranker: text, links and vectors nominate candidates, and two networks order them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from owl2vec_spark.data.arrays import Floats, Ints
from owl2vec_spark.prediction.ranker.block import Shortlists
from owl2vec_spark.prediction.ranker.calibration import Calibration
from owl2vec_spark.prediction.ranker.index import Heads, Index
from owl2vec_spark.prediction.ranker.network import Network, squashed
from owl2vec_spark.prediction.ranker.shortlists import shortlists

# The hidden layers of each network. The second sees only the candidates that the first likes best.
LAYERS = (80, 32), (144, 48)
_SEEN_TWICE = 16


class Reranker(NamedTuple):
    """What was learned. With no networks, a shortlist stays in the order of nomination."""

    scales: Floats = np.empty(0, np.float32)
    networks: tuple[Network, ...] = ()
    calibration: Calibration = Calibration()

    def scores(self, lists: Shortlists) -> Floats:
        if not self.networks:
            return np.log(lists.features["nominations"] + np.float32(1e-20))
        inputs = np.empty((len(self.scales), *lists.tails.shape), np.float32)
        for row, values, scale in zip(inputs, lists.features.values(), self.scales, strict=True):
            squashed(values, scale, row)
        return self.scores_of(inputs.reshape(len(inputs), -1).T, lists.is_listed)

    def scores_of(self, inputs: Floats, is_listed: np.ndarray) -> Floats:
        """From squashed inputs, with a row for each place of `is_listed`."""
        first, second = self.networks
        scores = np.where(is_listed, first.scores(inputs).reshape(is_listed.shape), -99)
        best = np.argpartition(-scores, _SEEN_TWICE, axis=1)[:, :_SEEN_TWICE]
        best = (best + scores.shape[1] * np.arange(len(scores))[:, None]).ravel()
        scores.ravel()[best] = (scores.ravel()[best] + second.scores(inputs[best])) / 2
        return scores


@dataclass(frozen=True)
class Ranker:
    index: Index
    reranker: Reranker

    def scored(self, heads: Heads) -> Iterator[tuple[slice, Shortlists, Floats]]:
        """In blocks, each with the place of its heads. Padding scores minus infinity."""
        for some, lists in shortlists(self.index, heads):
            yield some, lists, np.where(lists.is_listed, self.reranker.scores(lists), -np.inf)

    def scores(self, heads: Ints) -> np.ndarray:
        columns = np.cumsum(self.index.is_candidate) - 1
        scores = np.full((len(heads), columns[-1] + 1), -np.inf, np.float32)
        for some, lists, values in self.scored(self.index.known(heads)):
            rows, places = np.nonzero(lists.is_listed)
            scores[some][rows, columns[lists.tails[rows, places]]] = values[rows, places]
        return scores
