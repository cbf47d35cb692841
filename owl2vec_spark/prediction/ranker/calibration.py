"""Turning the ranker's scores into the chance that a row is right."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from owl2vec_spark.data.arrays import Floats
from owl2vec_spark.prediction.ranker.examples import Examples, Mark

# However complete an ontology looks, this share of its terms is taken to lack a link.
_LEAST_LACKING = 0.03
# Real new terms are harder than hidden ones, since an ontology changes to take them in. These
# were chosen on releases of GO and EDAM, and apply to the log-odds.
_DRIFT_SLOPE, _DRIFT_SHIFT = 0.8, -0.45


class Calibration(NamedTuple):
    """Two logistic regressions. The defaults, for too little data, give about a softmax."""

    right: tuple[float, ...] = (0.0, 1.0, 0.0)  # that a pair is right, if its head lacks a link
    lacking: tuple[float, ...] = (0.0, 4.0, -2.0)  # that its head does

    @classmethod
    def fit(cls, scores: Floats, examples: Examples, are_new: bool) -> "Calibration":
        """From the scores of examples that were not trained on."""
        marks, lacks = examples.marks, examples.answers > 0
        weights = examples.weights * (marks != Mark.PADDING)
        # A new term that belongs nowhere counts, as users do ask for such.
        rows = (weights > 0) & (lacks | are_new)[:, None]
        inputs, is_right = _of_pairs(scores, weights)[rows], marks[rows] == Mark.ANSWER
        if are_new:
            found = _fitted(lambda slopes: inputs @ slopes, is_right, weights[rows])
            return cls(tuple(_DRIFT_SLOPE * np.array(found) + [0, 0, _DRIFT_SHIFT]))
        # A fold's hiding also cuts off other terms' ancestors, which the whole ontology does not.
        heads = _of_heads(scores, weights * (marks != Mark.ANCESTOR), examples.is_orphan)
        ratio = np.log1p(lacks.sum()) - np.log1p((~lacks).sum())

        def odds_of_hiding(values: np.ndarray) -> np.ndarray:
            """Some intact heads lack a link too. The log of their share is the last value, and
            shows in how many of them look just like the heads that lost one."""
            return ratio - values[3] - np.logaddexp(0, -heads @ values[:3])

        def odds_of_answer(values: np.ndarray) -> np.ndarray:
            """Likewise some right pairs are no answers, as the ontology lacks them. The last
            value is their number for each answer."""
            return -np.log(values[3] + (1 + values[3]) * np.exp(-(inputs @ values[:3]).clip(-50)))

        shares = np.log(_LEAST_LACKING), -0.1
        *lacking, share = _fitted(odds_of_hiding, lacks, np.ones(len(lacks)), shares)
        right = _fitted(odds_of_answer, is_right, weights[rows], (1e-6, np.exp(share)))
        return cls(right[:3], tuple(lacking))

    def if_lacking(self, scores: Floats, is_listed: np.ndarray) -> np.ndarray:
        return _chance(_of_pairs(scores, is_listed) @ self.right)

    def of_lacking(
        self, scores: Floats, is_listed: np.ndarray, is_orphan: np.ndarray
    ) -> np.ndarray:
        return _chance(_of_heads(scores, is_listed, is_orphan) @ self.lacking)


def _chance(odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-odds.clip(-50, 50)))


def _strength(scores: Floats, weights: np.ndarray) -> np.ndarray:
    return np.log(1e-12 + (np.exp(scores.clip(-50, 50), dtype=float) * weights).sum(axis=1))


def _of_pairs(scores: Floats, weights: np.ndarray) -> np.ndarray:
    """A score, and its lead over the rest of its list and the score of 0 that means none."""
    odds = np.exp(scores.clip(-50, 25), dtype=float)
    rest = 1 + np.maximum(0, (odds * weights).sum(axis=1, keepdims=True) - odds)
    return np.stack([scores, scores - np.log(rest), np.ones(scores.shape)], axis=-1)


def _of_heads(scores: Floats, weights: np.ndarray, is_orphan: np.ndarray) -> np.ndarray:
    return np.stack([_strength(scores, weights), is_orphan, np.ones(len(scores))], axis=-1)


def _fitted(
    odds: Callable[[np.ndarray], np.ndarray],
    labels: np.ndarray,
    weights: np.ndarray,
    *more: tuple[float, float],
) -> tuple[float, ...]:
    """Two slopes, an intercept, and values within `more` bounds, for the likeliest log-odds.
    No slope is negative, so the order stays the network's own."""
    from scipy.optimize import minimize

    def loss(values: np.ndarray) -> float:
        logits = np.where(labels, -1, 1) * odds(values)
        return weights @ np.logaddexp(0, logits) + 0.02 * values[:3] @ values[:3]

    bounds: list[Any] = [(0.01, None), (0, None), (None, None), *more]
    return tuple(minimize(loss, [0.5, 0.5, 0.0, *map(np.mean, more)], bounds=bounds).x.tolist())
