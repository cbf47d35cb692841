"""What `transform` does beyond the look-up itself. Under SPARK_REMOTE these use Spark Connect."""

import gc

import numpy as np
import pytest

import owl2vec_spark as o2v
from owl2vec_spark.model import transform as module
from tests.cluster.conftest import session  # noqa: F401
from tests.samples import QUICK, iri, obo, terms

ROWS = [
    (0, iri(3), [iri(3), "TT:00003", "TT:00004", "typo"]),
    (1, "TT:00004", ["typo", "other", None]),
    (2, "typo", []),
    (3, None, None),
]
SCHEMA = "n int, term string, terms array<string>"
WAYS = {
    "on the driver": {},
    "many terms": {"SAMPLE": 1, "LARGEST_IN_A_PLAN": 0},
    "a large model": {"LARGEST_SENT": 0},
}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return obo(tmp_path_factory.mktemp("transform") / "t.obo", terms(20), release="May")


@pytest.fixture(scope="module")
def model(session, source):  # noqa: F811
    o2v.refresh_store(session, source, source.parent / "store", **QUICK)
    return o2v.OWL2VecModel.load(source.parent / "store", session)


@pytest.fixture(params=WAYS)
def way(request, monkeypatch):
    for name, value in WAYS[request.param].items():
        monkeypatch.setattr(module, name, value)
    return request.param


def both(model, frame, **options):
    single = model.transform(frame, "term", "one", unknown="null", **options)
    return model.transform(single, "terms", "mean", unknown="null", **options)


def check(model, rows):
    rows = sorted(rows, key=lambda row: row.n)
    assert [r.one for r in rows] == [model[iri(3)].tolist(), model[iri(4)].tolist(), None, None]
    assert np.allclose(rows[0].mean, (model[iri(3)] + model[iri(4)]) / 2, atol=1e-6)
    assert [row.mean for row in rows[1:]] == [None] * 3


def test_every_way_gives_the_vectors_and_counts_the_unknown(model, way, caplog):
    frame = model.spark.createDataFrame(ROWS, SCHEMA)
    check(model, both(model, frame).collect())
    assert [record.getMessage() for record in caplog.records] == [
        "1 of 3 distinct terms have no vector, and are passed over in 1 places: 'typo'",
        "2 of 5 distinct terms have no vector, and are passed over in 3 places: 'other', 'typo'",
    ]
    with pytest.raises(o2v.UnknownTermError, match="'other', 'typo'"):
        model.transform(frame, "terms")


def test_many_terms_and_a_large_model_stay_off_the_driver(model, monkeypatch):
    monkeypatch.setattr(module, "SAMPLE", 5)
    monkeypatch.setattr(module, "LARGEST_SENT", 0)
    monkeypatch.setattr(module.Lookup, "of", None)
    sizes, collect = [], module.collect
    monkeypatch.setattr(module, "collect", lambda *it: sizes.append(t := collect(*it)) or t)
    frame = model.spark.range(5000).selectExpr("format_string('TT:%05d', id) iri")
    assert model.transform(frame, unknown="null").dropna().count() == 20
    assert sum(map(len, sizes)) == 6


def test_the_result_outlives_a_model_that_had_no_folder(model, source, way):
    fitted = o2v.OWL2Vec(**QUICK).fit(o2v.read_ontology(model.spark, source))
    result, place = both(fitted, model.spark.createDataFrame(ROWS, SCHEMA)), fitted.run.place
    vectors = {iri(n): fitted[iri(n)] for n in (3, 4)}
    del fitted
    gc.collect()
    assert not place.exists()
    check(vectors, result.collect())


def test_a_term_that_arrives_after_the_call_is_never_a_silent_null(model, tmp_path):
    (file := tmp_path / "terms.txt").write_text("TT:00003")
    result = model.transform(model.spark.read.text(str(file)), "value")
    file.write_text("TT:00004")
    with pytest.raises(Exception, match="Call it again"):
        result.collect()


def test_a_stream(model, tmp_path):
    spark = model.spark
    spark.createDataFrame(ROWS, SCHEMA).coalesce(1).write.parquet(str(tmp_path / "in"))
    stream = spark.readStream.schema(SCHEMA).parquet(str(tmp_path / "in"))

    def drained(frame, name):
        writer = frame.writeStream.option("checkpointLocation", str(tmp_path / f"{name}-state"))
        writer.trigger(availableNow=True).start(str(tmp_path / name)).awaitTermination()
        return spark.read.parquet(str(tmp_path / name)).collect()

    check(model, drained(both(model, stream), "out"))
    with pytest.raises(Exception, match="Unknown term 'typo'"):
        drained(model.transform(stream, "term"), "refused")


def test_the_column_says_where_its_vectors_came_from(model, source):
    frame = model.spark.createDataFrame([(iri(3),)], "iri string")
    assert model.transform(frame).schema["vector"].metadata == {
        "version": (source.parent / "store/LATEST").read_text().strip().removeprefix("versions/"),
        "vector_space": model.manifest["vector_space"],
        "release": model.manifest["ontology"]["release"],
        "created": model.manifest["created"],
    }
    spaces = [
        o2v.embed(model.spark, source, source.parent / "run", **QUICK, seed=seed)
        .transform(frame)
        .schema["vector"]
        .metadata["vector_space"]
        for seed in (1, 1, 2)
    ]
    assert spaces[0] == spaces[1] != spaces[2]
