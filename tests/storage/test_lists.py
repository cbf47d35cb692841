import pytest

from owl2vec_spark.storage.lists import read_rows
from owl2vec_spark.storage.location import Location

KNOWN = {"T:1", "T:2", "T:3", "blue glow", "red, dim glow", "name"}


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("T:1, T:2, T:3\n", ["T:1", "T:2", "T:3"]),
        ("T:1 T:2\nT:3\n", ["T:1", "T:2", "T:3"]),
        ("blue glow; red glw", ["blue glow", "red glw"]),
        ("red, dim glow\n", ["red, dim glow"]),
        ("T:1,a note\n", ["T:1"]),
        ("term,parent\nT:1,T:2\n", ["T:1"]),
        ("blu glow\nT:2\n", ["blu glow", "T:2"]),
        ("term\nblu glow\nT:2\n", ["blu glow", "T:2"]),
        ("name glw\nblue glow\nname\n", ["name glw", "blue glow", "name"]),
        ("note,term\nx,T:1\n,T:2\n", ["T:1", "T:2"]),
        ("My terms\n\nT:2\n", ["T:2"]),
        ("Glowing things\nid\nT:2\n", ["T:2"]),
        ("name\nT:2\n", ["T:2"]),
        ("sep=;\naccession;note\nT:2;x\n", ["T:2"]),
    ],
)
def test_every_term_of_a_list_is_read(tmp_path, text, terms):
    (tmp_path / "t.txt").write_text(text)
    rows = read_rows(Location.of(tmp_path / "t.txt"), KNOWN.__contains__)
    assert [row[0] for row in rows] == terms
