import csv
import gzip

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from owl2vec_spark import InputError, compare, embed, pool
from owl2vec_spark.annotations import scoring
from owl2vec_spark.annotations.reading import Filters, annotations_of
from owl2vec_spark.cli import main
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.session import LazySession
from tests.samples import QUICK, obo, terms

TREE = terms(60)
MORE = "[Term]\nid: TT:00090\nis_obsolete: true\nreplaced_by: TT:00050\n\n[Term]\nid: TT:00091\nname: x\nalt_id: TT:00092\n"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    return embed(LazySession(), obo(folder / "t.obo", TREE, more=MORE), folder / "run", **QUICK)


def frame(**sets):
    rows = [(item, f"TT:{n:05}") for item, own in sets.items() for n in own]
    return pd.DataFrame(rows, columns=["item", "term"])


def lineage(term):
    return {term} | (lineage(TREE[term][1]) if TREE[term][1] else set())


def by_definition(model, sets, left, right, measure):
    """The score as the manual states it."""
    used, size = set().union(*sets.values()), len(sets)
    holders = {
        t: {i for i, own in sets.items() if any(t in lineage(it) for it in own)} for t in TREE
    }
    prior = {t: (sum(t in lineage(it) for it in used) + 0.5) / (len(used) + 1) for t in TREE}
    content = {t: -np.log((len(holders[t]) + 10 * prior[t]) / (size + 10)) for t in TREE}

    def likeness(a, b):
        shared = max(map(content.get, lineage(a) & lineage(b))) / max(map(content.get, used))
        if measure == "resnik":
            return shared
        cosine = max(0, model[f"TT:{a:05}"] @ model[f"TT:{b:05}"])
        both = len(holders[a] & holders[b]) / size
        lift = both * size**2 / len(holders[a]) / len(holders[b])
        together = max(0, np.log(lift) / -np.log(both)) if 0 < both < 1 else 0
        trust = size / (size + 100)
        return ((cosine + shared + trust * together) / (2 + trust)) ** 0.75

    def side(ours, theirs):
        weights = [content[a] ** (0.5 * (measure != "resnik")) for a in ours]
        return np.average([max(likeness(a, b) for b in theirs) for a in ours], weights=weights)

    return (side(sets[left], sets[right]) + side(sets[right], sets[left])) / 2


@settings(max_examples=15)
@given(
    st.lists(st.sets(st.integers(1, 60), min_size=1, max_size=5), min_size=2, max_size=7),
    st.sampled_from(["joined", "resnik"]),
    st.sampled_from([1, 2**23]),
)
def test_scores_follow_the_definition_for_pairs_and_for_best_items(model, own, measure, cells):
    sets = {f"p{at}": terms for at, terms in enumerate(own)}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scoring, "_CELLS_AT_ONCE", cells)
        best = compare(model, frame(**sets), measure=measure).to_pandas()
        pairs = best[["query", "item"]].set_axis(["left", "right"], axis=1)[::-1]
        paired = compare(model, frame(**sets), pairs=pairs, measure=measure)
    assert len(best) == len(sets) * (len(sets) - 1) and (best["query"] != best["item"]).all()
    expected = [by_definition(model, sets, a, b, measure) for a, b in pairs.to_numpy()]
    assert paired["score"].to_pylist() == pytest.approx(expected, abs=1e-3)
    assert best["score"].tolist() == pytest.approx(expected[::-1], abs=1e-3)
    assert (best.groupby("query")["score"].diff().dropna() < 1e-4).all()


SETS = {"a": [40, 41, 50], "b": [40, 41, 51], "c": [20, 33], "d": [55], "lost": [999]}


def test_the_command_keeps_every_pair_and_counts_unknown_terms(model, tmp_path, capsys):
    frame(**SETS).to_csv(annotations := tmp_path / "a.tsv.gz", sep="\t", index=False)
    (pairs := tmp_path / "p.csv").write_text(
        "Pairs\n\nLeft;Right\r\nc;a\r\na;lost\r\nnobody;a\r\na;b\r\n"
    )
    given = ["--model", str(model.run.place), "--annotations", str(annotations), "-o"]
    main(["compare", *given, str(tmp_path / "out.csv"), "--pairs", str(pairs)])
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert [(row["left"], bool(row["score"])) for row in rows] == [
        ("c", 1),
        ("a", 0),
        ("nobody", 0),
        ("a", 1),
    ]
    assert float(rows[3]["score"]) > float(rows[0]["score"]) and TREE[40][0] in rows[3]["evidence"]
    assert "1 unknown or obsolete terms" in capsys.readouterr().err
    main(["pool", *given, str(tmp_path / "out.parquet")])
    pooled = pq.read_table(tmp_path / "out.parquet").to_pydict()
    assert pooled["item"] == [*"abcd"] and np.allclose(pooled["vector"][3], model["TT:00055"])


