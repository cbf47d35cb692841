import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestClassifier

from owl2vec_spark.evaluation.metrics import summarise
from owl2vec_spark.evaluation.ranking import rank_of
from owl2vec_spark.kernels.scoring import rectified_sums
from owl2vec_spark.prediction.scorers.examples import paired
from owl2vec_spark.prediction.scorers.forest import Forest
from tests.prediction.sklearn_trees import trees_of


@given(
    st.lists(st.integers(0, 3), min_size=8, max_size=8),
    st.integers(0, 7),
    st.sets(st.integers(0, 7)),
)
def test_a_rank_is_the_mean_place_in_a_plain_sort(scores, answer, removed):
    ordered = sorted(
        (s for at, s in enumerate(scores) if at == answer or at not in removed), reverse=True
    )
    places = [place for place, score in enumerate(ordered, 1) if score == scores[answer]]
    assert rank_of(np.array(scores), answer, np.array(sorted(removed), int)) == [np.mean(places)]


def test_an_answer_off_the_shortlist_comes_last():
    assert rank_of(np.array([1, -np.inf, -np.inf, -np.inf]), 1, np.array([], int)) == [4]


def test_metrics_leave_out_pairs_that_do_not_count():
    figures = summarise(np.array([1, 2, 10, 20.0]), np.array([1, np.nan, 5, 20]), np.arange(4))
    assert (figures["paper_mrr"], figures["mrr"]) == pytest.approx((1.65 / 4, 1.25 / 3))
    assert (figures["hits_at_5"], figures["paper_hits_at_10"]) == pytest.approx((2 / 3, 3 / 4))


def test_the_confidence_interval_covers_the_truth_95_times_in_100():
    random, covered = np.random.default_rng(0), 0
    for _ in range(400):
        ranks = np.repeat(random.integers(1, 3, 200), 3).astype(float)
        low, high = summarise(ranks, ranks, np.arange(600) // 3)["confidence_intervals"]["mrr"]
        covered += low < 0.75 < high
    assert 365 < covered < 395


@pytest.mark.parametrize("pairing", ["concatenate", "subtract"])
@given(seed=st.integers(0, 1000), levels=st.sampled_from([2, 1000]))
def test_the_forest_kernel_agrees_with_scikit_learn(pairing, seed, levels):
    random = np.random.default_rng(seed)
    vectors = (random.integers(levels, size=(30, 4)) / 7).astype(np.float32)
    examples = paired(vectors, random.integers(30, size=(200, 2)), pairing)
    theirs = RandomForestClassifier(5, random_state=seed).fit(
        examples, random.integers(2, size=200)
    )
    heads, candidates = np.arange(10), np.arange(5, 30)
    ours = Forest(trees_of(theirs), vectors, candidates, pairing == "subtract").scores(heads)
    every = np.array([(head, tail) for head in heads for tail in candidates])
    expected = theirs.predict_proba(paired(vectors, every, pairing))[:, 1]
    assert ours.ravel() / (5 * 720_720) == pytest.approx(expected, abs=1e-6)


def test_rectified_sums():
    heads, candidates, (weights,) = np.split(
        np.random.default_rng(0).normal(size=(304, 9)).astype("f4"), [3, 303]
    )
    expected = np.maximum(heads[:, None] + candidates, 0) @ weights
    assert rectified_sums(heads, candidates, weights) == pytest.approx(expected, abs=1e-4)
