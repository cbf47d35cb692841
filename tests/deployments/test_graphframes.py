"""GraphFrames with its jar, at 0.11."""

import os
from pathlib import Path

from graphframes import GraphFrame

from owl2vec_spark import embed, graph_profile
from tests.cluster import test_graphframes as without_jar
from tests.cluster.runs import EXAMPLES, QUICK


def test_the_profile_of_a_known_graph(spark):
    without_jar.check_the_profile(GraphFrame(*without_jar.known_graph(spark)))


def test_a_graph_comes_back_in_as_it_went_out(model):
    without_jar.check_the_round_trip(model, model.graphframe())


def test_a_component_that_takes_over_31_steps_to_cross(spark):
    vertices = spark.range(40).coalesce(1)
    edges = vertices.where("id > 0").selectExpr("id src", "id - 1 dst")
    assert graph_profile(GraphFrame(vertices, edges)).largest_components == [40]


def test_the_profile_of_go(spark, tmp_path):
    """Of the real GO where OWL2VEC_ONTOLOGIES has it, and else of the toy in its shape."""
    folder = os.environ.get("OWL2VEC_ONTOLOGIES")
    source = Path(folder, "benchmark/go-2019-01-27.obo.gz") if folder else EXAMPLES / "toy.obo"
    model = embed(spark, source, tmp_path, documents="structure", walk_depth=1, **QUICK)
    profile = graph_profile(model.graphframe())
    assert profile == graph_profile(model.graph_frames())
    assert profile.edges == model.manifest["counts"]["edges"]
    assert profile.vertices >= len(model) >= (45_000 if folder else 31)
