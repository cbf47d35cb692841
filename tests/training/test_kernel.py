import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from owl2vec_spark.data.arrays import offsets
from owl2vec_spark.kernels import skipgram

ALWAYS = np.full(12, 2**32 - 1, np.uint32)
texts = st.lists(st.lists(st.integers(1, 11), min_size=1, max_size=9), min_size=1, max_size=6)


def laid_out(sentences, window, keep=ALWAYS):
    tokens, bounds = (
        np.concatenate(sentences).astype(np.int32),
        offsets([len(s) for s in sentences]),
    )
    order, rows = np.arange(len(sentences)), np.arange(len(keep), dtype=np.int32)
    return skipgram.lay_out(tokens, bounds, order, rows, keep, window, np.uint64(1))


@given(texts, st.integers(1, 6))
def test_windows_stay_inside_their_sentence(sentences, window):
    places = [(t, at, len(s) - 1 - at) for s in sentences if len(s) > 1 for at, t in enumerate(s)]
    for row, (token, before, after) in zip(
        laid_out(sentences, window).tolist(), places, strict=True
    ):
        assert row in [
            [token, min(reach, before), min(reach, after)] for reach in range(1, window + 1)
        ]


def test_thinning_keeps_a_token_by_its_chance():
    keep = ALWAYS.copy()
    keep[1] //= 4
    assert (laid_out([[1, 2] * 10_000], 5, keep)[:, 0] == 1).sum() == pytest.approx(2500, rel=0.1)


@given(st.lists(st.floats(0.01, 100), min_size=1, max_size=30))
def test_the_alias_table_holds_the_weights(weights):
    table = skipgram.alias_table(np.array(weights))
    own = table[:, 0] / 2**32
    chances = (own + np.bincount(table[:, 1], 1 - own, len(own))) / len(own)
    assert chances == pytest.approx(np.array(weights) / sum(weights), abs=1e-6)


def plain_pass(vectors, contexts, text, negative, noise, alpha, frozen):
    """word2vec's expected gradient, summed over four tokens at a time."""
    for start in range(0, len(text), skipgram.BLOCK):
        moves, context_moves = np.zeros_like(vectors), np.zeros_like(contexts)
        for at, (token, before, after) in list(enumerate(text))[start : start + skipgram.BLOCK]:
            for other in {*range(at - before, at + after + 1)} - {at}:
                negatives = [(drawn, 0, negative * chance) for drawn, chance in enumerate(noise)]
                for target, label, weight in [(text[other, 0], 1, 1), *negatives]:
                    chance = 1 / (1 + np.exp(-vectors[token] @ contexts[target]))
                    step = alpha * weight * (label - chance)
                    moves[token] += step * contexts[target]
                    context_moves[target] += step * vectors[token]
        vectors[frozen:] += moves[frozen:]
        contexts[frozen:] += context_moves[frozen:]


def moves(text, noise, size, negative, window, alpha, frozen=0):
    """How far the kernel and the plain pass move the vectors, and then the contexts."""
    matrices, random = [skipgram.padded(12, size) for _ in range(2)], np.random.default_rng(0)
    for matrix in matrices:
        matrix[:-1, :size] = random.normal(0, 0.3, (12, size))
    before, expected = ([matrix[:-1].astype(float) for matrix in matrices] for _ in range(2))
    plain_pass(*expected, text, negative, noise, alpha, frozen)
    table = skipgram.alias_table(noise)
    skipgram.train(
        *matrices, size, text, table, negative, window, alpha, alpha, frozen, np.uint64(1)
    )
    return [(m[:-1] - b, e - b) for m, e, b in zip(matrices, expected, before, strict=True)]


@given(
    texts,
    st.integers(1, 6),
    st.sampled_from([3, 16, 40]),
    st.sampled_from([1, 5, 25]),
    st.sampled_from([0, 4]),
)
def test_the_kernel_follows_word2vecs_gradient(sentences, window, size, negative, frozen):
    text, alpha = laid_out(sentences, window), 1e-3 / (negative * window)
    # Every negative is token 0, which is in no sentence.
    for ours, plain in moves(text, np.ones(1), size, negative, window, alpha, frozen):
        # Within a step, the kernel sees a repeated row's earlier updates. The plain pass does not.
        tolerance = 1e-6 + 0.01 * np.abs(plain).max(axis=1, keepdims=True)
        assert (np.abs(ours - plain) <= tolerance).all()


@pytest.mark.parametrize("negative", [1, 8, 25])
def test_negatives_are_drawn_afresh_by_their_weights(negative):
    noise = np.array([0, 0, 0, 0, 0, 0, 0, 0.1, 0, 0.2, 0.3, 0.4])
    text = laid_out([[1, 2, 3, 4]] * 1500, 1)
    _, (ours, plain) = moves(text, noise, 16, negative, 1, 2e-5 / negative)
    lengths = np.linalg.norm(plain, axis=1)
    assert (lengths[[7, 9, 10, 11]] > 1e-3).all() and not lengths[[0, 5, 6, 8]].any()
    assert (np.linalg.norm(ours - plain, axis=1) <= 0.12 * lengths).all()
