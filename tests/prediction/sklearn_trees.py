import numpy as np

from owl2vec_spark.prediction.scorers.forest import Tree


def trees_of(forest):
    """A fitted RandomForestClassifier's trees, in our form."""
    return [
        Tree.of(
            tree.feature,
            tree.threshold,
            np.stack([tree.children_left, tree.children_right], axis=1),
            tree.value[:, 0, 1] / tree.value[:, 0].sum(axis=1),
        )
        for tree in (estimator.tree_ for estimator in forest)
    ]
