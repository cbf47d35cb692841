"""Large inputs, made small: chunks in files, spans of files, and reading on executors."""

import gzip
import tracemalloc
from itertools import pairwise

import pyarrow.parquet as pq
import pytest

from owl2vec_spark.data.namespaces import OWL, RDF
from owl2vec_spark.errors import InputError, OWL2VecError
from owl2vec_spark.ontology import (
    content,
    document,
    estimate_triples,
    loading,
    parallel,
    read_ontology,
    reading,
)
from owl2vec_spark.ontology.sources import InMemory
from owl2vec_spark.ontology.spool import Spool
from owl2vec_spark.ontology.syntaxes import mapping, oxigraph
from owl2vec_spark.spark import shipping
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.storage.location import Location


def numbered(line, count):
    return "".join(line.replace("N", str(number)) for number in range(count))


def sample(syntax, count):
    return {
        "owl": f'<r:RDF xmlns:r="{RDF}" xmlns="urn:x#">\r\n'
        + numbered('<C r:about="urn:cN"><p><C><q>é\r\nN</q></C></p></C>\r\n', count)
        + "</r:RDF>",
        "ttl": numbered('<urn:cN> <urn:p> [ <urn:q> """é\r\nN""" ] .\r\n', count),
        "nq": numbered('_:bN <urn:p> "é N"@en <urn:graph> .\r\n', count),
        "obo": numbered("[Term]\nid: T:N\nname: é\nrelationship: in T:0\n", count)
        + "[Typedef]\nid: in\nxref: BFO:0000050\n",
        "csv": "subject,predicate,object\n" + numbered('T:N,R:1,"é\nN"\n', count),
    }[syntax]


@pytest.fixture
def small_portions(monkeypatch):
    def shrink():
        monkeypatch.setattr(content, "PIECE_BYTES", 2**12)
        monkeypatch.setattr(oxigraph, "_BLOCK_BYTES", 2**12)
        monkeypatch.setattr(mapping, "_BATCH_ROWS", 100)
        monkeypatch.setattr(document, "CHUNK_ROWS", 200)
        monkeypatch.setattr(reading, "ROWS_IN_MEMORY", 300)

    return shrink


@pytest.mark.parametrize("syntax", ["owl", "ttl", "nq", "obo", "csv"])
def test_portions_and_files_change_no_triple(read, write, small_portions, tmp_path, syntax):
    whole = read(write(f"a.{syntax}", text := sample(syntax, 500)))
    small_portions()
    flow = Flow(scratch=Location.of(tmp_path / "scratch"), partitions=7)
    streamed = read(write(f"b.{syntax}.gz", gzip.compress(text.encode())), flow=flow)
    assert list((tmp_path / "scratch").rglob("*.parquet"))
    assert streamed.table.equals(whole.table) and streamed.size == len(whole.table)
    assert flow.collect(dataset := streamed.dataset(flow)).equals(whole.table)
    assert whole.digest(Flow()) == whole.with_triples(dataset).digest(flow)
    assert whole.digest(flow) != whole.with_triples(whole.table[1:]).digest(flow)


