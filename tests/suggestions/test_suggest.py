import csv
import time
from pathlib import Path

import pyarrow as pa
import pytest

import owl2vec_spark as o2v
from owl2vec_spark.cli import main
from owl2vec_spark.prediction.ranker import cache
from owl2vec_spark.runs.keys import code_digest
from owl2vec_spark.spark.session import LazySession
from owl2vec_spark.suggestions import suggest as curation
from tests.samples import QUICK, iri, obo, ontology, short, terms

TREE = terms(500)
CUT = range(11, 500, 7)
GIVEN = {n: [label, None if n in CUT else parent] for n, (label, parent) in TREE.items()}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("curation")
    more = "[Term]\nid: TT:00900\nname: thing\nis_obsolete: true\n\n[Term]\nid: TT:00002\ndisjoint_from: TT:00003\n"
    made = o2v.embed(
        LazySession(), obo(folder / "t.obo", GIVEN, more=more), folder / "run", **QUICK
    )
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
    model, tmp_path, cache_folder, monkeypatch
):
    asked, fits = [iri(n) for n in CUT], []
    fit = curation.fit_reranker
    monkeypatch.setattr(curation, "fit_reranker", lambda *given: fits.append(1) or fit(*given))
    before = model.run.place.files()
    first = o2v.suggest(model, asked)
    assert o2v.suggest(o2v.OWL2VecModel.load(model.run.place, LazySession()), asked) == first
    assert len(fits) == 1 and model.run.place.files() == before

    (kept,) = cache_folder.rglob("*.ranker")
    kept.write_bytes(kept.read_bytes()[:500])
    assert o2v.suggest(model, asked)["term"] == first["term"] and len(fits) == 2

    for label in ("one new thing", "another"):
        assert set(o2v.suggest(model, new_terms=[label])["term"].to_pylist()) == {label}
    assert len(fits) == 3
    o2v.suggest(
        o2v.embed(LazySession(), obo(tmp_path / "t.obo", terms(30)), tmp_path / "run", **QUICK)
    )
    assert len(fits) == 4


