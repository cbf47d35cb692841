import json

import numpy as np
import pyarrow.parquet as pq
import pytest

import owl2vec_spark as o2v
from owl2vec_spark.cli import main
from owl2vec_spark.spark.session import LazySession
from tests.samples import PREFIXES, QUICK, obo, terms

FLAGS = ["--vector_size", "16", "--epochs=3", "--workers", "1"]


def computed(model):
    return [
        name for name, stage in model.manifest["stages"].items() if stage.get("reused") is False
    ]


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_stage_is_reused_only_when_its_inputs_and_settings_match(tmp_path):
    source, run = obo(tmp_path / "t.obo", terms(30)), tmp_path / "run"

    def embed(**options):
        return computed(o2v.embed(LazySession(), source, run, **QUICK | options))

    assert embed() == ["project", "corpus", "encoder", "train", "vectors"]
    assert embed(partitions=1) == []
    assert embed(vector="iri") == ["vectors"]
    assert embed(window=2) == ["encoder", "train", "vectors"]
    assert embed(window=2, seed=1) == ["corpus", "encoder", "train", "vectors"]
    obo(source, terms(31))
    assert embed(window=2, seed=1) == ["project", "corpus", "encoder", "train", "vectors"]
    next((run / "tokens").iterdir()).write_bytes(b"cut short")
    assert embed(window=2, seed=1) == ["train", "vectors"]


def test_an_edit_to_the_seed_list_is_noticed(tmp_path):
    source, seeds = obo(tmp_path / "t.obo", terms(30)), tmp_path / "seeds.txt"
    for count in (1, 2):
        seeds.write_text("".join(f"TT:0000{n + 1}\n" for n in range(count)))
        assert (
            len(o2v.embed(LazySession(), source, tmp_path / "run", seeds=seeds, **QUICK)) == count
        )


@pytest.mark.parametrize("documents", ["structure", "lexical", "combined"])
def test_every_entity_gets_finite_vectors_from_any_one_document(tmp_path, documents):
    (tmp_path / "t.ttl").write_text(
        PREFIXES + ':A a owl:Class . :B a owl:Class ; rdfs:label "?!" .'
    )
    model = o2v.embed(
        LazySession(), tmp_path / "t.ttl", tmp_path / "run", documents=documents, **QUICK
    )
    for column in model.table.columns[3:6]:
        vectors = np.array(column.to_pylist())
        assert vectors.shape == (2, 16) and np.isfinite(vectors).all() and vectors.any(axis=1).all()


@pytest.mark.parametrize("options", [{"vector_size": 1}, {"min_count": 2**31 - 1}])
def test_extreme_settings_still_give_every_entity_a_direction(example, tmp_path, options):
    model = o2v.embed(LazySession(), example, tmp_path, **QUICK | options)
    assert np.allclose(np.linalg.norm(model.vectors, axis=1), 1)


def test_the_stages_chain_as_dataframes(spark, example):
    edges = o2v.project(o2v.read_ontology(spark, example).triples, reverse_edges=False)
    walks = {
        tuple(row["tokens"]) for row in o2v.walk(edges, walk_depth=2, reverse_edges=False).collect()
    }
    assert {walk for walk in walks if len(walk) > 1} == {tuple(row) for row in edges.collect()}
    vectors = o2v.train(o2v.documents(edges), trainer="distributed", **QUICK)
    assert len(vectors.where("token = 'soup'").first()["vector"]) == 16


def test_each_command_stops_after_its_stage(spark, example, tmp_path, capsys):
    arguments = ["-i", str(example), "-o", str(tmp_path), *FLAGS]
    for command, folder, last in [
        ("project", "edges", "project"),
        ("walk", "walks", "walk"),
        ("corpus", "corpus", "corpus"),
        ("embed", "embeddings", "vectors"),
        ("project", "edges", "vectors"),
    ]:
        main([command, *arguments])
        assert capsys.readouterr().out == f"{tmp_path / folder}\n"
        assert pq.read_table(tmp_path / folder).num_rows
        manifest = json.loads((tmp_path / "manifest.json").read_text())
        assert list(manifest["stages"])[-1] == last
    assert manifest["spark"]["master"] is None and manifest["ontology"]["release"] == "1.0"
    sentences = o2v.read_corpus(spark, tmp_path).collect()
    assert (
        sum(len(row["tokens"]) * row["count"] for row in sentences) == manifest["counts"]["tokens"]
    )

    main(["similar", "--model", str(tmp_path), "--term", "carrot soup", "--top", "3"])
    assert len(capsys.readouterr().out.splitlines()) == 3
    main(["export", "--model", str(tmp_path), "-o", str(tmp_path / "v.txt")])
    assert (tmp_path / "v.txt").read_text().startswith("69 16\n")


@pytest.fixture(scope="module")
def finished(example, tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    o2v.embed(LazySession(), example, folder / "run", **QUICK)
    (folder / "empty.ttl").write_text(PREFIXES + ":r a owl:ObjectProperty .")
    (folder / "cut.owl").write_text(
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Desc'
    )
    (folder / "bad.toml").write_text("epoks = 3")
    return folder


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("embed -i missing.owl -o run", "missing.owl"),
        ("embed -i empty.ttl -o run", "nothing to embed"),
        ("embed -i cut.owl -o run", "cut.owl"),
        ("embed -i EXAMPLE -o .", "left alone"),
        ("embed -i EXAMPLE -o bad.toml", "left alone"),
        ("embed -i EXAMPLE", "needs -o"),
        ("embed -i EXAMPLE -o run --config bad.toml", "Did you mean epochs"),
        ("embed -i EXAMPLE -o run --epoks 3", "Did you mean --epochs"),
        ("embed -i EXAMPLE -o run --seeds missing.txt", "no file"),
        ("embed -i EXAMPLE -o run --pretrained bad.toml", "Cannot read"),
        ("evaluate -i EXAMPLE -o run --test-pairs bad.toml", "bad.toml"),
        ("refresh -i EXAMPLE -o run", "left alone"),
        ("similar --model run --term carot", "carrot"),
        ("similar --model . --term carrot", "not a run"),
        ("export --model run -o vectors.xyz", "Give the format"),
    ],
)
def test_bad_input_exits_2_and_changes_nothing(
    finished, example, arguments, message, capsys, monkeypatch
):
    monkeypatch.chdir(finished)
    before = snapshot(finished)
    with pytest.raises(SystemExit) as stop:
        main([word.replace("EXAMPLE", str(example)) for word in arguments.split()])
    output = capsys.readouterr()
    assert (stop.value.code, output.out) == (2, "")
    assert message in output.err and "Traceback" not in output.err
    assert snapshot(finished) == before


def test_a_run_in_a_newer_format_is_refused(example, finished, tmp_path):
    o2v.OWL2VecModel.load(finished / "run").save(tmp_path)
    for file in tmp_path.glob("*.json"):
        file.write_text(json.dumps(json.loads(file.read_text()) | {"format_version": 99}))
    for use in (
        lambda: o2v.OWL2VecModel.load(tmp_path),
        lambda: o2v.embed(LazySession(), example, tmp_path),
    ):
        with pytest.raises(o2v.InputError, match="format version 99"):
            use()