@pytest.mark.parametrize("syntax", ["owl", "ttl", "nq", "obo"])
def test_the_file_is_not_held(read, write, small_portions, syntax):
    small_portions()
    read(write(f"warm.{syntax}", sample(syntax, 9)))
    path = write(f"a.{syntax}", sample(syntax, 900).replace("é", "e" * 5000))
    tracemalloc.start()
    read(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < path.stat().st_size / 3


@pytest.mark.parametrize("syntax", ["owl", "nq"])
def test_no_room_for_chunks_is_not_blamed_on_the_input(read, write, small_portions, syntax):
    small_portions()
    flow = Flow(scratch=Location.of(write("not a folder", "")))
    with pytest.raises(OWL2VecError, match=r"^Cannot write triples"):
        read(write(f"a.{syntax}", sample(syntax, 500)), flow=flow)


def test_spans_cut_anywhere_hold_each_line_once():
    data = b"\xef\xbb\xbfone\n\ntwo\r\nthree"
    for cut in range(len(data) + 1):
        spans = pairwise([0, cut // 2, cut, len(data)])
        pieces = [content.Content(InMemory(data), span).whole() for span in spans]
        assert b"".join(pieces) == data[3:]
        assert all(piece.endswith((b"\n", b"three")) for piece in pieces if piece)


def test_a_late_fault_is_given_its_line(read, write, small_portions):
    small_portions()
    for ending, cause in ((b"<urn:a> .\n", "not valid N-Quads.*line 501"), (b"\xe9", "501 is not")):
        with pytest.raises(InputError, match=cause):
            read(write("a.nq", sample("nq", 500).encode() + ending))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_estimate_is_near(write, pack):
    path = write("a.nq", pack(sample("nq", 20_000).encode()))
    assert estimate_triples(None, [path, "http://127.0.0.1/a"]) == pytest.approx(20_000, rel=0.1)


@pytest.fixture
def on_executors(monkeypatch):
    """From the call on, small files go to executors, and the driver cannot load any."""

    def begin():
        monkeypatch.setattr(parallel, "LEAST_TRIPLES", 0)
        monkeypatch.setattr(parallel, "TRIPLES_IN_A_TASK", 200)
        monkeypatch.setattr(loading.Loader, "load", None)

    return begin


def test_executors_read_what_the_driver_reads(spark, read, write, on_executors, tmp_path):
    header = f"<urn:o> <{RDF}type> <{OWL}Ontology> .\n"
    files = [write("[a].nq", sample("nq", 400) + header), write("b.owl", sample("owl", 9))]
    pq.write_table(read(files[1]).table, tmp_path / "c.parquet", row_group_size=2)
    files += [tmp_path / "c.parquet", write("d.ttl.gz", gzip.compress(sample("ttl", 9).encode()))]
    expected = read(files)
    on_executors()
    flow = Flow(spark, Location.of(tmp_path / "scratch"), partitions=2)
    ontology = read_ontology(spark, files, flow=flow)
    assert ontology.table.equals(expected.table) and ontology.sources == expected.sources
    assert ontology.iri == "urn:o" and ontology.digest(None) == expected.digest(Flow())
    with pytest.raises(InputError, match=r"broken\.nq: .*line 401"):
        read_ontology(spark, write("broken.nq", sample("nq", 400) + "<urn:a> .\n"))


@pytest.mark.parametrize("name", ["[a].nq", "a.parquet"])
def test_with_no_shared_folder_spark_keeps_the_triples(
    spark, read, write, on_executors, monkeypatch, name
):
    table = read(path := write(name, sample("nq", 400)), format="nquads").table
    if name.endswith("parquet"):
        pq.write_table(table, path)
    expected = read(path)
    on_executors()
    monkeypatch.setattr(parallel, "is_local", lambda _: False)
    monkeypatch.setattr(Spool, "folder", None)
    ontology = read_ontology(spark, path)
    assert ontology.table.equals(expected.table) and ontology.sources == expected.sources


def test_a_dataframe_beside_a_file_is_not_collected(spark, read, write, monkeypatch, tmp_path):
    path, other = write("a.ttl", sample("ttl", 3)), read(write("b.nq", sample("nq", 5)))
    pq.write_table(other.table, tmp_path / "b.parquet")
    expected, frame = (
        read([path, tmp_path / "b.parquet"]),
        shipping.to_dataframe(spark, other.table),
    )
    monkeypatch.setattr(type(frame), "toArrow", None, raising=False)
    flow = Flow(spark, Location.of(tmp_path / "scratch"), partitions=2)
    ontology = read_ontology(spark, [path, frame], flow=flow)
    dataset = ontology.dataset(flow)
    assert not any(
        isinstance(p.rows, bytes) for s in dataset.sources if isinstance(s, list) for p in s
    )
    monkeypatch.undo()
    assert ontology.size == dataset.rows == 11
    assert ontology.digest(flow) == expected.digest(Flow())
