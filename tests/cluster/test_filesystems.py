"""Odd paths, on the local disk and on viewfs, which Hadoop knows and pyarrow does not."""

import shutil

import numpy as np
import pytest
from gensim.models import KeyedVectors

from owl2vec_spark import InputError, OWL2Vec, read_corpus
from owl2vec_spark.cli import main
from owl2vec_spark.config.files import read_config
from owl2vec_spark.spark.session import LazySession
from owl2vec_spark.spark.shipping import write_frame
from owl2vec_spark.storage.location import Location
from tests.cluster.runs import KITCHEN, QUICK, TINY, flags, manifest, next_release, published, rows

ODD = "größe 100% %20 [1] {a,b} #?"


@pytest.fixture
def setting(spark):
    names = []

    def set_for_this_test(name, value):
        names.append(name)
        spark.conf.set(name, value)

    yield set_for_this_test
    for name in names:
        spark.conf.unset(name)


@pytest.fixture
def viewfs(setting, tmp_path):
    """The URI of tmp_path."""
    setting("fs.viewfs.mounttable.lab.link./data", tmp_path.as_uri())
    setting("fs.viewfs.impl.disable.cache", "true")
    return "viewfs://lab/data"


@pytest.fixture(params=["disk", pytest.param("viewfs", marks=pytest.mark.slow)])
def odd(request, tmp_path, spark):
    """An awkward folder, as the commands and as the test name it."""
    (folder := tmp_path / ODD).mkdir()
    shutil.copy(KITCHEN, folder)
    root = request.getfixturevalue("viewfs") if request.param == "viewfs" else tmp_path
    return f"{root}/{ODD}", folder


def test_embed_similar_and_export(odd, spark, model, capsys):
    uri, folder = odd
    main(["embed", "-i", f"{uri}/kitchen.ttl", "-o", f"{uri}/run", *flags(**TINY)])
    counted = read_corpus(spark, f"{uri}/run").groupBy().sum("count").first()[0]
    assert counted == model.manifest["counts"]["sentences"]
    capsys.readouterr()
    main(["similar", "--model", f"{uri}/run", "--term", "carrot"])
    found = [line.split("\t")[-1] for line in capsys.readouterr().out.splitlines()]
    assert found == [neighbour.iri for neighbour in model.similar("carrot")]
    main(["export", "--model", f"{uri}/run", "-o", f"{uri}/vectors.txt.gz"])
    exported = KeyedVectors.load_word2vec_format(
        shutil.copy(folder / "vectors.txt.gz", folder.parent)
    )
    assert np.array_equal(exported.vectors, model.vectors)


def test_evaluate(odd):
    uri, folder = odd
    main(["evaluate", "-i", str(KITCHEN), "-o", f"{uri}/run", *flags(scorer="cosine", **QUICK)])
    assert len(rows(folder / "run/ranks")) == manifest(folder / "run")["counts"]["ranked_pairs"]


def test_refresh(odd, capsys):
    uri, folder = odd
    second = next_release(folder).name
    for name in "kitchen.ttl", second, second:
        main(["refresh", "-i", f"{uri}/{name}", "-o", f"{uri}/store", "--keep=1", *flags(**QUICK)])
    assert "Nothing changed" in capsys.readouterr().out.splitlines()[-1]
    version = published(folder / "store")
    assert list((folder / "store/versions").iterdir()) == [version]
    assert manifest(version)["refresh"]["training"] == "incremental"


def test_a_file_of_several_pieces_crosses_the_jvm_whole(spark, viewfs, tmp_path):
    data, place = np.random.default_rng(0).bytes(2**22 + 5), Location.of(f"{viewfs}/a/b", spark)
    place.write_bytes(data)
    assert (tmp_path / "a/b").read_bytes() == data == place.read_bytes()
    place.parent.delete()
    assert place.parent.children() == []
    with pytest.raises(FileNotFoundError):
        place.read_bytes()


def test_pyarrow_serves_a_scheme_whose_jar_spark_lacks(spark, setting, model):
    # As with gs://, for which Hadoop names a class that pip's pyspark does not include.
    setting("fs.mock.impl", "org.example.Missing")
    place = Location.of("mock:///corpus", spark)
    assert place.filesystem.type_name == "mock"
    with pytest.raises(InputError, match="no connector"):
        write_frame(spark.range(1), place)


def test_a_config_file_is_read_through_spark(viewfs, tmp_path, monkeypatch):
    (tmp_path / "a.toml").write_text("vector_size = 7")
    assert OWL2Vec(config=f"{viewfs}/a.toml").settings.vector_size == 7

    monkeypatch.delenv("PYSPARK_GATEWAY_PORT", raising=False)
    (tmp_path / "b.toml").write_text('master = "local[1]"')
    assert read_config(f"{viewfs}/b.toml", LazySession("local[2]")) == {"master": "local[1]"}
    monkeypatch.setattr(LazySession, "is_running", property(lambda self: self.spark is not None))
    with pytest.raises(InputError, match="Give it with --master"):
        read_config(f"{viewfs}/b.toml")


def test_pyarrow_takes_a_path_as_it_is():
    place = Location.of(f"mock:///{ODD}") / "a?b=c"
    place.write_bytes(b"kept")
    assert place.path == f"{ODD}/a?b=c"
    assert Location.of(place.uri) == place and Location.of(place.uri).read_bytes() == b"kept"


def test_a_misconfigured_file_system_is_named(spark):
    with pytest.raises(InputError, match=r"Spark cannot open viewfs://unset/run: .*[Mm]ount"):
        Location.of("viewfs://unset/run", spark)


@pytest.mark.parametrize("submitted", [False, True])
def test_only_under_spark_submit_is_spark_asked_before_pyarrow(viewfs, monkeypatch, submitted):
    monkeypatch.setattr("owl2vec_spark.storage.location._ARROW_SCHEMES", ("mock",))
    if submitted:
        monkeypatch.setenv("PYSPARK_GATEWAY_PORT", "0")
    else:
        monkeypatch.delenv("PYSPARK_GATEWAY_PORT", raising=False)
    lazy = LazySession()
    assert Location.of("mock:///run", lazy).filesystem.type_name == "mock"
    assert (lazy.spark is not None) == submitted
