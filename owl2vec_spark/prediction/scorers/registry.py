"""The scorers: each is fitted to a Problem, and then scores heads against all candidates."""

from collections.abc import Callable

from owl2vec_spark.prediction.problem import Problem, Scorer
from owl2vec_spark.prediction.ranker.ranker import Ranker
from owl2vec_spark.prediction.scorers.baselines import Cosine, Lexical
from owl2vec_spark.prediction.scorers.forest import Forest
from owl2vec_spark.prediction.scorers.networks import Logistic, Perceptron

BASELINES = ("cosine", "lexical")

SCORERS: dict[str, Callable[[Problem], Scorer]] = {
    "ranker": Ranker.fit,
    "forest": Forest.fit,
    "mlp": Perceptron,
    "logistic": Logistic,
    "cosine": Cosine,
    "lexical": Lexical,
}
