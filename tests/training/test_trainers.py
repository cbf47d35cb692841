import numpy as np
import pyarrow as pa
import pytest
from gensim.models import Word2Vec

from owl2vec_spark import InputError, embed
from owl2vec_spark.config import Settings
from owl2vec_spark.data.arrays import to_matrix
from owl2vec_spark.spark.corpora import Corpus
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.session import LazySession
from owl2vec_spark.training.stream import CorpusStream
from owl2vec_spark.training.train import trainer_for
from tests.training.corpora import corpus_of, purity, topics, trained

TRAINERS = ["fast", "gensim", "distributed"]


@pytest.mark.parametrize("trainer", ["fast", "gensim"])
def test_a_trainer_finds_topics(trainer):
    options = {"trainer": trainer, "vector_size": 20, "epochs": 3, "sample": 0, "negative": 5}
    assert purity(trained(corpus_of(topics(), blocks=200), **options)) > 0.95


@pytest.mark.parametrize("trainer", ["fast", "distributed"])
def test_training_repeats_bit_for_bit_on_one_thread(trainer):
    corpus, options = (
        corpus_of(topics(), blocks=20),
        {"workers": 1, "epochs": 2, "trainer": trainer},
    )
    first, again, other = (trained(corpus, seed=seed, **options) for seed in (1, 1, 2))
    assert first == again != other


def test_a_row_starts_from_its_token_alone():
    still = {"alpha": 1e-9, "min_alpha": 0, "epochs": 1}
    few = trained(corpus_of([[0, 1]]), **still)
    many = trained(corpus_of(topics(), blocks=20), trainer="distributed", **still)
    vectors = to_matrix(many["vector"])
    assert np.allclose(to_matrix(few["vector"]), vectors[:2], atol=1e-7)
    assert np.abs(vectors).max() <= 0.01 and vectors.std() == pytest.approx(0.01 / 3**0.5, 0.02)
    assert np.abs(np.corrcoef(vectors) - np.eye(200)).max() < 0.5


@pytest.mark.parametrize("trainer", TRAINERS)
def test_continued_training_moves_only_new_changed_and_grown_tokens(trainer):
    options = {"trainer": trainer, "vector_size": 20, "epochs": 2, "sample": 0}
    before = trained(corpus_of(topics(), blocks=20), **options)
    more = corpus_of([*topics(), *[[200, 31]] * 100], blocks=20)
    after = trained(more, before, pa.table({"name": ["w5", "gone"]}), **options)
    old = {row["token"]: (row["vector"], row["context"]) for row in before.to_pylist()}
    moved = {
        r["token"] for r in after.to_pylist() if old.get(r["token"]) != (r["vector"], r["context"])
    }
    assert moved == {"w200", "w31", "w5"}


def test_the_trainer_is_chosen_by_the_models_size(spark):
    def chosen(flow, tokens):
        return trainer_for(flow, Corpus(None, None, {"distinct_tokens": tokens}), Settings())

    assert [chosen(Flow(spark), 10**5), chosen(Flow(spark), 10**8)] == ["fast", "distributed"]
    assert chosen(Flow(), 10**8) == "fast"


def test_an_epoch_shuffles_each_sentence_in_as_often_as_it_counts():
    corpus = corpus_of([[n, n] for n in range(500)], blocks=100, count=3)
    stream = CorpusStream.of(Flow().collect(corpus.rows))
    batches = stream.epoch(np.random.default_rng(0))
    seen = np.concatenate([batch.sentences.take(batch.order).values[::2] for batch in batches])
    assert np.bincount(seen).tolist() == [3] * 500
    assert (np.diff(seen) == 0).mean() < 0.05


AWKWARD = {
    "one token": [[0]],
    "one pair": [[0, 1]] * 5000,
    "one token repeated": [[0] * 20_000],
    "a hub": [[n, 0, 1, 2, n % 997 + 3] for n in range(3, 5000)],
}


@pytest.mark.parametrize("options", [{}, {"alpha": 0.5, "negative": 200, "window": 30}])
@pytest.mark.parametrize("name", AWKWARD)
def test_no_vector_runs_away(name, options):
    tokens = trained(corpus_of(AWKWARD[name]), sample=0, epochs=20, **options)
    assert np.linalg.norm(to_matrix(tokens["vector"]), axis=1).max() < 50


@pytest.mark.parametrize("trainer", TRAINERS)
def test_min_count_drops_rare_words_and_is_refused_if_it_drops_all(trainer):
    corpus = corpus_of([[0, 1, 2], [0, 2]], blocks=2)
    assert trained(corpus, min_count=2, trainer=trainer)["token"].to_pylist() == ["w0", "w2"]
    with pytest.raises(InputError, match="min_count = 3"):
        trained(corpus, min_count=3, trainer=trainer)
    with pytest.raises(InputError, match="min_count must be at most"):
        trained(corpus, min_count=10**30)


@pytest.fixture(scope="module")
def pretrained():
    return Word2Vec([["Carrot", "soup", "pie"]] * 20, vector_size=12, min_count=1, workers=1)


@pytest.mark.parametrize("form", ["model", "keyedvectors", "text", "binary"])
def test_pretrained_vectors_as_they_are(example, pretrained, tmp_path, form):
    path = str(tmp_path / "vectors")
    if form in ("text", "binary"):
        pretrained.wv.save_word2vec_format(path, binary=form == "binary")
    else:
        (pretrained if form == "model" else pretrained.wv).save(path)
    model = embed(
        LazySession(),
        example,
        tmp_path / "run",
        preset="paper-helis",
        vector="word",
        pretrained=path,
        epochs=0,
    )
    assert np.allclose(model["carrot soup"], (pretrained.wv["Carrot"] + pretrained.wv["soup"]) / 2)
    assert np.allclose(model["apple pie"], pretrained.wv["pie"])


@pytest.mark.parametrize("trainer", ["fast", "gensim"])
def test_pretrained_vectors_as_a_start(example, pretrained, tmp_path, trainer):
    pretrained.save(path := str(tmp_path / "model"))
    slowly = {"alpha": 1e-3, "epochs": 1, "trainer": trainer}
    soup = embed(LazySession(), example, tmp_path / "run", pretrained=path, **slowly).tokens["soup"]
    assert 0 < np.abs(soup - pretrained.wv["soup"]).max() < 0.01


@pytest.mark.parametrize(("repeats", "epochs"), [(1, 200), (500_000, 20), (10**8, 5)])
def test_a_small_corpus_gets_more_epochs_unless_they_are_set(repeats, epochs):
    corpus = corpus_of([[0, 1]], count=repeats)
    assert (corpus.epochs(None), corpus.epochs(3)) == (epochs, 3)
