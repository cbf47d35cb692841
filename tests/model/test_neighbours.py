import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from owl2vec_spark.data.arrays import unit_rows
from owl2vec_spark.model import neighbours
from owl2vec_spark.model.neighbours import among, nearest


def points(size, seed=0):
    return unit_rows(np.random.default_rng(seed).normal(size=(size, 6)).astype("f4"))


@given(st.integers(0, 70), st.sampled_from([0, 1, 5, 700, 3001]), st.integers(1, 12))
def test_neighbours_are_exact(queries, size, count):
    asked, known = points(queries), points(size, 1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(neighbours, "_CELLS_AT_ONCE", 1)
        rows, scores = nearest(asked, known, count)
    products = asked @ known.T
    assert np.allclose(scores, -np.sort(-products)[:, :count], atol=1e-5)
    assert np.allclose(np.take_along_axis(products, rows, 1), scores, atol=1e-5)


@pytest.mark.parametrize("size", [1, 2, 50])
def test_a_point_is_not_its_own_neighbour_even_among_equals(size):
    rows = among(np.ones((size, 3), "f4"), 4).rows
    assert rows.shape == (size, min(4, size - 1)) and (rows != np.arange(size)[:, None]).all()


def test_the_index_finds_nearly_the_same(monkeypatch):
    asked, known = points(300), points(2000, 1)
    exact = nearest(asked, known, 5)
    monkeypatch.setattr(neighbours, "EXACT_QUERIES", 100)
    monkeypatch.setattr(neighbours, "largest", None)
    found = nearest(asked, known, 5)
    assert (found.rows == exact.rows).mean() > 0.97
    assert np.allclose(found.scores, exact.scores, atol=0.02)
