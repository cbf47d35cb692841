import numpy as np
import pytest
from gensim.models import Word2Vec

from owl2vec_spark import InputError, embed
from owl2vec_spark.config import Settings
from owl2vec_spark.data.arrays import to_matrix
from owl2vec_spark.training.train import train_tokens
from tests.training.corpora import purity, stored, topics


@pytest.mark.parametrize("trainer", ["fast", "gensim"])
def test_a_trainer_finds_topics(tmp_path, trainer):
    settings = Settings.of(trainer=trainer, vector_size=20, epochs=3, sample=0, negative=5)
    assert purity(train_tokens(*stored(tmp_path, topics(), blocks=20), settings)) > 0.95


def test_fast_repeats_bit_for_bit_on_one_thread(tmp_path):
    corpus = stored(tmp_path, topics(), blocks=20)
    first, again, other = (
        train_tokens(*corpus, Settings.of(workers=1, epochs=2, seed=s)) for s in (1, 1, 2)
    )
    assert first == again != other


def test_a_model_past_the_limit_is_refused_before_it_is_allocated(tmp_path):
    corpus = stored(tmp_path, [np.arange(2**19)])
    with pytest.raises(InputError, match="524,288 tokens of 4096 dimensions"):
        train_tokens(*corpus, Settings.of(vector_size=4096))


def test_an_epoch_shuffles_each_sentence_in_as_often_as_it_counts(tmp_path):
    corpus, _ = stored(tmp_path, [[n, n] for n in range(500)], blocks=20, count=3)
    batches = corpus.epoch(np.arange(500), np.random.default_rng(0), 100)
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
def test_no_vector_runs_away(tmp_path, name, options):
    tokens = train_tokens(
        *stored(tmp_path, AWKWARD[name]), Settings.of(sample=0, epochs=20, **options)
    )
    assert np.linalg.norm(to_matrix(tokens["vector"]), axis=1).max() < 50


def test_min_count_drops_rare_words(tmp_path):
    tokens = train_tokens(*stored(tmp_path, [[0, 1, 2], [0, 2]]), Settings.of(min_count=2))
    assert tokens["token"].to_pylist() == ["w0", "w2"]


@pytest.fixture(scope="module")
def pretrained():
    return Word2Vec([["Carrot", "soup", "pie"]] * 20, vector_size=12, min_count=1, workers=1)


@pytest.mark.parametrize("form", ["model", "keyedvectors", "text", "binary"])
def test_pretrained_vectors_as_they_are(spark, example, pretrained, tmp_path, form):
    path = str(tmp_path / "vectors")
    if form in ("text", "binary"):
        pretrained.wv.save_word2vec_format(path, binary=form == "binary")
    else:
        (pretrained if form == "model" else pretrained.wv).save(path)
    model = embed(
        spark,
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
def test_pretrained_vectors_as_a_start(spark, example, pretrained, tmp_path, trainer):
    pretrained.save(path := str(tmp_path / "model"))
    slowly = {"alpha": 1e-3, "epochs": 1, "trainer": trainer}
    soup = embed(spark, example, tmp_path / "run", pretrained=path, **slowly).tokens["soup"]
    assert 0 < np.abs(soup - pretrained.wv["soup"]).max() < 0.01


@pytest.mark.parametrize(("repeats", "epochs"), [(1, 200), (500_000, 20), (10**8, 5)])
def test_a_small_corpus_gets_more_epochs_unless_they_are_set(tmp_path, repeats, epochs):
    corpus, _ = stored(tmp_path, [[0, 1]], count=repeats)
    assert (corpus.epochs(Settings()), corpus.epochs(Settings.of(epochs=3))) == (epochs, 3)
