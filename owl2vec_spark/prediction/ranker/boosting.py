"""Gradient-boosted trees that order a shortlist."""

import json
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np

from owl2vec_spark.data.arrays import Floats, Ragged
from owl2vec_spark.prediction.ranker.calibration import Calibration
from owl2vec_spark.prediction.ranker.folds import TrainingSet, Use
from owl2vec_spark.spark.session import cores

_PARAMETERS = {
    "objective": "lambdarank",
    "lambdarank_truncation_level": 15,
    "learning_rate": 0.08,
    "num_leaves": 63,
    "min_data_in_leaf": 30,
    "feature_fraction": 0.3,
    "lambda_l2": 1.0,
    "max_bin": 63,
    "metric": "ndcg",
    "eval_at": [10],
    "deterministic": True,
    "force_col_wise": True,
    "verbosity": -1,
}
_MOST_TREES = 400
_FEWEST_SHORTLISTS = 100


@dataclass(frozen=True)
class Booster:
    trees: Any = None  # a lightgbm.Booster, or None where there was too little to learn from
    calibration: Calibration | None = None

    @classmethod
    def fit(cls, examples: TrainingSet, seed: int) -> "Booster":
        import lightgbm

        owners = Ragged.of(examples.sizes, examples.is_answer).owners
        answered = np.bincount(owners, examples.is_answer, len(examples.sizes)) > 0
        training, validation = (
            answered & (examples.uses == use) for use in (Use.TRAINING, Use.VALIDATION)
        )
        if training.sum() < _FEWEST_SHORTLISTS or not validation.any():
            return cls()
        priors = _prior(examples.features[:, examples.names.index("nominations")])

        def dataset(lists: np.ndarray, **options: Any) -> Any:
            rows, sizes = lists[owners], examples.sizes[lists]
            features, answers = examples.features[rows], examples.is_answer[rows]
            return lightgbm.Dataset(
                features, answers, group=sizes, init_score=priors[rows], **options
            )

        train_set = dataset(training)
        trees = lightgbm.train(
            _PARAMETERS | {"seed": seed % 2**31, "num_threads": cores()},
            train_set,
            _MOST_TREES,
            [dataset(validation, reference=train_set)],
            callbacks=[lightgbm.early_stopping(40, verbose=False)],
        )
        rows = (examples.uses != Use.TRAINING)[owners]
        spare = examples.features[rows]
        features = dict(zip(examples.names, spare.T, strict=True))
        scores = trees.predict(spare) + priors[rows]
        is_intact = (examples.uses == Use.INTACT)[owners[rows]]
        return cls(
            trees,
            Calibration.fit(scores, owners[rows], features, examples.is_answer[rows], is_intact),
        )

    def to_json(self) -> str:
        trees = self.trees and self.trees.model_to_string()
        return json.dumps([trees, self.calibration and astuple(self.calibration)])

    @classmethod
    def from_json(cls, fields: list[Any]) -> "Booster":
        import lightgbm

        trees, slopes = fields
        if trees is None:
            return cls()
        return cls(lightgbm.Booster(model_str=trees), Calibration(*map(tuple, slopes)))

    def scores(self, features: dict[str, Floats]) -> Floats:
        scores = _prior(features["nominations"])
        if self.trees is not None and len(scores):
            rows = np.array(list(features.values()), np.float32).T.copy()
            scores = scores + self.trees.predict(rows, num_threads=1)
        return scores.astype(np.float32)


def _prior(nominations: Floats) -> Floats:
    """Boosting starts from the order of nomination, which is all that a tiny ontology gets."""
    return np.log(nominations)
