"""The ranker's kernels and tables, against plain Python."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays as matrices

from owl2vec_spark.data.arrays import Ragged
from owl2vec_spark.kernels.retrieval import dense_dots, other_words, phrase_matches
from owl2vec_spark.prediction.ranker.matrices import Keys, Rows, Sparse, trimmed
from owl2vec_spark.text.subwords import scrambled

square = matrices(np.float32, (6, 6), elements=st.sampled_from([0, 0, 1, 2, 3]))
tails = matrices(np.int32, (6, 9), elements=st.integers(0, 5))
phrases = st.lists(st.lists(st.integers(0, 3), max_size=7), min_size=6, max_size=6)


def rows(matrix):
    return Rows.of(Sparse(matrix), np.arange(6), 6)


def lists(texts):
    return tuple(Ragged.of(list(map(len, texts)), np.array([w for t in texts for w in t], "i4")))


@given(square, square, st.integers(1, 7))
def test_the_largest_entries_of_a_product(left, right, count):
    for line, columns, values in zip(
        left @ right, *rows(left).times(Sparse(right), count), strict=True
    ):
        expected = sorted(np.flatnonzero(line), key=lambda column: -line[column])[:count]
        assert columns[values > 0].tolist() == expected
        assert values[: len(expected)].tolist() == line[expected].tolist()


@given(square, square, tails)
def test_products_at_some_tails(left, right, tails):
    def at(matrix):
        return np.take_along_axis(matrix, tails, 1)

    own, greatest = rows(left), (left[:, :, None] * right).max(axis=1)
    assert np.array_equal(own.at(Sparse(right), tails), at(left @ right))
    assert np.array_equal(own.at(Sparse(right), tails, greatest=True), at(greatest))
    assert np.array_equal(own.dots(Sparse(right), tails), at(left @ right.T))
    assert np.array_equal(dense_dots(left, right, tails), at(left @ right.T))


@given(square, st.integers(1, 7))
def test_trimming_keeps_the_largest(matrix, count):
    kept = trimmed(Sparse(matrix), count).toarray()
    assert ((kept == matrix) | (kept == 0)).all() and (kept > 0).sum(axis=1).max() <= count
    assert np.array_equal(np.sort(kept)[:, -count:], np.sort(matrix)[:, -count:])


@given(phrases, phrases, tails)
def test_the_longest_shared_run(texts, labels, tails):
    found = phrase_matches(lists(texts), lists(labels), 4, tails)
    for (row, slot), tail in np.ndenumerate(tails):
        text, label, expected = texts[row], labels[tail], [-1] * 4
        runs = [
            (end - begin, -begin, -start)
            for begin in range(len(label))
            for end in range(begin + 1, len(label) + 1)
            for start in range(len(text))
            if text[start : start + end - begin] == label[begin:end]
        ]
        if runs:
            run, begin, start = map(abs, max(runs))
            expected = [run / len(label), start, len(text) - start - run, len(label) - begin - run]
        assert found[:, row, slot] == pytest.approx(expected)


@given(phrases, square, phrases, tails)
def test_other_words(own, profiles, labels, tails):
    found = other_words(lists(own), tuple(rows(profiles / 4)), lists(labels), 6, tails)
    for (row, slot), tail in np.ndenumerate(tails):
        values = [profiles[row, word] / 4 for word in labels[tail] if word not in own[row]] or [2]
        assert found[:, row, slot] == pytest.approx([min(values), np.mean(values)])


@given(st.lists(st.integers(0, 50)))
def test_keys_number_the_distinct_ones(given):
    every = np.append(np.uint64(0), scrambled(np.arange(50, dtype=np.uint64)))
    numbers = (keys := Keys(every[given]))[every]
    assert set(np.flatnonzero(numbers)) == set(given)
    assert sorted(numbers[numbers > 0]) == list(range(1, keys.size))
