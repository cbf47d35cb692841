"""A run that the first release wrote."""

import shutil

import pytest

from owl2vec_spark import InputError, OWL2VecModel, embed
from owl2vec_spark.cli import main
from owl2vec_spark.spark.session import LazySession
from tests.conftest import ROOT

TOY = ROOT / "examples/toy.obo"


@pytest.fixture
def run(tmp_path):
    return shutil.copytree(ROOT / "tests/runs/format-1", tmp_path / "run")


def test_it_opens_whole_and_saves(run, tmp_path):
    OWL2VecModel.load(run).save(tmp_path / "copy")
    for model in map(OWL2VecModel.load, (run, tmp_path / "copy")):
        assert model.vectors.shape == (31, 8) and len(model.similar("red glow", 3)) == 3
        assert len(model.read("triples")) == 240 and "glow" in model.tokens


def test_walk_leaves_it_alone_and_embed_reuses_none_of_it(run, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["walk", "-i", str(TOY), "-o", str(run)])
    assert "holds vectors" in capsys.readouterr().err
    model = embed(LazySession(), TOY, run, **OWL2VecModel.load(run).manifest["settings"])
    assert not any(stage.get("reused") for stage in model.manifest["stages"].values())


def test_no_export_goes_among_its_files(run):
    with pytest.raises(InputError, match="among the files"):
        OWL2VecModel.load(run).export(run / "embeddings")
