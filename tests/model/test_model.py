import numpy as np
import pytest
from gensim.models import KeyedVectors

from owl2vec_spark import InputError, OWL2Vec, OWL2VecError, OWL2VecModel, UnknownTermError
from tests.samples import QUICK, iri, ontology


def test_embeddings_has_a_row_for_each_live_entity(model):
    frame = model.embeddings
    assert frame.columns == [
        "iri",
        "kind",
        "label",
        "iri_vector",
        "word_vector",
        "vector",
        "curie",
        "source",
    ]
    rows = {row["iri"]: row for row in frame.collect()}
    assert rows.keys() == {iri(n) for n in [*range(1, 41), 90, 94, 95]}
    assert np.array_equal(rows[iri(7)]["vector"], model.wv[iri(7)])
    assert np.array_equal(rows[iri(7)]["iri_vector"], model.tokens[iri(7)])


@pytest.mark.parametrize(
    ("term", "number"),
    [
        (iri(2), 2),
        ("TT:00002", 2),
        (" tt:00002 ", 2),
        ("TT_00002", 2),
        ("Merged  Into", 90),
        ("TT:00091", 90),
        ("TT:00092", 2),
    ],
)
def test_a_term_is_found_by_any_of_its_names(model, term, number):
    assert model.table["iri"][model.row_of(term)].as_py() == iri(number)


@pytest.mark.parametrize(
    ("term", "message"),
    [
        ("mreged into", "TT:00090"),
        ("TT:00093", "obsolete and has no replacement"),
        ("twin", "could be TT:00094"),
    ],
)
def test_a_term_with_no_vector_is_explained(model, term, message):
    with pytest.raises(InputError, match=message):
        model.similar(term)


def test_similar_agrees_with_gensim(model):
    ours, theirs = model.similar("TT:00005", 5), model.wv.most_similar(iri(5), topn=5)
    assert [n.iri for n in ours] == [key for key, _ in theirs]
    assert [n.similarity for n in ours] == pytest.approx([cosine for _, cosine in theirs], abs=1e-5)


def test_save_and_load(model, tmp_path):
    for _ in range(2):
        model.save(tmp_path / "m")
    loaded = OWL2VecModel.load(tmp_path / "m")
    loaded.save(tmp_path / "m")
    assert loaded.table == model.table and loaded.settings == model.settings
    assert np.array_equal(loaded.tokens.vectors, model.tokens.vectors)
    assert {p.suffix for p in (tmp_path / "m").rglob("*") if p.is_file()} == {".json", ".parquet"}
    with pytest.raises(InputError, match="left alone"):
        model.save(tmp_path)


def test_a_loaded_model_notices_that_its_run_was_replaced(model, spark, tmp_path):
    model.save(tmp_path)
    loaded = OWL2VecModel.load(tmp_path)
    OWL2Vec(**QUICK).fit(ontology(":A rdfs:subClassOf :B .", spark), tmp_path)
    with pytest.raises(OWL2VecError, match="has changed"):
        loaded.read("tokens")


@pytest.mark.parametrize("name", ["v.txt", "v.txt.gz", "v.bin", "v.kv"])
def test_an_export_loads_again(model, tmp_path, name):
    model.export(path := str(tmp_path / name))
    read = (
        KeyedVectors.load(path)
        if "kv" in name
        else KeyedVectors.load_word2vec_format(path, binary="bin" in name)
    )
    assert read.index_to_key == model.wv.index_to_key
    assert np.array_equal(read.vectors, model.vectors)


def test_the_projector_export_has_a_label_for_each_row(model, tmp_path):
    model.export(tmp_path / "board")
    assert np.array_equal(np.loadtxt(tmp_path / "board/vectors.tsv", np.float32), model.vectors)
    header, *rows = (tmp_path / "board/metadata.tsv").read_text().splitlines()
    assert (header, rows[0], len(rows)) == (
        "iri\tlabel\tkind",
        f"{iri(1)}\tthing\tclass",
        len(model),
    )


def transformed(model, spark, values, kind="string", **options):
    frame = spark.createDataFrame(list(enumerate(values)), f"n int, `a.term` {kind}")
    result = model.transform(frame, input_col="a.term", **options)
    assert result.columns == ["n", "a.term", "vector"]
    return [row["vector"] for row in sorted(result.collect(), key=lambda row: row["n"])]


def test_transform_takes_iris_curies_and_alternative_ids(model, spark):
    found = transformed(model, spark, [iri(3), "TT:00003", "TT:00091", None])
    assert found == [*(model[iri(n)].tolist() for n in (3, 3, 90)), None]


def test_transform_refuses_unknown_terms_unless_asked_for_nulls(model, spark):
    with pytest.raises(UnknownTermError, match="TT:77777"):
        transformed(model, spark, [iri(3), "TT:77777"])
    found = transformed(model, spark, [iri(3), "TT:77777"], unknown="null", ml_vectors=True)
    assert found[1] is None and np.allclose(found[0].toArray(), model[iri(3)])


def test_transform_pools_arrays(model, spark):
    arrays = [[iri(1), iri(40), "TT:00040", "TT:77777", None], [], None, ["TT:77777"]]
    mean, *nothing = transformed(model, spark, arrays, "array<string>", unknown="null")
    assert nothing == [None] * 3
    assert np.allclose(mean, (model[iri(1)] + model[iri(40)]) / 2, atol=1e-6)
    (weighted,) = transformed(model, spark, [[iri(1), iri(40)]], "array<string>", pooling="ic")
    weights = np.log([44 / 41, 44 / 1])
    assert np.allclose(weighted, np.average([model[iri(1)], model[iri(40)]], 0, weights), atol=1e-6)
