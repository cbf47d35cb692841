"""The DataFrame API. These also run under Spark Connect and on the version floor."""

import os
from collections import Counter

import numpy as np
import pytest

from owl2vec_spark import (
    InputError,
    OWL2Vec,
    UnknownTermError,
    documents,
    project,
    read_corpus,
    read_ontology,
    train,
    walk,
)
from owl2vec_spark.spark.shipping import is_local
from tests.cluster.runs import KITCHEN, TINY

K = "https://example.org/kitchen#"


def test_fit_on_a_dataframe_with_no_folder_gives_the_same_vectors(session, model):
    fitted = OWL2Vec(**TINY).fit(read_ontology(session, KITCHEN).triples)
    found = {row.iri: row.vector for row in fitted.embeddings.collect()}
    assert np.allclose([found[iri] for iri in model.wv.index_to_key], model.vectors, atol=1e-3)


def test_a_connect_server_on_this_host_is_not_trusted_to_share_our_disk(session):
    assert is_local(session) == ("SPARK_REMOTE" not in os.environ)


def test_the_stages_one_at_a_time(session, model):
    edges = project(read_ontology(session, KITCHEN))
    steps = {tuple(row) for row in edges.collect()}
    assert len(steps) == model.manifest["counts"]["edges"]
    walks = [row.tokens for row in walk(edges, walk_depth=2, partitions=2).collect()]
    assert {tuple(tokens) for tokens in walks if len(tokens) == 3} <= steps
    assert [K + "Carrot", K + "RootVegetable"] in [tokens[::2] for tokens in walks]

    sentences = documents(read_ontology(session, KITCHEN), partitions=2)
    made = sorted(sentences.collect())
    assert made == sorted(read_corpus(session, model.run.place).collect())
    counts = Counter(token for row in made for token in row.tokens * row["count"])
    trained = train(sentences, **TINY).collect()
    assert {row.token: row["count"] for row in trained} == counts
    assert np.array([row.vector for row in trained]).std(axis=0).min() > 0


def test_transform_keeps_every_row_and_adds_its_vector(session, model):
    terms = [K + "Carrot", K + "Carrot", "Lemon", None, "nonsense"]
    frame = session.createDataFrame(list(enumerate(terms)), "n int, `the.term` string")
    rows = sorted(model.transform(frame, "the.term", unknown="null").collect())
    assert [row["the.term"] for row in rows] == terms
    assert [row.vector for row in rows] == [*(model[t].tolist() for t in terms[:3]), None, None]
    with pytest.raises(UnknownTermError, match="nonsense"):
        model.transform(frame, "the.term")


def test_transform_pools_arrays(session, model):
    sets = [["Carrot", "RootVegetable", K + "Carrot", None, "nonsense"], ["nonsense"], [], None]
    frame = session.createDataFrame(list(enumerate(sets)), "n int, terms array<string>")
    both = np.stack([model["Carrot"], model["RootVegetable"]])
    # Three classes lie below root vegetable, and none below carrot.
    content = np.log((len(model) + 1) / np.array([1, 4]))
    for pooling, weights in ("mean", None), ("ic", content):
        rows = sorted(model.transform(frame, "terms", pooling=pooling, unknown="null").collect())
        assert np.allclose(rows[0].vector, np.average(both, 0, weights), atol=1e-6)
        assert [row.vector for row in rows[1:]] == [None] * 3


def test_transform_when_no_term_is_known(session, model):
    frame = session.createDataFrame([("x", ["x"])], "term string, terms array<string>")
    for column in frame.columns:
        assert model.transform(frame, column, unknown="null").first().vector is None


def test_transform_gives_ml_vectors(session, model):
    frame = session.createDataFrame([(0, "Carrot"), (1, None)], "n int, iri string")
    carrot, nothing = sorted(model.transform(frame, ml_vectors=True).collect())
    assert np.array_equal(carrot.vector.toArray(), model["Carrot"])
    assert nothing.vector is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"input_col": "other"}, "no column 'other'"),
        ({"input_col": "n"}, "not strings"),
        ({"output_col": "N"}, "exists already"),
        ({"pooling": "max"}, "pooling is"),
    ],
)
def test_transform_names_what_is_wrong(session, model, options, message):
    with pytest.raises(InputError, match=message):
        model.transform(session.createDataFrame([], "n int, iri string"), **options)
