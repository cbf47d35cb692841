import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from owl2vec_spark.encoder import examples, training
from owl2vec_spark.encoder.encoder import Encoder
from owl2vec_spark.encoder.training import learn
from owl2vec_spark.kernels import bags
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.graphs import GraphParts
from owl2vec_spark.text.subwords import Bags, word_keys
from tests.samples import graph, terms


def pairs(texts, labels):
    return pa.table({"text": texts, "label": labels, "weight": np.ones(len(texts))})


@pytest.fixture(scope="module")
def words():
    return list(dict.fromkeys(label.split()[0] for label, _ in terms(700).values()))[:600]


def test_synonyms_that_share_no_letters_are_learned_word_by_word(words):
    """Each word has a synonym, and the phrases that are asked about were never seen."""
    random, (own, other) = np.random.default_rng(0), np.reshape(words[:120], (2, -1))
    drawn = np.unique(np.sort([random.choice(60, 3, replace=False) for _ in range(3000)]), axis=0)
    drawn = random.permutation(drawn)
    texts, labels = (pa.array(map(" ".join, it[drawn])) for it in (own, other))

    def found(seen):
        encoder = learn(pairs(texts[200:], labels[200:]), 0, seen)
        cosines = encoder.encode(texts[:200]) @ encoder.encode(labels[:200]).T
        return (cosines.argmax(axis=1) == np.arange(200)).mean()

    assert found(30_000) > 0.9 and found(0) < 0.1


def test_an_earlier_encoder_learns_new_words_and_keeps_the_old(words):
    texts, labels = pa.array(words[:400]), pa.array(words[400:420] * 20)
    earlier = learn(pairs(texts[:380], labels[:380]), 0)
    later = learn(pairs(texts, labels), 0, earlier=earlier)
    assert np.array_equal(later.encode(texts[:380]), earlier.encode(texts[:380]))
    before, after = (
        (it.encode(texts[380:]) * it.encode(labels[380:])).sum(1).mean() for it in (earlier, later)
    )
    assert after > 0.4 > 0.2 > before


def test_the_table_is_bounded_and_what_it_lacks_still_has_a_vector(words, monkeypatch):
    monkeypatch.setattr(training, "MOST_FEATURES", 50)
    encoder = Encoder.from_table(learn(pairs(words[:300], words[300:]), 0).table())
    one, same, other = encoder.encode(pa.array(["quixotry", "Quixotry!", "zymurgy"]))
    assert len(encoder.keys) == 50 and np.array_equal(one, same) and abs(one @ other) < 0.4


@given(st.lists(st.text(max_size=30), max_size=8))
def test_a_text_gets_one_vector_in_any_company(texts):
    encoder = learn(pairs(pa.array([], pa.string()), pa.array([], pa.string())), 0)
    together = encoder.encode(pa.array(texts, pa.string()))
    for text, vector in zip(texts, together, strict=True):
        assert np.allclose(encoder.encode(pa.array([text]))[0], vector, atol=1e-5)
        assert round(float(np.linalg.norm(vector)), 4) in (0, 1)


def test_the_keys_that_runs_store_never_change():
    assert word_keys(["cell", "cells"]).tolist() == [12538356438460628982] * 2
    assert Bags.of(pa.array(["cell"])).grams.values.tolist() == [
        18288010851229889906,
        10933154211553081283,
        5489360369591019226,
    ]


def test_a_script_without_spaces_has_pairs_of_characters():
    first, second = (set(Bags.of(pa.array([text])).keys) for text in ("牛乳", "乳牛"))
    assert len(first) == 3 and len(first & second) == 2


def test_the_sample_is_bounded_and_the_same_in_any_partitions(monkeypatch):
    monkeypatch.setattr(examples, "_MOST_ENTITIES", 100)
    text = " ".join(
        f':c{n} rdfs:subClassOf :c{n // 3} ; skos:altLabel "o{n}" .' for n in range(1, 999)
    )
    text += " ".join(f':c1 skos:altLabel "hub {n}" .' for n in range(500))

    def sample(partitions):
        parts, flow = GraphParts.of(graph(text), partitions), Flow(partitions=partitions)
        tables = parts.tables("nodes", "annotations", "links")
        drawn = flow.collect(examples.sample_pairs(flow, parts.starts, parts.entities, **tables))
        return sorted(zip(drawn["text"].to_pylist(), drawn["label"].to_pylist(), strict=True))

    assert sample(1) == sample(7) and 120 < len(sample(1)) < 300


@given(st.integers(0, 1000))
def test_the_kernels_follow_the_gradient(seed):
    random = np.random.default_rng(seed)
    texts, words = (
        sparse.csr_matrix(
            (random.random(shape) < 0.4) * random.random(shape) + np.eye(*shape), dtype="f4"
        )
        for shape in ((6, 9), (9, 12))
    )
    table, batch = random.normal(size=(12, 32)).astype("f4"), random.integers(6, size=8, dtype="i4")
    given, sums = random.normal(size=(8, 32)).astype("f4"), texts[batch] @ words @ table
    units = sums / (lengths := np.linalg.norm(sums, axis=1, keepdims=True))
    by_word = texts[batch].T @ ((given - units * (given * units).sum(axis=1)[:, None]) / lengths)
    expected, squares = table.copy(), np.ones((12, 1))
    for word in dict.fromkeys(word for text in batch for word in texts[text].indices):
        gradient = words[word].toarray().T * by_word[word]
        squares += (gradient**2).mean(axis=1, keepdims=True)
        expected -= 0.1 * gradient / np.sqrt(squares)

    state = *((m.indptr, m.indices, m.data) for m in (texts, words)), table, np.zeros(9, "i4")
    passed = bags.forward(batch, *state)
    assert np.allclose(passed[0], units, atol=1e-5)
    bags.backward(table, passed, given, np.ones(12, "f4"), 0.1)
    assert np.allclose(table, expected, atol=1e-4)
