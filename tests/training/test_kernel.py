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
    return skipgram.lay_out(tokens, bounds, np.arange(len(sentences)), keep, window, np.uint64(1))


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


def plain_pass(vectors, contexts, text, negative, alpha, frozen):
    """word2vec's gradient, summed over four tokens at a time. Every negative is token 0."""
    for start in range(0, len(text), skipgram.BLOCK):
        moves, context_moves = np.zeros_like(vectors), np.zeros_like(contexts)
        for at, (token, before, after) in list(enumerate(text))[start : start + skipgram.BLOCK]:
            for other in {*range(at - before, at + after + 1)} - {at}:
                for target, label, weight in [(text[other, 0], 1, 1), (0, 0, negative)]:
                    step = (
                        alpha
                        * weight
                        * (label - 1 / (1 + np.exp(-vectors[token] @ contexts[target])))
                    )
                    moves[token] += step * contexts[target]
                    context_moves[target] += step * vectors[token]
        vectors[frozen:] += moves[frozen:]
        contexts[frozen:] += context_moves[frozen:]


@given(
    texts,
    st.integers(1, 6),
    st.sampled_from([3, 16, 40]),
    st.sampled_from([1, 5, 25]),
    st.sampled_from([0, 4]),
)
def test_the_kernel_follows_word2vecs_gradient(sentences, window, size, negative, frozen):
    vectors, contexts, random = (
        skipgram.padded(12, size),
        skipgram.padded(12, size),
        np.random.default_rng(0),
    )
    for matrix in (vectors, contexts):
        matrix[:-1, :size] = random.normal(0, 0.3, (12, size))
    text, noise, alpha = (
        laid_out(sentences, window),
        skipgram.alias_table(np.ones(1)),
        1e-3 / (negative * window),
    )
    expected = vectors[:-1].astype(float), contexts[:-1].astype(float)
    before = contexts[:-1].copy()
    plain_pass(*expected, text, negative, alpha, frozen)
    skipgram.train(
        vectors, contexts, text, noise, negative, window, alpha, alpha, frozen, np.uint64(1)
    )
    # Within a step, the kernel sees a repeated row's earlier updates, and the plain pass does not.
    tolerance = 2e-6 + 0.02 * np.abs(expected[1] - before).max()
    assert np.abs(vectors[:-1] - expected[0]).max() < tolerance
    assert np.abs(contexts[:-1] - expected[1]).max() < tolerance
