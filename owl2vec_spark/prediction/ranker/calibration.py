"""Turning the ranker's scores into probabilities."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from owl2vec_spark.data.arrays import Floats, Ints

# Before any evidence, this share of the terms is taken to lack a link, as in a training fold.
_SHARE_LACKING = 0.1


@dataclass(frozen=True)
class Calibration:
    """Two logistic regressions. The defaults, for too little data, give about a softmax."""

    right: tuple[float, ...] = (0.0, 1.0, 0.0)  # that a pair is right, if its head lacks a link
    lacking: tuple[float, ...] = (0.0, 4.0, -2.0)  # that its head does

    @classmethod
    def fit(
        cls,
        scores: Floats,
        heads: Ints,
        features: Mapping[str, Floats],
        is_answer: Ints,
        is_intact: np.ndarray,
    ) -> "Calibration":
        of_pairs, of_heads = _inputs(scores, heads, features)
        right = _logistic(of_pairs[~is_intact], is_answer[~is_intact], np.ones((~is_intact).sum()))
        firsts = np.unique(heads, return_index=True)[1]
        lacks = ~is_intact[firsts]
        if lacks.all():
            return cls(right)
        weights = np.where(
            lacks, _SHARE_LACKING / lacks.mean(), (1 - _SHARE_LACKING) / (~lacks).mean()
        )
        return cls(right, _logistic(of_heads[firsts], lacks, weights))

    def chances(
        self, scores: Floats, heads: Ints, features: Mapping[str, Floats], known_to_lack: bool
    ) -> np.ndarray:
        of_pairs, of_heads = _inputs(scores, heads, features)
        return expit(of_pairs @ self.right) * (
            1 if known_to_lack else expit(of_heads @ self.lacking)
        )


def _inputs(
    scores: Floats, heads: Ints, features: Mapping[str, Floats]
) -> tuple[np.ndarray, np.ndarray]:
    groups, ones = np.unique(heads, return_inverse=True)[1], np.ones(len(scores))
    strength = np.log(np.bincount(groups, np.exp(scores.astype(float))))[groups]
    is_orphan = features.get("head's parents", ones) == 0
    return np.c_[scores, scores - strength, ones], np.c_[strength, is_orphan, ones]


def _logistic(inputs: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> tuple[float, ...]:
    """Only the intercept, which is last, may be negative, so the order stays the trees' own."""
    signs = 1 - 2 * labels.astype(int)

    def loss(slopes: np.ndarray) -> float:
        return weights @ np.logaddexp(0, signs * (inputs @ slopes)) + 0.05 * slopes @ slopes

    return tuple(minimize(loss, [0.0, 1.0, 0.0], bounds=[(0, None), (0.01, None), (None, None)]).x)
