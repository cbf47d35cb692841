import csv

import pyarrow as pa
import pytest

import owl2vec_spark as o2v
from owl2vec_spark.cli import main
from owl2vec_spark.data import schemas
from owl2vec_spark.suggestions import suggest as curation
from owl2vec_spark.suggestions.sheets import read_sheet
from tests.samples import QUICK, iri, obo, ontology, short, terms

TREE = terms(500)
CUT = range(11, 500, 7)
GIVEN = {n: [label, None if n in CUT else parent] for n, (label, parent) in TREE.items()}


@pytest.fixture(scope="module")
def model(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("curation")
    more = "[Term]\nid: TT:00900\nname: thing\nis_obsolete: true\n\n[Term]\nid: TT:00002\ndisjoint_from: TT:00003\n"
    made = o2v.embed(spark, obo(folder / "t.obo", GIVEN, more=more), folder / "run", **QUICK)
    (folder / "t.obo").unlink()
    return made


def ancestors(number):
    return [number, *ancestors(GIVEN[number][1])] if number else []


def test_suggestions_are_never_known_circular_obsolete_or_contradictory(model):
    rows = o2v.suggest(model, top=150).to_pylist()
    assert {row["term"] for row in rows} == set(map(iri, TREE))
    for row in rows:
        term, suggestion = int(row["term"][-5:]), int(row["suggestion"][-5:])
        assert suggestion not in [*ancestors(term), 900] and term not in ancestors(suggestion)
        assert not (2 in ancestors(term) and 3 in ancestors(suggestion))
    best = {int(row["term"][-5:]): row["score"] for row in rows if row["rank"] == 1}
    lacking, whole = ([s for n, s in best.items() if (n in CUT) is cut] for cut in (True, False))
    assert sum(lacking) / len(lacking) > 0.9 and sum(whole) / len(whole) < 0.02


def test_a_fitted_ranker_serves_the_same_ontology_and_task_alone(
    model, spark, tmp_path, cache_folder, monkeypatch
):
    asked, fits = [iri(n) for n in CUT], []
    fit = curation.fit_booster
    monkeypatch.setattr(curation, "fit_booster", lambda *given: fits.append(1) or fit(*given))
    before = model.run.place.files()
    first = o2v.suggest(model, asked)
    assert o2v.suggest(o2v.OWL2VecModel.load(model.run.place, spark), asked) == first
    assert len(fits) == 1 and model.run.place.files() == before

    (kept,) = cache_folder.rglob("*.json")
    kept.write_bytes(kept.read_bytes()[:500])
    assert o2v.suggest(model, asked)["term"] == first["term"] and len(fits) == 2

    for label in ("one new thing", "another"):
        assert set(o2v.suggest(model, new_terms=[label])["term"].to_pylist()) == {label}
    assert len(fits) == 3
    o2v.suggest(o2v.embed(spark, obo(tmp_path / "t.obo", terms(30)), tmp_path / "run", **QUICK))
    assert len(fits) == 4


@pytest.mark.parametrize("folder", ["{}/t.obo", "~"])
def test_suggest_needs_no_cache_folder(spark, tmp_path, monkeypatch, folder):
    source = obo(tmp_path / "t.obo", terms(30))
    monkeypatch.setenv("XDG_CACHE_HOME", folder.format(tmp_path))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    assert (
        len(o2v.suggest(o2v.embed(spark, source, tmp_path / "run", **QUICK), [iri(9)], top=2)) == 2
    )
    assert not list(tmp_path.rglob("rankers"))


def test_the_command_finds_removed_parents_with_calibrated_scores(model, tmp_path):
    (tmp_path / "terms.txt").write_text("".join(f"TT:{n:05}\n" for n in CUT))
    main(
        [
            "suggest",
            "--model",
            str(model.run.place),
            "--terms",
            str(tmp_path / "terms.txt"),
            "--top",
            "3",
            "-o",
            str(tmp_path / "s.csv"),
        ]
    )
    rows = list(csv.DictReader((tmp_path / "s.csv").open()))
    assert [row["rank"] for row in rows] == ["1", "2", "3"] * len(CUT)
    right = sum(row["suggestion"] == iri(TREE[n][1]) for n, row in zip(CUT, rows[::3], strict=True))
    assert right > 0.95 * len(CUT)
    firsts, seconds, thirds = (sum(float(row["score"]) for row in rows[at::3]) for at in range(3))
    assert firsts == pytest.approx(right, rel=0.05)
    assert 0 < thirds < seconds < 0.25 * len(CUT)
    assert all(row["evidence"] for row in rows)


@pytest.mark.parametrize("size", [2, 3, 400])
def test_a_disjointness_of_any_size_is_honoured(spark, tmp_path, size):
    members = " ".join(f":C{n}" for n in range(size))
    source = ontology(f"""[] a owl:AllDisjointClasses ; owl:members ( {members} ) .
        :C0 rdfs:subClassOf :Top . :C1 rdfs:subClassOf :Top .
        :A rdfs:subClassOf :C0 . :Sibling rdfs:subClassOf :C0 . :B rdfs:subClassOf :C1 .""")
    rows = o2v.suggest(o2v.embed(spark, source, tmp_path, **QUICK), [":A"], top=150)
    assert set(map(short, rows["suggestion"].to_pylist())) == {"Sibling"}


def test_a_new_term_is_placed_by_its_text(model):
    label = "unheard " + " ".join(TREE[40][0].split()[:2])
    (best,) = o2v.suggest(model, new_terms=[(label, f"A kind of {label}.")], top=1).to_pylist()
    assert (best["term"], best["suggestion"]) == (label, iri(40))


def test_individuals_get_types(spark, example, tmp_path):
    rows = o2v.suggest(
        o2v.embed(spark, example, tmp_path, **QUICK), ["deep apple pie", "brie"]
    ).to_pylist()
    assert {(row["term_label"], row["relation"]) for row in rows} == {
        ("deep apple pie", "type"),
        ("brie", "subClassOf"),
    }


def sheet(labels):
    rows = [
        {"term": iri(n), "suggestion": iri(9), "rank": 1, "score": 0.5, "term_label": label}
        | {"suggestion_label": "x", "relation": "subClassOf", "evidence": "why", "accept": ""}
        for n, label in enumerate(labels)
    ]
    return pa.Table.from_pylist(rows, schemas.SUGGESTIONS)


@pytest.mark.parametrize("name", ["s.csv", "s.tsv", "s.parquet"])
def test_labels_stay_text(tmp_path, name):
    labels = ["=1+1", "+H3N", "-ve", "@x", "007", "SEPT2", "1e5", "'quoted", 'a, "b"\nc']
    o2v.write_sheet(sheet(labels), tmp_path / name)
    assert [row["term_label"] for row in read_sheet(tmp_path / name)] == labels
    if name == "s.csv":
        written = [row["term_label"] for row in csv.DictReader((tmp_path / name).open())]
        assert written == ["'" + label for label in labels[:-1]] + labels[-1:]


def test_accepted_rows_become_a_robot_template_and_are_never_overwritten(tmp_path):
    (tmp_path / "s.csv").write_text(
        f"My review\n\nTerm;Suggestion;Relation;Accept\n{iri(1)};{iri(9)};subClassOf;Yes\n"
        f"{iri(2)};{iri(9)};subClassOf;no\n{iri(3)};{iri(9)};type;x\nbrand new;{iri(9)};subClassOf;TRUE\n"
    )
    assert o2v.write_template(tmp_path / "s.csv", tmp_path / "t.tsv") == 3
    assert list(csv.reader((tmp_path / "t.tsv").open(), delimiter="\t"))[1:] == [
        ["ID", "LABEL", "TYPE", "SC %"],
        [iri(1), "", "class", iri(9)],
        [iri(3), "", iri(9), ""],
        ["", "brand new", "class", iri(9)],
    ]
    with pytest.raises(o2v.InputError, match="has decisions"):
        o2v.write_sheet(sheet(["a"]), tmp_path / "s.csv")
