"""docs/clusters.md has the command that runs these with GraphFrames' jar."""

from collections import Counter
from types import SimpleNamespace

import pytest

from owl2vec_spark import OWL2Vec, OWL2VecError, embed, graph_profile
from owl2vec_spark.storage.hadoop import is_connect
from tests.cluster.runs import TINY

K = "https://example.org/kitchen#"


def has_jar(spark):
    if is_connect(spark):
        return False
    loader = spark._jvm.Thread.currentThread().getContextClassLoader()
    return loader.getResource("org/graphframes/GraphFrame.class") is not None


@pytest.fixture(params=["frames", "jar"])
def with_jar(request, session):
    if request.param == "jar" and not has_jar(session):
        pytest.skip("Spark was started without GraphFrames' jar; see docs/clusters.md")
    return request.param == "jar"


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
    model = embed(session, source, tmp_path / "run", literals=True, **TINY)
    found = [(row.id, row.kind, bool(row.vector)) for row in model.graph_frames()[0].collect()]
    assert sorted(found) == [
        (K + "A", "class", True),
        (K + "b", "individual", True),
        ("words", "literal", False),
    ]


def test_the_profile_of_a_known_graph(session, with_jar):
    vertices = session.createDataFrame(
        [(name, name.upper()) for name in "abcdefg"], "id string, label string"
    )
    edges = session.createDataFrame(
        [tuple(e) for e in ("ab", "ac", "da", "ef")], "src string, dst string"
    )
    graph = vertices, edges
    if with_jar:
        from graphframes import GraphFrame

        graph = GraphFrame(*graph)
    profile = graph_profile(graph, top=2)
    assert (profile.vertices, profile.edges, profile.components) == (7, 4, 3)
    assert profile.largest_components == [4, 2]
    assert profile.hubs == [("a", "A", 3), ("b", "B", 1)]
    assert [profile.degrees[name] for name in ("minimum", "median", "maximum")] == [0, 1, 3]
    assert "A (3)" in profile._repr_html_()


def test_a_graph_comes_back_in_as_it_went_out(model, with_jar):
    vertices, edges = model.graph_frames()
    # Reading takes these two attributes of a GraphFrame, and nothing from its jar.
    graph = model.graphframe() if with_jar else SimpleNamespace(vertices=vertices, edges=edges)
    again = OWL2Vec(**TINY).fit(graph)
    assert Counter(again.graph_frames()[1].collect()) == Counter(edges.collect())
    names = ["iri", "kind", "label"]
    assert again.table.select(names).to_pylist() == model.table.select(names).to_pylist()


def test_without_the_jar_the_error_says_how_to_get_it(session, model):
    if has_jar(session) or is_connect(session):
        pytest.skip("needs a classic session without GraphFrames' jar")
    with pytest.raises(OWL2VecError, match="--packages"):
        model.graphframe()
