import csv
import sys
import types

import numpy as np
import pytest

from owl2vec_spark import InputError, OWL2VecModel, embed, search
from owl2vec_spark.cli import main
from owl2vec_spark.encoder.sentences import load_sentence_model
from owl2vec_spark.spark.session import LazySession
from tests.conftest import ROOT
from tests.samples import ontology

FAST = {"epochs": 3, "workers": 1}


@pytest.fixture(scope="module")
def model(example, tmp_path_factory):
    return embed(LazySession(), example, tmp_path_factory.mktemp("run"), **FAST)


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("Carrot Soup", "carrot soup"),
        ("soup, carrot", "carrot soup"),
        ("carot soups", "carrot soup"),
        ("potatoes", "potato"),
        ("vegetbale suop", "vegetable soup"),
        ("chèvre", "fresh goat cheese"),
    ],
)
def test_search_copes_with_case_order_typos_plurals_and_synonyms(model, text, label):
    found = search(model, text, top=3).to_pylist()
    assert found[0]["label"] == label and [row["rank"] for row in found] == [1, 2, 3]
    assert 1 >= found[0]["score"] > found[1]["score"] >= found[2]["score"]


def test_only_a_name_scores_one_and_nonsense_scores_low(model):
    scores = model.search(["carrot soup", "soup carrot", "zxqv wpfk"], top=1)["score"].to_pylist()
    assert scores[0] == 1 > scores[1] > 0.9 and scores[2] < 0.3


def test_a_term_is_listed_once_and_a_text_with_no_word_finds_nothing(model):
    found = model.search(["", "cheese", "?!", None], top=1000)
    assert set(found["text"].to_pylist()) == {"cheese"}
    assert sorted(found["term"].to_pylist()) == sorted(model.table["iri"].to_pylist())
    assert len(model.search([])) == 0


def test_a_text_lies_near_its_term(model):
    vectors = model.encode(["potato soup", ""])
    assert vectors.shape == (2, 100) and not vectors[1].any()
    assert model.similar(vectors[0], 1)[0].label == "potato soup"


def test_similar_takes_several_terms(model):
    found = model.similar(["carrot", "soup"], 5)
    assert "carrot soup" in [it.label for it in found]
    by_vector = model.similar(model["carrot"] + model["soup"], 7)
    assert [it.iri for it in by_vector if it.label not in ("carrot", "soup")][:5] == [
        it.iri for it in found
    ]


@pytest.mark.parametrize("bad", [[], np.zeros(100), np.ones(7), np.full(100, np.nan), [None]])
def test_similar_refuses_what_has_no_direction(model, bad):
    with pytest.raises(InputError, match="vector"):
        model.similar(bad)


@pytest.mark.parametrize(
    "content",
    [
        "carrot soup\n=cheese, goat\n",
        '\ufeffcarrot soup\r\n\r\n"=cheese, goat"\r\n',
        'Text\ncarrot soup\n"=cheese, goat"\n',
        "id;text\n1;carrot soup\n2;=cheese, goat\n",
    ],
)
def test_the_command_reads_texts_as_people_save_them(model, tmp_path, content):
    (texts := tmp_path / "texts.txt").write_bytes(content.encode())
    command = ["search", "--model", str(model.run.place), "--texts", str(texts), "--top", "1", "-o"]
    for _ in range(2):
        main([*command, str(tmp_path / "out.csv")])
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert [(row["text"], row["label"]) for row in rows] == [
        ("carrot soup", "carrot soup"),
        ("'=cheese, goat", "fresh goat cheese"),
    ]
    with pytest.raises(SystemExit, match="2"):
        main([*command, str(texts)])
    assert texts.read_bytes() == content.encode()


def test_a_saved_model_searches_alike(model, tmp_path):
    model.save(tmp_path / "copy")
    assert OWL2VecModel.load(tmp_path / "copy").search("goat") == model.search("goat")


def test_a_released_run_asks_for_a_new_embed():
    with pytest.raises(InputError, match="Run `embed`"):
        OWL2VecModel.load(ROOT / "tests/runs/format-1").search("soup")


def test_a_sentence_model_brings_what_the_ontology_does_not_say(monkeypatch, tmp_path):
    class Knowing:
        max_seq_length = 256

        def __init__(self, name):
            assert name == "knowing"

        def encode(self, texts, **_):
            return np.eye(2)[[int(text in ("dog", "hound")) for text in texts]]

    animals = ontology(" ".join(f":{it} a owl:Class ." for it in ("dog", "cat", "hen", "cow")))
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(InputError, match="pip install"):
        embed(LazySession(), animals, tmp_path, sentence_model="knowing")
    library = types.SimpleNamespace(SentenceTransformer=Knowing)
    monkeypatch.setitem(sys.modules, "sentence_transformers", library)
    embed(LazySession(), animals, tmp_path, sentence_model="knowing", **FAST)
    model = OWL2VecModel.load(tmp_path)
    first, second = model.search("hound", 2).to_pylist()
    assert first["label"] == "dog" and first["score"] > second["score"] + 0.2
    assert model.vectors.shape == (4, 100) and model.encode("hound").shape == (1, 100)
    load_sentence_model.cache_clear()
