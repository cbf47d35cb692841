import numpy as np
import pyarrow as pa
import pytest

from owl2vec_spark.errors import InputError
from owl2vec_spark.model.export import export, keyed_vectors
from owl2vec_spark.storage.location import Location

MATRIX = np.eye(2, dtype=np.float32)


def write(path, keys=("http://a.org/1", "http://a.org/2"), scale=1):
    names = pa.table({"iri": keys, "label": ["a", "b"], "kind": ["class"] * 2})
    export(names, MATRIX * scale, Location.of(path), None)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", ["v.txt", "v.txt.gz", "v.bin", "v.kv", "board"])
@pytest.mark.parametrize(
    ("first", "second"),
    [(("http://b.org/é", "x"), ("urn:a", "y")), (("crème brûlée", "x"), ("y", "crème brûlée"))],
)
def test_an_export_replaces_an_earlier_one(tmp_path, name, first, second):
    write(tmp_path / name, first)
    before = contents(tmp_path)
    write(tmp_path / name, second)
    assert contents(tmp_path).keys() == before.keys() and contents(tmp_path) != before


@pytest.mark.parametrize("name", ["terms.txt", "words.txt", "words.bin", "words.kv", "board"])
def test_an_export_replaces_nothing_else(tmp_path, name):
    (tmp_path / "terms.txt").write_text("GO:0000001\n")
    words = keyed_vectors(["the", "of"], MATRIX)
    words.save_word2vec_format(str(tmp_path / "words.txt"))
    words.save_word2vec_format(str(tmp_path / "words.bin"), binary=True)
    words.save(str(tmp_path / "words.kv"))
    Location.of(tmp_path / "board/metadata.tsv").write_bytes(b"sample\ttissue\n")
    before = contents(tmp_path)
    with pytest.raises(InputError, match="is not an earlier export"):
        write(tmp_path / name)
    assert contents(tmp_path) == before
