import csv

import pyarrow as pa
import pytest

from owl2vec_spark import InputError, write_sheet, write_template
from owl2vec_spark.data import schemas

PARENT = "http://example.org/parent"
AWKWARD = ["+1 shift", "=2*3", "0034", "'twas", "3 March", "Dec-5", "2 pm", "$5", "(7)", "#N/A"]
PLAIN = ["P53", "T4", "B12", "mayonnaise 2", "3 eggs", "true bug", "café"]


def sheet(terms=("café",), accept=""):
    rows = [
        {"term": term, "suggestion": PARENT, "rank": 1, "score": 0.5, "term_label": term}
        | {"relation": "subClassOf", "accept": accept}
        for term in terms
    ]
    return pa.Table.from_pylist(rows, schemas.SUGGESTIONS)


def rows_of(path, separator=","):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file, delimiter=separator))


def test_a_sheet_shows_labels_as_text_and_the_template_has_them_as_typed(tmp_path):
    write_sheet(sheet(AWKWARD + PLAIN, "yes"), tmp_path / "s.csv")
    assert [row[0] for row in rows_of(tmp_path / "s.csv")[1:]] == [
        f"'{it}" for it in AWKWARD
    ] + PLAIN
    write_template(tmp_path / "s.csv", tmp_path / "t.tsv")
    assert [row[1] for row in rows_of(tmp_path / "t.tsv", "\t")[2:]] == AWKWARD + PLAIN


@pytest.mark.parametrize("name", ["s.csv", "s.tsv", "s.parquet"])
def test_a_sheet_is_replaced_until_it_has_a_decision(tmp_path, name):
    write_sheet(sheet(), tmp_path / name)
    write_sheet(sheet(accept="no"), tmp_path / name)
    with pytest.raises(InputError, match="left alone"):
        write_sheet(sheet(), tmp_path / name)


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text.replace(",\r\n", ",yes\r\n").encode("cp1252"),
        lambda text: text.replace(",\r\n", ",yes\r\n").encode("utf-16"),
        lambda text: text.replace("accept", "verdict").replace(",\r\n", ",yes\r\n").encode(),
        lambda text: text.replace("\r\n", ",notes\r\n").encode(),
        lambda text: text.replace(",\r\n", ",,ask Ann\r\n").encode(),
        lambda text: b"format-version: 1.2\n\n[Term]\nid: A:1\n",
    ],
    ids=["windows", "utf-16", "renamed", "column", "margin", "ontology"],
)
def test_a_file_that_is_not_as_we_left_it_is_never_replaced(tmp_path, edit):
    write_sheet(sheet(), path := tmp_path / "s.csv")
    path.write_bytes(edited := edit(path.read_bytes().decode()))
    with pytest.raises(InputError, match="left alone"):
        write_sheet(sheet(), path)
    assert path.read_bytes() == edited


def test_a_template_replaces_only_an_unedited_template(tmp_path):
    source, template = tmp_path / "s.csv", tmp_path / "t.csv"
    write_sheet(sheet(accept="yes"), source)
    write_sheet(sheet(), tmp_path / "other.csv")
    assert write_template(source, template) == write_template(source, template) == 1
    template.write_bytes(template.read_bytes().replace(b"\nID NEEDED,caf", b"\nEX:1,caf"))
    for target in (source, template, tmp_path / "other.csv"):
        before = target.read_bytes()
        with pytest.raises(InputError, match="left alone"):
            write_template(source, target)
        assert target.read_bytes() == before


def test_new_terms_are_numbered_from_a_range_and_carry_their_definitions(tmp_path):
    rows = sheet(
        ["hake", "ling", "hake", "http://purl.obolibrary.org/obo/EX_0000008"], "yes"
    ).to_pylist()
    rows[0]["term_definition"] = "A fish."
    write_sheet(pa.Table.from_pylist(rows, schemas.SUGGESTIONS), source := tmp_path / "s.csv")
    with pytest.raises(InputError, match="has 1 free"):
        write_template(source, tmp_path / "t.csv", ids="EX:0000008..EX:0000009")
    write_template(source, tmp_path / "t.csv", ids="EX:0000008..EX:0000010")
    _, rules, *written = rows_of(tmp_path / "t.csv")
    # ROBOT knows no prefix EX, and the sheet shows what it stands for.
    ids = [f"http://purl.obolibrary.org/obo/EX_{number:07}" for number in (9, 10, 9)]
    assert [row[0] for row in written[:3]] == ids
    assert (rules[4], written[0][4]) == ("A http://purl.obolibrary.org/obo/IAO_0000115", "A fish.")
