"""The scorers: each is fitted to a Problem, and then scores heads against all candidates."""

from collections.abc import Callable, Collection
from typing import Any

from owl2vec_spark.prediction.problem import Fitting, Problem, Scorer
from owl2vec_spark.prediction.ranker.fitting import fit_ranker
from owl2vec_spark.prediction.scorers.baselines import Cosine, Lexical
from owl2vec_spark.prediction.scorers.forest import fit_forest
from owl2vec_spark.prediction.scorers.networks import Logistic, Perceptron
from owl2vec_spark.prediction.steps import in_one_task
from owl2vec_spark.spark.datasets import Mapped, Part

BASELINES = ("cosine", "lexical")
CLASSIFIERS = ("forest", "mlp", "logistic")  # These need negative examples.

_IN_MANY_TASKS = {"ranker": fit_ranker, "forest": fit_forest}
_IN_ONE_TASK: dict[str, Callable[[Problem], Scorer]] = {
    "mlp": Perceptron,
    "logistic": Logistic,
    "cosine": Cosine,
    "lexical": Lexical,
}


def fit_scorers(fitting: Fitting, names: Collection[str]) -> dict[str, Mapped]:
    fitted = {name: fit(fitting) for name, fit in _IN_MANY_TASKS.items() if name in names}
    rest = [name for name in _IN_ONE_TASK if name in names]
    return fitted | in_one_task(fitting.flow, _fit, problem=fitting.problem, names=rest)


def _fit(part: Part, problem: Problem, names: list[str]) -> dict[str, Any]:
    return {name: Mapped(_IN_ONE_TASK[name](problem)) for name in names}
