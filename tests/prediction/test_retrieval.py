import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays as matrices

from owl2vec_spark.data.arrays import Ragged
from owl2vec_spark.kernels.retrieval import other_words, phrase_matches
from owl2vec_spark.prediction.ranker.index import Rewordings
from owl2vec_spark.prediction.ranker.matrices import Sparse, arrays, best_of, densely, top

square = matrices(np.float32, (6, 6), elements=st.sampled_from([0, 0, 1, 2, 3]))
phrase = st.lists(st.integers(0, 2), max_size=7)
ROWS, COLUMNS = np.indices((6, 6)).reshape(2, -1)


@given(square, square)
def test_products_and_maxima(left, right):
    assert np.array_equal(densely(Sparse(left), Sparse(right)), left @ right)
    expected = [
        max(left[row][right[group] > 0], default=0)
        for row, group in zip(ROWS, COLUMNS, strict=True)
    ]
    assert best_of(left, Sparse(right), ROWS, COLUMNS).tolist() == expected


@pytest.mark.parametrize("form", [np.array, Sparse])
@given(square, matrices(bool, 6), st.integers(1, 7))
def test_top(form, matrix, allowed, count):
    for row, kept in zip(
        matrix * allowed, top(form(matrix), count, allowed).toarray(), strict=True
    ):
        expected = sorted(np.flatnonzero(row), key=lambda column: -row[column])[:count]
        assert {c: kept[c] for c in np.flatnonzero(kept)} == {c: row[c] for c in expected}


@pytest.mark.parametrize("form", [np.array, Sparse])
@given(
    st.integers(0, 99), st.integers(1500, 6000), st.sampled_from([2, 9, 10**6]), st.integers(1, 600)
)
def test_top_of_long_rows_with_ties(form, seed, width, levels, count):
    random = np.random.default_rng(seed)
    matrix = random.integers(-levels, levels, (3, width)).astype(np.float32)
    matrix[0] *= random.random(width) < 0.01
    allowed = random.random(width) < random.random()
    kept = top(form(matrix), count, allowed)
    for at, row in enumerate(matrix * allowed):
        expected = [column for column in np.argsort(-row, kind="stable")[:count] if row[column] > 0]
        assert kept.indices[kept.indptr[at] : kept.indptr[at + 1]].tolist() == expected


@given(phrase, phrase)
def test_the_longest_shared_run(text, label):
    runs = [
        (end - begin, -start, -begin)
        for begin in range(len(label))
        for end in range(begin + 1, len(label) + 1)
        for start in range(len(text))
        if text[start : start + end - begin] == label[begin:end]
    ]
    expected = [-1] * 4
    if runs:
        run, start, begin = map(abs, max(runs))
        expected = [run / len(label), start, len(text) - start - run, len(label) - begin - run]
    lists = Ragged.of([len(text), len(label)], np.array(text + label, np.int32))
    assert phrase_matches(*lists, *lists, np.array([0]), np.array([1]))[:, 0] == pytest.approx(
        expected
    )


@given(square, square)
def test_other_words(labels, profiles):
    found = other_words(arrays(Sparse(labels)), profiles / 3, ROWS, ROWS, COLUMNS)
    for head, tail, figures in zip(ROWS, COLUMNS, found.T, strict=True):
        new = (labels[tail] > 0) & (labels[head] == 0)
        values = profiles[head][new] / 3 if new.any() else np.array([2])
        assert figures == pytest.approx(
            [new.sum(), max(labels[tail][new], default=0), values.min(), values.mean()]
        )


def test_a_rewording_carries_over_to_other_labels():
    glucose, hexose, transport, binding = (
        np.random.default_rng(0).integers(2**62, size=4).astype(np.uint64)
    )
    hashes = np.array(
        [glucose + transport, hexose + transport, glucose + binding, hexose + binding]
    )
    rewordings = Rewordings(hashes, Sparse(([1], ([0], [1])), (4, 4)))
    assert rewordings.of_all(np.array([2, 3])).tolist() == [[0, 0, 0, 1], [0, 0, 0, 0]]
    assert rewordings.between(np.array([2, 3]), np.array([3, 2])).tolist() == [1, 0]
