import numpy as np
import pytest

from owl2vec_spark import embed, evaluate
from owl2vec_spark.data.arrays import unit_rows
from owl2vec_spark.model.space import Layout, Space
from owl2vec_spark.spark.session import LazySession
from tests.samples import QUICK, obo, ontology, terms


@pytest.mark.parametrize("size", [1, 2, 3, 7, 300])
@pytest.mark.parametrize("text", [":a a owl:Class .", ':a rdfs:subClassOf :b ; rdfs:label "?" .'])
def test_any_size_gives_unit_vectors(size, text, tmp_path):
    model = embed(LazySession(), ontology(text), tmp_path, **QUICK | {"vector_size": size})
    assert model.vectors.shape[1] == size
    assert np.allclose(np.linalg.norm(model.vectors, axis=1), 1, atol=1e-5)


def test_its_cosine_finds_parents_better_than_the_blends(tmp_path):
    source, options = obo(tmp_path / "t.obo", terms(1500)), {"scorer": "cosine", "workers": 1}
    joined, blend = (
        evaluate(LazySession(), source, tmp_path / "run", vector=vector, **options)["mrr"]
        for vector in ("joined", "blend")
    )
    assert joined > blend + 0.05


def test_a_meaning_can_be_read_back_from_a_vector():
    layout, random = Layout.of(100), np.random.default_rng(0)
    meanings, contexts = random.normal(size=(2, 9, layout.meaning)).astype("f4")
    keys, children = np.arange(9, dtype=np.uint64), np.arange(9, dtype="f4")
    vectors = layout.vectors(meanings, contexts, keys, children)
    assert np.allclose(layout.meanings(vectors), unit_rows(meanings), atol=1e-5)


def test_a_space_that_is_fitted_again_lies_as_the_earlier_did():
    random, means = np.random.default_rng(0), np.zeros((2, 20), "f4")
    spreads = np.where(np.arange(30) < Layout.of(20).meaning, 1, 0.05)
    first, second = (random.normal(size=(2, 2000, 30)) * spreads).astype("f4")
    earlier = Space.from_table(Space.fit(first, means).table())

    def agreement(space):
        return (
            (unit_rows(space.of_entities(second)) * unit_rows(earlier.of_entities(second)))
            .sum(1)
            .mean()
        )

    assert (
        agreement(Space.fit(second, means, earlier))
        > 0.99
        > 0.8
        > agreement(Space.fit(second, means))
    )