@pytest.mark.parametrize("folder", ["{}/t.obo", "~"])
def test_suggest_needs_no_cache_folder(tmp_path, monkeypatch, folder):
    source = obo(tmp_path / "t.obo", terms(30))
    monkeypatch.setenv("XDG_CACHE_HOME", folder.format(tmp_path))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    assert (
        len(
            o2v.suggest(
                o2v.embed(LazySession(), source, tmp_path / "run", **QUICK), [iri(9)], top=2
            )
        )
        == 2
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
            "--lacks-parent",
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
def test_a_disjointness_of_any_size_is_honoured(tmp_path, size):
    members = " ".join(f":C{n}" for n in range(size))
    source = ontology(f"""[] a owl:AllDisjointClasses ; owl:members ( {members} ) .
        :C0 rdfs:subClassOf :Top . :C1 rdfs:subClassOf :Top .
        :A rdfs:subClassOf :C0 . :Sibling rdfs:subClassOf :C0 . :B rdfs:subClassOf :C1 .""")
    rows = o2v.suggest(o2v.embed(LazySession(), source, tmp_path, **QUICK), [":A"], top=150)
    assert set(map(short, rows["suggestion"].to_pylist())) == {"Sibling"}


def test_a_new_term_is_placed_by_its_text(model):
    label = "unheard " + " ".join(TREE[40][0].split()[:2])
    (best,) = o2v.suggest(model, new_terms=[(label, f"A kind of {label}.")], top=1).to_pylist()
    assert (best["term"], best["suggestion"]) == (label, iri(40))


def test_a_familiar_noun_does_not_make_nonsense_likely(tmp_path):
    words = [label.split()[0] for label, _ in TREE.values()]
    tree = {1 + at: [noun, None] for at, noun in enumerate(words[:20])}
    tree |= {100 + n: [f"{words[20 + n // 20]} {words[n % 20]}", 1 + n % 20] for n in range(500)}
    real = tree.pop(333)[0]
    model = o2v.embed(LazySession(), obo(tmp_path / "t.obo", tree), tmp_path / "run", **QUICK)
    asked = [real, *(f"{stray} {real.split()[1]}" for stray in ("zxqv", "pizza topping"))]
    best, *nonsense = o2v.suggest(model, new_terms=asked, top=1)["score"].to_pylist()
    assert best > 0.5 > max(nonsense)


def test_naming_a_term_changes_no_score_and_decided_rows_make_way(model, tmp_path):
    everything, sheet = o2v.suggest(model, top=3), tmp_path / "reviewed.csv"
    own = o2v.suggest(model, [iri(40)], top=3).to_pylist()
    among_all = [row for row in everything.to_pylist() if row["term"] == iri(40)]
    assert own == [it | {"score": pytest.approx(it["score"], rel=1e-3)} for it in among_all]
    assert own[0]["current_parents"] == TREE[TREE[40][1]][0]
    assert own[0]["suggestion_definition"] == f"A kind of {own[0]['suggestion_label']}."
    assert o2v.suggest(model, [iri(40)], lacks_parent=True)["score"][0].as_py() > own[0]["score"]

    scores = sorted(everything["score"].to_pylist(), reverse=True)
    assert o2v.suggest(model, top=3, best=7)["score"].to_pylist() == scores[:7]
    assert len(o2v.suggest(model, top=3, min_score=0.5)) == sum(it >= 0.5 for it in scores)

    o2v.write_sheet(pa.Table.from_pylist([own[0] | {"accept": "no"}, own[1]]), sheet)
    again = o2v.suggest(model, [iri(40)], top=2, reviewed=sheet).to_pylist()
    assert again == [row | {"rank": row["rank"] - 1} for row in own[1:]]


def test_a_new_term_that_exists_is_said_to(example, tmp_path, caplog):
    model = o2v.embed(LazySession(), example, tmp_path, **QUICK)
    rows = o2v.suggest(
        model, new_terms=["Carrot soups", "chèvre", "turnip soup"], top=5
    ).to_pylist()
    said = {row["term"]: row for row in rows if row["relation"] == "already exists"}
    assert {term: (row["suggestion_label"], row["rank"]) for term, row in said.items()} == {
        "Carrot soups": ("carrot soup", 1),
        "chèvre": ("fresh goat cheese", 1),
    }
    assert len({(row["term"], row["suggestion"]) for row in rows}) == len(rows) == 15
    assert "'chèvre' already exists" in caplog.text


def test_individuals_get_types(example, tmp_path):
    rows = o2v.suggest(
        o2v.embed(LazySession(), example, tmp_path, **QUICK), ["deep apple pie", "brie"]
    ).to_pylist()
    assert {(row["term_label"], row["relation"]) for row in rows} == {
        ("deep apple pie", "type"),
        ("brie", "subClassOf"),
    }


@pytest.mark.parametrize("selection", ["seeds", "only_branches"])
def test_the_run_is_all_that_suggest_needs(tmp_path, selection):
    (tmp_path / "seeds.txt").write_text("\n".join(map(iri, range(1, 40))))
    options = {selection: {"seeds": tmp_path / "seeds.txt", "only_branches": iri(2)}[selection]}
    source = obo(tmp_path / "t.obo", terms(60))
    model = o2v.embed(LazySession(), source, tmp_path / "run", **QUICK, **options, vector="blend")
    for name in ("seeds.txt", "t.obo"):
        (tmp_path / name).unlink()
    rows, embedded = o2v.suggest(model, top=50), set(model.table["iri"].to_pylist())
    assert len(model) < 60 and set() < set(rows["suggestion"].to_pylist()) <= embedded


@pytest.mark.parametrize(
    "text",
    [
        ":A a owl:Class .",
        ':A a owl:Class ; rdfs:label "?" . :B a owl:Class ; rdfs:label "!" .',
        ":A rdfs:subClassOf :B . :B rdfs:subClassOf :A . :C a owl:Class . :i a :A .",
    ],
)
def test_the_smallest_ontologies_get_an_answer(tmp_path, text):
    model = o2v.embed(LazySession(), ontology(text), tmp_path, **QUICK)
    rows = o2v.suggest(model, model.table["iri"].to_pylist(), new_terms=["...", "汉字 x"])
    assert {"...", "汉字 x"} <= set(rows["term"].to_pylist())
    assert all(0 <= score <= 1 for score in rows["score"].to_pylist())


@pytest.mark.slow
def test_spark_suggests_the_same(spark, tmp_path, monkeypatch):
    source = obo(tmp_path / "t.obo", terms(12))
    expected = o2v.suggest(o2v.embed(LazySession(), source, tmp_path / "run", **QUICK))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "another"))
    assert o2v.suggest(o2v.OWL2VecModel.load(tmp_path / "run", spark)) == expected


def test_a_ranker_is_fitted_again_when_any_code_that_it_ran_has_changed(monkeypatch):
    fits, read = [], Path.read_bytes
    for changed in ("none", "none", "text", "kernels", "encoder", "sources", "ranker", "report"):
        code_digest.cache_clear()
        monkeypatch.setattr(
            Path,
            "read_bytes",
            lambda file, at=changed: read(file) + b" " * (file.parent.name == at),
        )
        cache.cached("key", lambda at=changed: fits.append(at))
    code_digest.cache_clear()
    assert fits == ["none", "text", "kernels", "encoder", "sources", "ranker"]


def test_the_cache_drops_what_was_used_longest_ago(cache_folder, monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 2500)
    fits = []
    for key in "abacab":
        cache.cached(key, lambda key=key: fits.append(key) or bytes(1000))
        time.sleep(0.02)
    assert fits == list("abcb") and len(list(cache_folder.rglob("*.ranker"))) == 2


def test_a_cache_that_others_can_write_is_not_read(cache_folder):
    cache.cached("key", lambda: "planted")
    next(cache_folder.rglob("rankers")).chmod(0o777)
    assert cache.cached("key", lambda: "fitted") == "fitted"
