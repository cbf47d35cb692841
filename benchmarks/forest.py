"""Our forest beside scikit-learn's, each on one core, on the default vectors."""

import time

import numpy as np
from harness import header, parts, real, row, timed, work
from sklearn.ensemble import RandomForestClassifier

from owl2vec_spark.config import Settings
from owl2vec_spark.evaluation.assessment import prepare
from owl2vec_spark.evaluation.experiment import embed_training
from owl2vec_spark.evaluation.ranking import rank_of
from owl2vec_spark.pipeline.embedding import Pipeline
from owl2vec_spark.prediction.scorers.examples import labelled_pairs, paired
from owl2vec_spark.prediction.scorers.forest import Forest, Grower
from owl2vec_spark.spark.session import LazySession
from tests.prediction.sklearn_trees import trees_of

# `predict_proba` is too slow for a whole test set, so its time for a head comes from a sample.
SAMPLE = 40
# Both sides' times are in line with the number of trees.
TREES = 20
NONE = np.empty(0, int)


def _ranks(forest: Forest, heads: np.ndarray, answers: np.ndarray) -> np.ndarray:
    blocks = np.array_split(np.arange(len(heads)), -(-len(heads) // 2000))
    return np.array(
        [
            rank_of(line, answer, NONE)[0]
            for block in blocks
            for line, answer in zip(forest.scores(heads[block]), answers[block], strict=True)
        ]
    )


def _compare(name: str) -> None:
    # With no Spark, a handle holds its value.
    with Pipeline(
        LazySession(), work(f"accuracy/{name}-42"), Settings(scorer="forest")
    ) as pipeline:
        experiment = embed_training(pipeline, real(name))
        fitting, training = prepare(pipeline, experiment)
    problem = fitting.problem.value
    vectors, candidates = problem.vectors, problem.candidates
    pairs, labels = labelled_pairs(problem)
    features, random = paired(vectors, pairs, "concatenate"), np.random.default_rng(0)
    test = training.value.nodes[experiment.truth.value.split.test]
    heads, firsts = np.unique(test[:, 0], return_index=True)
    answers = np.searchsorted(candidates, test[firsts, 1])

    def compared(step: str, ours: float, theirs: float, agreement: str) -> None:
        row(
            name,
            step,
            f"{1000 * ours:.2f}",
            f"{1000 * theirs:.0f}",
            f"{theirs / ours:.1f}",
            agreement,
        )

    Forest(
        [Grower(features[::99], labels[::99].copy()).tree(random)], vectors, candidates, False
    ).scores(heads[:1])
    started = time.perf_counter()
    grower = Grower(features, labels)
    grown = Forest([grower.tree(random) for _ in range(TREES)], vectors, candidates, False)
    ours = time.perf_counter() - started
    fitted = RandomForestClassifier(TREES, random_state=0)
    theirs = timed(lambda: fitted.fit(features, labels))

    started = time.perf_counter()
    ranks = _ranks(Forest(trees_of(fitted), vectors, candidates, False), heads, answers)
    for_a_head = (time.perf_counter() - started) / len(heads)
    mrr = (1 / _ranks(grown, heads, answers)).mean(), (1 / ranks).mean()
    compared(
        "fit a tree", ours / TREES, theirs / TREES, "unfiltered MRR {:.3f} and {:.3f}".format(*mrr)
    )

    rows = np.hstack([vectors[candidates], vectors[candidates]])
    started, same = time.perf_counter(), 0
    for at in np.linspace(0, len(heads) - 1, SAMPLE).astype(int):
        rows[:, : vectors.shape[1]] = vectors[heads[at]]
        same += rank_of(fitted.predict_proba(rows)[:, 1].round(9), answers[at], NONE) == [ranks[at]]
    theirs = (time.perf_counter() - started) / SAMPLE
    compared("rank a head", for_a_head, theirs, f"the same rank for {same} of {SAMPLE}")


def speed(*names: str) -> None:
    header("Ontology", "Step", "Ours, ms", "scikit-learn, ms", "Times", "Agreement")
    for name in names or ("foodon", "go"):
        _compare(name)


if __name__ == "__main__":
    parts(__doc__, speed)
