import sys

import numpy as np
import pytest
from scipy.spatial import KDTree

from owl2vec_spark.data.arrays import unit_rows
from owl2vec_spark.model.neighbours import among
from owl2vec_spark.report.layout import lay_out


@pytest.mark.parametrize("size", [400, 4000])
def test_clusters_that_no_plane_parts_stay_apart(size):
    clusters = np.arange(size) % 20
    vectors = (np.eye(20)[clusters] + np.random.default_rng(0).normal(0, 0.1, (size, 20))).astype(
        "f4"
    )
    points = lay_out(vectors, among(unit_rows(vectors), 30))
    closest = KDTree(points).query(points, 2)[1][:, 1]
    assert (clusters[closest] == clusters).mean() > 0.97


@pytest.mark.parametrize("size", [1, 2, 8, 50])
@pytest.mark.parametrize(("value", "width"), [(0, 4), (1, 1)])
def test_equal_vectors_get_places(size, value, width):
    vectors = np.full((size, width), value, "f4")
    points = lay_out(vectors, among(unit_rows(vectors), 30))
    assert points.shape == (size, 2)
    assert np.abs(points).max() <= 1


def test_without_opentsne_the_map_shows_principal_components(monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "openTSNE", None)
    sides = np.arange(40) % 2
    vectors = np.eye(4, dtype="f4")[sides]
    points = lay_out(vectors, among(unit_rows(vectors), 30))
    assert len(set(zip(sides, points[:, 0] > 0, strict=True))) == 2 and "openTSNE" in caplog.text
