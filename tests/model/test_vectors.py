import numpy as np
import pyarrow as pa
import pytest

from owl2vec_spark.config import Settings
from owl2vec_spark.corpus.build import build_corpus
from owl2vec_spark.data.arrays import from_matrix, to_matrix
from owl2vec_spark.model.vectors import make_vectors
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.graphs import GraphParts
from owl2vec_spark.training.train import train_tokens
from tests.samples import QUICK, entity_vectors, graph, short

WORDS = ["apple", "pear", "nail", "saw", "first", "second", "1", "2"]
THINGS = " ".join(f':{word} a owl:Class ; rdfs:label "{word}" .' for word in WORDS[:6])


def vectors(text, column="vector", **options):
    """Under a model in which each word has an axis of its own."""
    axes = from_matrix(np.eye(len(WORDS), dtype=np.float32))
    tokens = pa.table({"token": WORDS, "vector": axes, "context": axes})
    table = entity_vectors(
        graph(text), tokens, Settings.of(vector_size=len(WORDS), **{"vector": "blend"} | options)
    )
    return dict(zip(map(short, table["iri"].to_pylist()), to_matrix(table[column]), strict=True))


def test_the_word_vector_is_the_mean_over_the_label():
    text = ':A a owl:Class ; rdfs:label "apple pear" ; rdfs:comment "saw" .'
    assert vectors(text, "word_vector")["A"].tolist() == [0.5, 0.5, 0, 0, 0, 0, 0, 0]
    assert np.array_equal(vectors(text, vector="word")["A"], vectors(text, "word_vector")["A"])


@pytest.mark.parametrize(
    "link",
    [
        ":apple rdfs:subClassOf :first .",
        ":first rdfs:subClassOf :apple .",
        ":first rdfs:subClassOf :saw . :apple rdfs:subClassOf :saw .",
        ':first skos:definition "An apple." . :second skos:definition "A nail." .',
    ],
)
def test_a_blend_draws_on_children_parents_siblings_and_text(link):
    blend = vectors(THINGS + link)
    assert blend["first"] @ blend["apple"] > blend["first"] @ blend["pear"] + 0.1
    assert np.allclose([np.linalg.norm(vector) for vector in blend.values()], 1)


def test_a_number_tells_labels_apart_and_counts_for_little():
    numbered = (f':{w}{n} a owl:Class ; rdfs:label "{w} {n}" .' for w in WORDS[:2] for n in "12")
    blend = vectors(THINGS + " ".join(numbered))
    assert 0.9 < blend["apple1"] @ blend["apple2"] < 0.999
    assert blend["apple1"] @ blend["pear1"] < 0.1


def test_a_lone_entity_has_a_direction():
    assert vectors(':A a owl:Class ; rdfs:label "pear" .')["A"].argmax() == 1


@pytest.mark.parametrize("vector", ["blend", "both"])
@pytest.mark.parametrize("partitions", [2, 50, 200])
def test_the_vectors_do_not_depend_on_the_partitions(example, vector, partitions):
    whole, settings = graph(example.read_text()), Settings.of(vector=vector, **QUICK)
    flow, parts = Flow(partitions=partitions), GraphParts.of(whole, partitions)
    tokens = train_tokens(flow, build_corpus(flow, parts, settings), settings)
    tables = parts.tables("nodes", "annotations", "links")
    made = flow.collect(
        make_vectors(flow, {}, parts.starts, settings, tokens, **tables)["embeddings"]
    )
    expected = entity_vectors(whole, flow.collect(tokens), settings)
    assert made.drop_columns("vector") == expected.drop_columns("vector")
    assert np.allclose(to_matrix(made["vector"]), to_matrix(expected["vector"]), atol=1e-5)
