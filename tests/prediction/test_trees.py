import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestClassifier

from owl2vec_spark.kernels.trees import grow
from owl2vec_spark.prediction.scorers.forest import Forest, Grower


def impurity(labels, weights, *parts):
    shares = [np.average(labels[part], weights=weights[part]) for part in parts]
    return sum(weights[part].sum() * p * (1 - p) for part, p in zip(parts, shares, strict=True))


@given(st.integers(0, 1000), st.sampled_from([2, 9, 70_000]), st.integers(1, 130), st.booleans())
def test_each_split_is_the_best_and_each_leaf_final(seed, levels, size, draws_all):
    random = np.random.default_rng(seed)
    ranks = random.integers(levels, size=(3, size), dtype=np.uint32)
    labels, weights = random.integers(2, size=size), np.r_[1, random.integers(4, size=size - 1)]
    nodes = grow(ranks.T.copy(), levels, labels, weights, 3 if draws_all else 1, np.uint64(seed))

    pending = [(0, weights > 0)]
    for node, own in pending:
        feature, low, high, left, positive, whole = nodes[node]
        assert (positive, whole) == (weights[own] @ labels[own], weights[own].sum())
        cuts = [
            impurity(labels, weights, own & (column <= rank), own & (column > rank))
            for column in (ranks if draws_all or feature < 0 else [ranks[feature]])
            for rank in np.unique(column[own])[:-1]
        ]
        assert (feature < 0) == (positive in (0, whole) or not cuts)
        if feature >= 0:
            parts = own & (ranks[feature] <= low), own & (ranks[feature] > low)
            assert impurity(labels, weights, *parts) == pytest.approx(min(cuts))
            assert (low, high) == (ranks[feature][parts[0]].max(), ranks[feature][parts[1]].min())
            pending += [(left, parts[0]), (left + 1, parts[1])]
    assert len(pending) == len(nodes)


def test_a_forest_votes_as_scikit_learns_does():
    random = np.random.default_rng(0)
    vectors, pairs = random.normal(size=(60, 8)).astype("f4"), random.integers(60, size=(500, 2))
    features = vectors[pairs].reshape(500, 16)
    labels = (features[:, 0] * features[:, 9] + features[:, 3] > 0).astype(np.int64)
    grower, everyone = Grower(features, labels), np.arange(60)
    trees = [grower.tree(random) for _ in range(400)]
    ours = Forest(trees, vectors, everyone, False).scores(everyone).ravel() / (400 * 720_720)

    theirs = RandomForestClassifier(400, random_state=0).fit(features, labels)
    every = np.hstack([np.repeat(vectors, 60, axis=0), np.tile(vectors, (60, 1))])
    assert np.abs(ours - theirs.predict_proba(every)[:, 1]).mean() < 0.025
    sizes = [len(tree.votes) for tree in trees], [tree.tree_.node_count for tree in theirs]
    assert np.mean(sizes[0]) == pytest.approx(np.mean(sizes[1]), rel=0.03)
