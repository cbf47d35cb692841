"""The distributed trainer's plan and steps, by plain calls."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pytest

from owl2vec_spark.config import Settings
from owl2vec_spark.data.arrays import from_matrix, to_matrix
from owl2vec_spark.spark.corpora import Corpus
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Part
from owl2vec_spark.training import distributed, rounds
from owl2vec_spark.training.cells import prepare
from tests.training.corpora import corpus_of, purity, topics, trained

SMALL = {"trainer": "distributed", "vector_size": 20, "epochs": 3, "sample": 0}


@pytest.mark.parametrize("shards", [1, 2, 32])
def test_topics_are_found(shards):
    assert purity(trained(corpus_of(topics(), blocks=200), shards=shards, **SMALL)) > 0.95


@pytest.mark.parametrize("epochs", [1, 5, 200])
@pytest.mark.parametrize("shards", [None, 2, 32])
def test_each_cell_gets_every_epoch_at_a_falling_rate(epochs, shards):
    corpus = Corpus(None, None, {"blocks": 500, "tokens": 50_000_000})
    cells, planned = distributed.plan_rounds(corpus, 4, Settings.of(epochs=epochs, shards=shards))
    passes = Counter(cell for it in planned for cell in it.cells * it.settings.epochs)
    assert passes == dict.fromkeys(range(cells), epochs)
    assert len(planned[0].cells) == 1 and max(len(it.cells) for it in planned) <= (shards or 16)
    assert planned[-1].settings.min_alpha == Settings().min_alpha


def test_a_larger_corpus_gets_more_shards_and_no_more_rounds():
    def plan(tokens):
        corpus = Corpus(None, None, {"blocks": tokens // 100_000, "tokens": tokens})
        return distributed.plan_rounds(corpus, 1, Settings())

    (_, few), (cells, many) = plan(10**8), plan(10**11)
    assert len(many) <= len(few) + 2 and 10**11 / cells <= distributed.TOKENS_IN_A_CELL


def test_only_rows_that_several_cells_use_are_shared():
    corpus = corpus_of([[0, 1 + n % 4, 5 + n] for n in range(40)], blocks=8)
    inputs = {"rows": corpus.rows, "vocabulary": corpus.vocabulary}
    state = prepare(Flow(), inputs, 8, 3, Settings.of(**SMALL))
    assert sorted(Flow().collect(state["shared"])["token"].to_pylist()) == [
        f"w{n}" for n in range(5)
    ]
    for cell, own in enumerate(Flow().partitions_of(state["own"])):
        assert sorted(own["id"].to_pylist()) == list(range(5 + cell, 45, 8))


def test_a_task_gets_a_bounded_share_of_a_large_vocabulary(monkeypatch):
    monkeypatch.setattr(distributed, "WEIGHT_BYTES_IN_A_TASK", limit := 200_000)
    sizes = []

    def learn(part, own, borrowed, **rest):
        sizes.append(8 * 20 * (len(own) + len(borrowed)))
        return rounds.learn(part, own=own, borrowed=borrowed, **rest)

    monkeypatch.setattr(distributed, "learn", learn)
    tokens = trained(corpus_of([[n, n + 1, n + 2] for n in range(0, 15_000, 3)], 100), **SMALL)
    assert 8 * 20 * len(tokens) > 10 * limit and 0 < max(sizes) <= limit


@pytest.mark.parametrize(
    ("changes", "merged"), [([[1, 0], [1, 0]], [1, 0]), ([[1, 0], [0, 1]], [1, 1])]
)
def test_changes_that_agree_are_averaged_and_unrelated_ones_add_up(changes, merged):
    def rows(values):
        vectors = from_matrix(np.float32(values))
        about = {"id": 7, "count": 1, "frozen": False}
        return pa.table(
            {k: [v] * len(values) for k, v in about.items()}
            | {"vector": vectors, "context": vectors}
        )

    uses = pa.table({"cell": pa.array([3], pa.int32()), "row": [0]})
    sent = rounds.exchange(Part(0, 1), rows([[0, 0]]), uses, [3], rows(changes))
    assert to_matrix(sent["shared"]["vector"]).tolist() == [merged]
    assert to_matrix(sent["borrowed"].table["context"]).tolist() == [merged]