def test_ids_are_written_as_given_and_an_ambiguous_weight_is_refused(model, tmp_path, capsys):
    path = tmp_path / "a.csv"
    path.write_text("item;term;weight\nP04637;TT:00040;0,125\n7157;TT:00041;1,5\n=A0;TT:00020;\n")
    main(["compare", "--model", str(model.run.place), "--annotations", str(path), "--top", "1"])
    lines = capsys.readouterr().out.splitlines()
    assert [line.split("\t")[0] for line in lines] == ["query", "7157", "'=A0", "P04637"]
    assert [it[2] for it in read(path)] == [0.125, 1.5, None]
    path.write_text("item;term;weight\na;TT:00040;1,500\n")
    with pytest.raises(InputError, match="1,500"):
        read(path)


def test_a_query_finds_the_item_that_covers_it(model):
    known = frame(wide=[40, 50, 20, 33, 55], narrow=[40], other=[21, 34])
    found = compare(model, known, queries=frame(q=[40, 50]), top=2).to_pydict()
    assert (found["item"], found["rank"]) == (["wide", "narrow"], [1, 2])


def test_obsolete_and_alternative_ids_repeats_and_weights(model):
    def pooled(rows):
        return np.array(pool(model, rows)["vector"].to_pylist())

    assert np.array_equal(pooled(frame(a=[90, 92, 50])), pooled(frame(a=[50, 91])))
    assert np.allclose(pooled(frame(a=[50, 20]).assign(Weight=[2, 0])), model["TT:00050"])
    heavy = pooled(frame(a=[50, 20]).assign(weight=[9, 1]))[0]
    assert heavy @ model["TT:00050"] > pooled(frame(a=[50, 20]))[0] @ model["TT:00050"]
    with pytest.raises(InputError, match="weight"):
        pooled(frame(a=[50]).assign(weight=[-1]))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (frame(a=[998]), "none of the terms"),
        (frame(), "empty"),
        (pd.DataFrame({"x": [1]}), "columns"),
    ],
)
def test_empty_or_unrelated_input_is_refused(model, rows, message):
    with pytest.raises(InputError, match=message):
        compare(model, rows)
    with pytest.raises(InputError, match=message):
        compare(model, frame(**SETS), queries=rows)


def read(path, **filters):
    return [
        tuple(row.values())
        for row in Flow().collect(annotations_of(Flow(), path, Filters(**filters))).to_pylist()
    ]


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_gaf(tmp_path, end):
    row = "DB\t{}\tsymbol\t{}\tGO:{}\tref\t{}\t\t{}\tname\t\tprotein\ttaxon:1\t20200101\tDB\t\t"
    rows = [
        ("p", "enables", 1, "IDA", "F"),
        ("p", "NOT|involved_in", 2, "IDA", "P"),
        ("q", "", 3, "IEA", "P"),
    ]
    lines = ["!gaf-version: 2.2", "", *(row.format(*it) for it in rows), ""]
    (path := tmp_path / "a.gaf.gz").write_bytes(gzip.compress(end.join(lines).encode()))
    assert read(path) == [("p", "GO:1", None), ("q", "GO:3", None)]
    assert (
        read(path, exclude_evidence="iea")
        == read(path, aspects=["mf"])
        == read(path, evidence="IDA,IMP")
        == read(path)[:1]
    )
    with pytest.raises(InputError, match="passes the filters"):
        read(path, aspects="C")
    (path := tmp_path / "cut.gaf").write_text("\n".join([*lines[:3], "DB\tp\tsym"]))
    with pytest.raises(InputError, match="line 4"):
        read(path)


def test_hpoa(tmp_path):
    header = "database_id disease_name qualifier hpo_id reference evidence onset frequency sex modifier aspect biocuration"
    rows = [("", 1, "1/4", "P"), ("", 2, "HP:0040281", "P"), ("", 3, "30%", "P"), ("", 4, "", "P")]
    rows += [("NOT", 5, "", "P"), ("", 6, "", "I")]
    lines = ["OMIM:1\tname\t{}\tHP:{}\tref\tPCS\t\t{}\t\t\t{}\tHPO:x".format(*it) for it in rows]
    (path := tmp_path / "p.hpoa").write_text(
        "\n".join(["#version: 1", "\t".join(header.split()), *lines])
    )
    assert [it[1:] for it in read(path)] == [
        ("HP:1", 0.25),
        ("HP:2", 0.9),
        ("HP:3", 0.3),
        ("HP:4", 0.5),
    ]
    assert read(path, aspects="I") == [("OMIM:1", "HP:6", 0.5)]


def test_spark_dataframes_give_the_same_rows(model, spark):
    def on_spark(rows):
        return spark.createDataFrame(rows.to_numpy().tolist(), list(rows.columns))

    known, queries = frame(**SETS), frame(q=[40, 50], r=[33], s=[55, 20])
    found = compare(model, on_spark(known), queries=on_spark(queries), top=2).collect()
    expected = compare(model, known, queries=queries, top=2).to_pylist()
    assert sorted(map(tuple, found)) == sorted(tuple(row.values()) for row in expected)
    assert sorted(row.item for row in pool(model, on_spark(known)).collect()) == [*"abcd"]
