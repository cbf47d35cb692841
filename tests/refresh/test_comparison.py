"""The comparison of two releases, on made-up vectors and with no JVM."""

import zlib

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from owl2vec_spark.config import Settings
from owl2vec_spark.data import schemas
from owl2vec_spark.data.arrays import from_matrix, unit_rows
from owl2vec_spark.graph.build import whole_graph
from owl2vec_spark.ontology import read_ontology
from owl2vec_spark.refresh import gates
from owl2vec_spark.refresh.changes import compare
from owl2vec_spark.refresh.drift import write_changes
from owl2vec_spark.refresh.quality import probe
from owl2vec_spark.refresh.steadiness import steadied
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Dataset
from owl2vec_spark.spark.graphs import GraphParts
from owl2vec_spark.spark.session import LazySession
from owl2vec_spark.storage.location import Location
from tests.samples import iri, obo, terms

OLD = terms(300)
NEW = terms(301) | {200: ["another name", OLD[200][1]], 201: [OLD[201][0], 5], 9: [OLD[9][0], 777]}
NEW = {number: term for number, term in NEW.items() if not 294 <= number <= 300}
MORE = """[Term]\nid: TT:00299\nis_obsolete: true\nreplaced_by: TT:00007\n
[Term]\nid: TT:00008\nalt_id: TT:00298\n\n[Term]\nid: TT:00100\nsynonym: "other" EXACT []\n"""


def graph_of(folder, tree, more=""):
    read = read_ontology(LazySession(), obo(folder / "t.obo", tree, more=more))
    return whole_graph(read.table, Settings(), read.prefixes)


def noise(text):
    return np.random.default_rng(zlib.crc32(text.encode())).normal(size=16).astype("f4")


def words(label):
    return sum(map(noise, label.split()))


def embeddings_of(graph, vector=words):
    """A term's vector is the sum of its words', so it lies near its parent's."""
    tables = []
    for nodes in Flow().partitions_of(graph.nodes):
        seeds = nodes.filter(nodes["seed"])
        rows = np.array([vector(label) for label in seeds["label"].to_pylist()], "f4")
        vectors = from_matrix(unit_rows(rows.reshape(-1, 16)))
        tables.append(pa.table({"iri": seeds["name"], "label": seeds["label"], "vector": vectors}))
    return Dataset.of(*tables)


@pytest.fixture(scope="module")
def graphs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("releases")
    return graph_of(folder, OLD), graph_of(folder, NEW, MORE)


def results(graphs, flow, folder, old_partitions=1):
    old, new = GraphParts.of(graphs[0], old_partitions), GraphParts.of(graphs[1], flow.partitions)
    changes = compare(flow, old, embeddings_of(old), new)
    shifted = embeddings_of(new, lambda label: words(label) + 0.05 * noise(label))
    embeddings = steadied(flow, changes.steady, shifted)
    quality = probe(flow, new, embeddings)
    summary = write_changes(flow, changes, embeddings, quality.mean, Location.of(folder))
    table = pq.read_table(folder)
    assert table.schema == schemas.CHANGES
    return summary | {
        "rows": {(row.pop("iri"), row.pop("change")): row for row in table.to_pylist()},
        "reasons": gates.check_release(flow, changes, new.prefixes),
        "vanished": gates.first_iris(flow, changes.vanished, 100),
        "retrained": set(flow.collect(changes.retrained)["name"].to_pylist()),
        "embeddings": flow.collect(embeddings).to_pylist(),
        "quality": quality.score,
        "share": changes.share,
    }


@pytest.fixture(scope="module")
def whole(graphs, tmp_path_factory):
    return results(graphs, Flow(), tmp_path_factory.mktemp("whole"))


def test_each_change_is_named(whole):
    rows = whole["rows"]
    expected = {301: "added", 777: "added", 200: "relabelled", 201: "moved", 9: "moved"}
    expected |= {100: "edited", 298: "merged", 299: "obsoleted"}
    expected |= dict.fromkeys([294, 295, 296, 297, 300], "removed")
    # The sample's definitions quote the label.
    assert {key for key in rows if key[1] != "unchanged"} == {(iri(200), "edited")} | {
        (iri(number), change) for number, change in expected.items()
    }
    moved = rows[iri(201), "moved"]
    assert (moved["old_parents"], moved["new_parents"]) == ([iri(OLD[201][1])], [iri(5)])
    assert rows[iri(298), "merged"]["replaced_by"] == [iri(8)]
    assert rows[iri(200), "relabelled"]["old_label"] == OLD[200][0]
    assert whole["share"] == 12 / 300


def test_a_vector_that_stays_has_no_drift_at_all(whole):
    moving = {name for (name, _), row in whole["rows"].items() if row["drift"]}
    assert moving == {iri(number) for number in (200, 201, 9, NEW[301][1])}
    assert whole["median_drift"] == 0


def test_changed_terms_and_their_neighbours_are_trained_again(whole):
    changed = {301, 777, 200, 201, 9, 100}
    links = [(number, parent) for number, (_, parent) in NEW.items() if parent]
    assert whole["retrained"] == {iri(n) for link in links if changed & set(link) for n in link}


def test_the_gates_name_what_is_wrong(whole):
    assert whole["vanished"] == [iri(number) for number in (294, 295, 296, 297, 300)]
    assert whole["reasons"] == [
        "5 of 300 terms vanished without being obsoleted or merged, such as TT:00294, TT:00295, TT:00296",
        "references to 1 terms newly dangle, such as TT:00777",
    ]


@pytest.mark.parametrize(("old", "new"), [(1, 2), (3, 1), (7, 50), (1, 400)])
def test_partitions_change_nothing(graphs, whole, tmp_path, old, new):
    assert results(graphs, Flow(partitions=new), tmp_path, old) == whole


@pytest.mark.parametrize("partitions", [1, pytest.param(3, marks=pytest.mark.slow)])
def test_spark_changes_nothing(spark, graphs, whole, tmp_path, partitions):
    assert results(graphs, Flow(spark, partitions=partitions), tmp_path) == whole


def test_the_probe_tells_vectors_from_noise(graphs):
    graph = GraphParts.of(graphs[0])
    good, bad, broken = (
        probe(Flow(), graph, embeddings_of(graph, vector))
        for vector in (words, noise, lambda label: noise(label) * np.nan)
    )
    assert good.score > 0.9 and 0.4 < bad.score < 0.6
    assert not gates.check_vectors(good, good.score)
    assert "quality probe" in gates.check_vectors(bad, good.score)[0]
    assert "not finite" in gates.check_vectors(broken, good.score)[0]
