import contextlib
import json
import pickle
import re
import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest
import rdflib

from owl2vec_spark import HeldBackError, InputError, OWL2VecModel, Store, read_corpus, refresh_store
from owl2vec_spark.cli import main
from owl2vec_spark.data import schemas
from owl2vec_spark.data.arrays import to_matrix
from owl2vec_spark.refresh import job
from owl2vec_spark.spark.session import LazySession
from tests.conftest import ROOT
from tests.samples import QUICK, entity_vectors, iri, obo, terms

OPTIONS = QUICK | {"epochs": 20}
SIZE = 300
pytestmark = pytest.mark.usefixtures("in_process")


@pytest.fixture(scope="module")
def first(in_process, tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    refresh_store(in_process, obo(folder / "t.obo", terms(SIZE)), folder / "store", **OPTIONS)
    return folder / "store"


@pytest.fixture
def store(first, tmp_path):
    return shutil.copytree(first, tmp_path / "store")


@pytest.fixture
def refresh(in_process, store):
    def run(tree, release="2", more="", session=in_process, **options):
        source = obo(store.parent / "t.obo", tree, release, more)
        return refresh_store(session, source, store, **OPTIONS | options)

    return run


def grown(by=1):
    return terms(SIZE + by)


def test_the_same_input_does_nothing_and_starts_no_jvm(refresh, store):
    session = LazySession()
    result = refresh(terms(SIZE), "1", session=session, workers=2)
    assert not result.published and "Nothing changed" in str(result)
    assert session.spark is None and len(Store(store).names()) == 1


def test_a_new_header_and_order_need_no_training(refresh, store):
    session = LazySession()
    result = refresh(dict(reversed(terms(SIZE).items())), session=session)
    assert (result.training, result.changes, session.spark) == ("none", {"unchanged": SIZE}, None)
    old, new = OWL2VecModel.load(f"{store}@1"), OWL2VecModel.load(store)
    assert new.table == old.table and new.manifest["ontology"] != old.manifest["ontology"]


def test_the_change_table_and_look_ups(refresh, store):
    tree = grown()
    tree[200][0], tree[201][1] = "another name", 5
    del tree[298], tree[299], tree[300]
    more = """[Term]\nid: TT:00299\nis_obsolete: true\nreplaced_by: TT:00007\n
[Term]\nid: TT:00008\nalt_id: TT:00298\n"""
    result = refresh(tree, more=more)
    model = OWL2VecModel.load(store)
    rows = pq.read_table(store / (store / "LATEST").read_text().strip() / "changes").to_pylist()
    changed = {
        (r["iri"], r["change"]): r for r in rows if r["change"] not in ("unchanged", "edited")
    }
    expected = {
        301: "added",
        200: "relabelled",
        201: "moved",
        298: "merged",
        299: "obsoleted",
        300: "removed",
    }
    assert changed.keys() == {(iri(n), change) for n, change in expected.items()}
    assert changed[iri(299), "obsoleted"]["replaced_by"] == [iri(7)]
    assert changed[iri(200), "relabelled"]["old_label"] == terms(SIZE)[200][0]
    assert (
        changed[iri(200), "relabelled"]["drift"]
        > 0.02
        > np.median([r["drift"] for r in rows if r["change"] == "unchanged"])
    )
    assert result.training == "incremental" and "1 obsoleted" in str(result)
    assert (model.row_of("TT:00299"), model.row_of("TT:00298")) == (
        model.row_of(iri(7)),
        model.row_of(iri(8)),
    )


def test_a_vector_stays_as_published_until_it_has_a_reason_to_move(refresh, store):
    tree = grown()
    tree[201][1] = 5
    refresh(tree)
    old, new = OWL2VecModel.load(f"{store}@1"), OWL2VecModel.load(store)
    moved = {n for n in terms(SIZE) if not np.array_equal(old[iri(n)], new[iri(n)])}
    assert {201, tree[SIZE + 1][1]} <= moved and len(moved) < SIZE / 10
    assert new.table.schema == schemas.EMBEDDINGS
    kept = np.isin(new.read("encoder")["key"], old.read("encoder")["key"])
    assert new.read("encoder").filter(kept) == old.read("encoder") and not kept.all()
    assert new.read("space") == old.read("space")
    space = {"encoder": new.dataset("encoder"), "earlier": new.space, "keeps_space": True}
    made = entity_vectors(new.graph, new.read("tokens"), new.settings, entities=len(new), **space)
    afresh = to_matrix(made["vector"])
    assert 0.98 <= (afresh * new.vectors).sum(axis=1).min() < 0.9999

    assert refresh(tree, "3").training == "none"
    assert OWL2VecModel.load(store).table == new.table


def test_a_full_retrain_stays_in_the_space(refresh, store):
    assert refresh(grown(), full_retrain=True, seed=5).training == "full"
    old, new = OWL2VecModel.load(f"{store}@1"), OWL2VecModel.load(store)
    assert new.manifest["vector_space"] == old.manifest["vector_space"]
    assert 0 < new.manifest["refresh"]["median_drift"] < 0.1


def test_changes_build_up_to_a_full_retrain(refresh):
    assert [refresh(grown(by)).training for by in (90, 200, 201)] == [
        "incremental",
        "full",
        "incremental",
    ]


def test_a_new_space_is_refused_unless_asked_for(refresh, store):
    with pytest.raises(InputError, match=r"vector_size \(16 → 8\)"):
        refresh(terms(SIZE), vector_size=8)
    refresh(terms(SIZE), vector_size=8, new_space=True)
    assert len({version.vector_space for version in Store(store).versions()}) == 2


def test_an_edit_near_the_root_keeps_the_wl_rows_below_it(refresh, store):
    refresh(terms(SIZE), walker="wl", new_space=True)
    refresh(terms(SIZE) | {1: ["thing", 999], 999: ["everything", None]}, "3", walker="wl")
    old, new = (
        {r["key"]: r for r in OWL2VecModel.load(f"{store}@{n}").read("tokens").to_pylist()}
        for n in (2, 3)
    )
    key = f"wl4:{iri(20)}"
    assert old[key]["token"] != new[key]["token"] and old[key]["vector"] == new[key]["vector"]


@pytest.mark.parametrize(
    ("tree", "reason"),
    [
        (terms(SIZE - 4), "4 of 300 terms vanished"),
        ({n: term for n, term in terms(SIZE).items() if n != 20}, "newly dangle, such as TT:00020"),
        (terms(SIZE) | {9: ["x", 777]}, "newly dangle, such as TT:00777"),
        (
            {n: [label, parent if n < 260 else None] for n, (label, parent) in terms(SIZE).items()},
            "axioms are gone",
        ),
    ],
    ids=["cut", "hole", "typo", "axioms"],
)
def test_a_gate_holds_a_release_back_until_forced(refresh, store, tree, reason):
    with pytest.raises(HeldBackError, match=reason):
        refresh(tree)
    assert len(list((store / "versions").iterdir())) == 1
    assert refresh(tree, force=True).published


def test_a_new_reference_to_another_ontology_passes(refresh):
    assert refresh(terms(SIZE), more="[Term]\nid: TT:00009\nis_a: OTHER:1\n").published


def test_keep_spares_pinned_and_published_versions(refresh, store, capsys):
    def numbers():
        return [int(path.name[:4]) for path in sorted((store / "versions").iterdir())]

    main(["versions", "--store", str(store), "--pin", "1"])
    assert "published,pinned" in capsys.readouterr().out
    for release in "234":
        refresh(terms(SIZE), release, keep=2)
    assert numbers() == [1, 3, 4]
    main(["versions", "--store", str(store), "--rollback"])
    result = refresh(terms(SIZE), "4", keep=1)
    assert "rolled back" in str(result) and not result.published
    assert numbers() == [1, 3, 4] and OWL2VecModel.load(store).run.place.name.startswith("0003")


def test_a_store_in_a_newer_format_is_refused(refresh, store):
    (store / "owl2vec-store.json").write_text('{"format_version": 2}')
    for use in (lambda: refresh(grown()), lambda: OWL2VecModel.load(store)):
        with pytest.raises(InputError, match="Upgrade"):
            use()


def test_a_store_of_format_1_opens_whole_and_refreshes(spark, tmp_path):
    store = shutil.copytree(ROOT / "tests/refresh/format-1", tmp_path / "store")
    assert [(v.training, v.published) for v in Store(store).versions()] == [
        ("first", False),
        ("incremental", True),
    ]
    model = OWL2VecModel.load(store)
    assert (len(OWL2VecModel.load(f"{store}@1")), len(model), len(model.similar("thing", 3))) == (
        12,
        13,
        3,
    )
    assert model.read("changes").num_rows == 13 and "thing" in model.tokens
    assert read_corpus(spark, store).count() > 13
    result = refresh_store(
        spark, obo(tmp_path / "t.obo", terms(14), "3"), store, **model.manifest["settings"]
    )
    assert (result.training, result.changes["added"]) == ("incremental", 1)


def test_a_released_store_keeps_its_blend_until_a_new_space_is_allowed(tmp_path, caplog):
    store = shutil.copytree(ROOT / "tests/refresh/format-1", tmp_path / "store")
    source, old = obo(tmp_path / "t.obo", terms(14), "3"), OWL2VecModel.load(store)
    kept = refresh_store(LazySession(), source, store, **QUICK)
    assert kept.vector_space == old.manifest["vector_space"] and "--new-space" in caplog.text
    assert OWL2VecModel.load(store).settings.vector == "blend"
    with pytest.raises(InputError, match="blend → joined"):
        refresh_store(LazySession(), source, store, vector="joined", **QUICK)
    new = refresh_store(LazySession(), source, store, new_space=True, **QUICK)
    assert new.vector_space != kept.vector_space
    assert OWL2VecModel.load(store).search("thing")["label"][0].as_py() == "thing"


def test_what_stops_being_an_entity_trips_no_gate_and_forces_no_full_training(tmp_path):
    store = shutil.copytree(ROOT / "tests/refresh/format-1-text-nodes", tmp_path / "store")
    old, source = OWL2VecModel.load(store), ROOT / "tests/refresh/text-nodes.ttl"
    result = refresh_store(LazySession(), source, store, **QUICK | {"vector_size": 8})
    assert (result.training, result.changes) == (
        "incremental",
        {"removed": 5, "edited": 2, "unchanged": 1},
    )
    assert result.vector_space == old.manifest["vector_space"]


def test_an_upgrade_alone_neither_makes_a_version_nor_undoes_a_rollback(tmp_path, monkeypatch):
    store = shutil.copytree(ROOT / "tests/refresh/format-1", tmp_path / "store")
    source = obo(tmp_path / "t.obo", terms(13), "2")
    assert refresh_store(LazySession(), source, store, **QUICK).status == "unchanged"
    monkeypatch.setattr(job, "_build", None)  # From now on the hashes of the files are enough.
    assert refresh_store(LazySession(), source, store, **QUICK).status == "unchanged"
    Store(store).rollback()
    assert refresh_store(LazySession(), source, store, **QUICK).status == "withdrawn"


def test_another_seed_is_another_model(refresh):
    assert refresh(terms(SIZE), "1", seed=7).training == "full"


def test_an_input_that_is_no_file_counts_too(store):
    def status(*labels):
        more = [
            rdflib.Graph().add((rdflib.URIRef(iri(5)), rdflib.RDFS.comment, rdflib.Literal(it)))
            for it in labels
        ]
        source = [obo(store.parent / "t.obo", terms(SIZE)), *more]
        return refresh_store(LazySession(), source, store, **OPTIONS).status

    assert [status("red"), status("red"), status("blue")] == ["published", "unchanged", "published"]
    Store(store).rollback()
    assert [status("blue"), status()] == ["withdrawn", "published"]


def test_a_held_back_release_leaves_its_reasons(refresh, store):
    with pytest.raises(HeldBackError) as caught:
        refresh(terms(SIZE - 4))
    error, gone = pickle.loads(pickle.dumps(caught.value)), [iri(n) for n in range(297, 301)]
    assert (error.vanished, error.vanished_count, error.version) == (gone, 4, Store(store).latest())
    assert json.loads((store / "held-back/reasons.json").read_text())["reasons"] == error.reasons
    assert sorted(pq.read_table(store / "held-back/vanished")["iri"].to_pylist()) == gone


def test_a_dry_run_tells_the_outcome_as_json_and_keeps_nothing(store, capsys):
    def dry_run(tree, output=store):
        flags = [f"--{name}={value}" for name, value in OPTIONS.items()]
        source = obo(store.parent / "t.obo", tree)
        with contextlib.suppress(SystemExit):
            main(["refresh", "-i", str(source), "-o", str(output), *flags, "--json", "--dry-run"])
        printed = capsys.readouterr()
        assert all(re.match(r"\d{4}-\d\d-\d\dT\S+ [A-Z]+ ", it) for it in printed.err.splitlines())
        return json.loads(printed.out)

    before = sorted(store.rglob("*"))
    assert dry_run(terms(SIZE))["status"] == "unchanged"
    would = dry_run(grown())
    assert (would["status"], would["published"], would["changes"]["added"]) == (
        "would_publish",
        False,
        1,
    )
    held = dry_run(terms(SIZE - 4))
    assert (held["status"], len(held["vanished"])) == ("held_back", 4)
    assert dry_run(terms(20), store.parent / "new")["training"] == "first"
    assert sorted(store.rglob("*")) == before and not (store.parent / "new").exists()


@pytest.mark.parametrize("on_spark", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_store_may_change_its_number_of_partitions(request, refresh, store, on_spark):
    session = request.getfixturevalue("spark") if on_spark else LazySession()
    for added, partitions in enumerate([3, 2], 1):
        result = refresh(grown(added), session=session, partitions=partitions)
        assert (result.training, result.changes["added"]) == ("incremental", 1)
        assert result.changes["unchanged"] == SIZE + added - 1 and result.median_drift == 0
    assert refresh(grown(2), "3", session=session, partitions=4).training == "none"
    assert OWL2VecModel.load(store).table == OWL2VecModel.load(f"{store}@3").table
    with pytest.raises(HeldBackError, match="12 of 302 terms vanished"):
        refresh(terms(SIZE - 10), session=session, partitions=3)
    assert pq.read_table(store / "held-back/vanished").num_rows == 12
