import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from owl2vec_spark import InputError, UnknownTermError, embed
from owl2vec_spark.data.namespaces import contract, contract_all
from owl2vec_spark.spark.session import LazySession
from tests.samples import QUICK, iri, obo, terms


@pytest.fixture(scope="module", params=[1, 3])
def model(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    (folder / "more.obo").write_text("[Term]\nid: UU:1\nname: =other\nis_a: TT:00002\n")
    files = [obo(folder / "t.obo", terms(20)), folder / "more.obo"]
    return embed(LazySession(), files, folder / "run", partitions=request.param, **QUICK)


def test_the_table_has_curies_and_the_file_of_each_term(model, example, tmp_path):
    sources = dict(zip(*model.table.select(["curie", "source"]).to_pydict().values(), strict=True))
    assert sources == {f"TT:{n:05}": "t.obo" for n in range(1, 21)} | {"UU:1": "more.obo"}
    single = embed(LazySession(), example, tmp_path, **QUICK).table
    assert set(single["source"].to_pylist()) == {"kitchen.ttl"}


def test_a_column_is_contracted_as_each_iri_is():
    iris, prefixes = (
        [iri(1), "http://a.org/x#b", "http://b.org/EFO_0000001", "urn:x"],
        {"a": "http://a.org/x#"},
    )
    found = contract_all(pa.chunked_array([iris]), prefixes).to_pylist()
    assert found == [contract(it, prefixes) for it in iris]


def test_several_terms_and_curies_in_gensim(model):
    assert np.array_equal(model[["TT:00002", "thing"]], [model[iri(2)], model[iri(1)]])
    assert np.array_equal(model.wv["TT:00002"], model[iri(2)]) and "TT:00099" not in model.wv
    assert model.wv.most_similar("TT:00002", topn=1)[0][0] == model.similar("TT:00002", 1)[0].iri
    assert type(pickle.loads(pickle.dumps(model.wv)).key_to_index) is dict


def test_transform_takes_pandas_and_arrow(model):
    rows = {"iri": ["TT:00002", None, iri(3)], "all": [["TT:00002", iri(3), None], [], None]}
    frame = pd.DataFrame(rows, index=[7, 8, 9])
    single, pooled = model.transform(frame)["vector"], model.transform(frame, "all")["vector"]
    assert np.array_equal(single[9], model[iri(3)]) and single[8] is None and "vector" not in frame
    assert (
        np.allclose(pooled[7], model[[iri(2), iri(3)]].mean(axis=0)) and pooled[[8, 9]].isna().all()
    )
    assert model.transform(pa.table(rows))["vector"][0].as_py() == single[7].tolist()
    with pytest.raises(UnknownTermError, match="TT:00099"):
        model.transform(unknown := pd.DataFrame({"iri": ["TT:00099"]}))
    assert model.transform(unknown, unknown="null")["vector"][0] is None


@pytest.mark.parametrize("suffix", ["parquet", "csv", "tsv", "npz", "npy"])
def test_export_to_a_table(model, tmp_path, suffix):
    for _ in range(2):
        model.export(path := tmp_path / f"v.{suffix}")
    if suffix == "parquet":
        names, vectors = (rows := pd.read_parquet(path)), np.stack(rows["vector"])
    elif suffix == "npz":
        names, vectors = (arrays := np.load(path)), arrays["vectors"]
    elif suffix == "npy":
        names, vectors = pd.read_csv(tmp_path / "v.names.csv"), np.load(path)
    else:
        names = pd.read_csv(path, sep="," if suffix == "csv" else "\t")
        vectors = names.iloc[:, 5:].to_numpy("f4")
        assert names["label"].iloc[-1] == "'=other"
    assert list(names["curie"]) == model.table["curie"].to_pylist()
    assert np.array_equal(vectors, model.vectors)
    (theirs := tmp_path / f"theirs.{suffix}").write_text("mine")
    with pytest.raises(InputError, match="left alone"):
        model.export(theirs)
