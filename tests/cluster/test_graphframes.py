"""The graph as DataFrames. tests/deployments/test_graphframes.py has it with GraphFrames' jar."""

from collections import Counter
from types import SimpleNamespace

import pytest

from owl2vec_spark import OWL2Vec, OWL2VecError, embed, graph_profile
from owl2vec_spark.storage.hadoop import is_connect
from tests.cluster.runs import QUICK

K = "https://example.org/kitchen#"


def test_the_frames_hold_the_graph_and_its_vectors(model):
    vertices, edges = (frame.collect() for frame in model.graph_frames())
    by_id = {row.id: row for row in vertices}
    assert len(by_id) == len(vertices)
    assert {end for row in edges for end in (row.src, row.dst)} <= by_id.keys()
    assert len(edges) == model.manifest["counts"]["edges"]
    assert by_id[K + "Carrot"][1:] == ("carrot", "class", model["carrot"].tolist())
    assert sum(row.vector is not None for row in vertices) == len(model)


def test_a_literal_spelt_like_an_iri_does_not_displace_it(session, tmp_path):
    (source := tmp_path / "twins.ttl").write_text(
        f"@prefix : <{K}> . @prefix owl: <http://www.w3.org/2002/07/owl#> ."
        f':A a owl:Class . :says a owl:DatatypeProperty . :b a :A ; :says "{K}A", "words" .'
    )
    model = embed(session, source, tmp_path / "run", literals=True, **QUICK)
    found = [(row.id, row.kind, bool(row.vector)) for row in model.graph_frames()[0].collect()]
    assert sorted(found) == [
        (K + "A", "class", True),
        (K + "b", "individual", True),
        ("words", "literal", False),
    ]


def known_graph(spark):
    vertices = [(name, name.upper()) for name in "abcdefg"]
    return (
        spark.createDataFrame(vertices, "id string, label string"),
        spark.createDataFrame(
            [tuple(e) for e in ("ab", "ac", "da", "ef")], "src string, dst string"
        ),
    )


def check_the_profile(graph):
    profile = graph_profile(graph, top=2)
    assert (profile.vertices, profile.edges, profile.components) == (7, 4, 3)
    assert profile.largest_components == [4, 2]
    assert profile.hubs == [("a", "A", 3), ("b", "B", 1)]
    assert [profile.degrees[name] for name in ("minimum", "median", "maximum")] == [0, 1, 3]
    assert "A (3)" in profile._repr_html_()


def check_the_round_trip(model, graph):
    again = OWL2Vec(**QUICK).fit(graph)
    assert Counter(again.graph_frames()[1].collect()) == Counter(graph.edges.collect())
    names = ["iri", "kind", "label"]
    assert again.table.select(names).to_pylist() == model.table.select(names).to_pylist()


def test_the_profile_of_a_known_graph(session):
    check_the_profile(known_graph(session))


def test_a_graph_comes_back_in_as_it_went_out(model):
    vertices, edges = model.graph_frames()
    # Reading takes these two attributes of a GraphFrame, and nothing from its jar.
    check_the_round_trip(model, SimpleNamespace(vertices=vertices, edges=edges))


def test_without_the_jar_the_error_says_how_to_get_it(session, model):
    package = "graphframes-connect" if is_connect(session) else "graphframes"
    with pytest.raises(
        OWL2VecError, match=f"--packages io.graphframes:{package}-spark{session.version[0]}_"
    ):
        model.graphframe()
