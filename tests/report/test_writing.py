import pyarrow as pa
import pytest

from owl2vec_spark.errors import InputError
from owl2vec_spark.model import OWL2VecModel
from owl2vec_spark.report.suggested import read_suggestions
from owl2vec_spark.report.writing import write_report
from owl2vec_spark.spark.session import LazySession

EX = "http://example.org/zoo#"


def test_a_run_gives_the_same_page_again_without_spark(model, tmp_path):
    session, path = LazySession(), tmp_path / "new" / "report"
    write_report(OWL2VecModel.load(model.run.place, session), path)
    first = path.read_bytes()
    write_report(model, path)
    assert path.read_bytes() == first
    assert session.spark is None


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("", "is a folder"),
        ("notes.csv", "not an earlier report"),
        ("notes.csv/a.html", "Cannot write"),
    ],
)
def test_bad_output(model, tmp_path, name, cause):
    (tmp_path / "notes.csv").write_text("mine")
    with pytest.raises(InputError, match=cause):
        write_report(model, tmp_path / name)
    assert (tmp_path / "notes.csv").read_text() == "mine"


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"suggestion": [EX + "bird"]}, "no score"),
        ({"suggestion": [EX + "bird"], "score": ["high"]}, "'high' of a is not a number"),
        ({"suggestion": ["urn:other"], "score": [0.5]}, "another ontology"),
    ],
)
def test_bad_suggestions(model, tmp_path, columns, cause):
    with pytest.raises(InputError, match=cause):
        write_report(model, tmp_path / "a.html", pa.table({"term": ["a"], **columns}))


def test_a_missing_sheet(model, tmp_path):
    with pytest.raises(InputError, match=r"gone\.csv"):
        write_report(model, tmp_path / "a.html", tmp_path / "gone.csv")


def test_a_sheet_with_decimal_commas(model, tmp_path):
    sheet = tmp_path / "sheet.csv"
    sheet.write_text(f"term;suggestion;score;relation;accept\na;{EX}bird;0,25;subClassOf;\n")
    assert read_suggestions(model, sheet)["a"][0].score == 0.25
