import random

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from owl2vec_spark import InputError, agreement, duplicates, embed, match, write_sssom
from owl2vec_spark.cli import main
from owl2vec_spark.data import hierarchy, schemas
from owl2vec_spark.matching.coherence import coherent
from owl2vec_spark.matching.sssom import read_reference
from owl2vec_spark.spark.session import LazySession
from tests.samples import NS, PREFIXES, QUICK, obo, ontology, short, terms

OTHER = "http://example.org/other#"


def turtle(path, text, namespace=NS):
    path.write_text(PREFIXES.replace(NS, namespace) + text)
    return path


def classes(**labels):
    return " ".join(f':{name} a owl:Class ; rdfs:label "{it}" .' for name, it in labels.items())


@pytest.fixture
def matched(tmp_path):
    def matched(source, target, **options):
        files = turtle(tmp_path / "s.ttl", source), turtle(tmp_path / "t.ttl", target, OTHER)
        rows = match(*files, **options).to_pylist()
        return {short(row["subject_id"]) + "=" + short(row["object_id"]) for row in rows}

    return matched


def test_names_match_whatever_their_case_number_order_and_numerals(matched):
    source = classes(
        a="hind limb", b="type II collagen", c="heart valves", d="valve lung", e="rib 1"
    )
    target = classes(A="Hindlimb", B="type_2_collagen", C="Heart_Valve", D="lung valve", E="rib 2")
    assert matched(source, target) == {"a=A", "b=B", "c=C", "d=D"}


@pytest.mark.parametrize(
    "names",
    [
        ("chronic small cell lung carcinoma", "chronic non-small cell lung carcinoma"),
        ("familial juvenile hypertension syndrome", "familial juvenile hypotension syndrome"),
        ("familial spinocerebellar ataxia 12", "familial spinocerebellar ataxia 13"),
    ],
)
def test_opposites_and_members_of_a_series_do_not_match(matched, names):
    above = classes(top="disease") + " :a rdfs:subClassOf :top ."
    assert matched(above + classes(a=names[0]), above + classes(a=names[1])) == {"top=top"}


def test_neighbours_tell_namesakes_apart(matched):
    def side(first, second):
        links = f":{first} rdfs:subClassOf :hand . :{second} rdfs:subClassOf :tree ."
        return classes(hand="hand", tree="tree", a="palm", b="palm") + links

    assert matched(side("a", "b"), side("b", "a")) == {"hand=hand", "tree=tree", "a=b", "b=a"}


def test_a_match_that_clashes_with_a_disjointness_is_dropped(matched):
    shared = classes(plant="plant", animal="animal", a="kiwi")
    source = shared + ":a rdfs:subClassOf :plant ."
    target = shared + ":a rdfs:subClassOf :animal ."
    assert len(matched(source, target)) == 3
    assert len(matched(source + " :plant owl:disjointWith :animal .", target)) == 2


def test_properties_match_their_own_kind_even_if_unused(matched):
    source = ':P1 a owl:ObjectProperty ; rdfs:label "part of" . :age a owl:DatatypeProperty . :Name a owl:Class .'
    target = ":partOf a owl:ObjectProperty . :age a owl:ObjectProperty . :name a owl:DatatypeProperty . :Other a owl:Class ."
    assert matched(source, target) == {"P1=partOf"}


def test_ids_are_no_names_and_many_lifts_one_to_one(matched):
    assert matched(":X_0001 a owl:Class .", ":X_0001 a owl:Class .") == set()
    source, target = classes(a="liver"), classes(A="liver", B="Liver")
    assert len(matched(source, target)) == 1
    assert matched(source, target, many=True) == {"a=A", "a=B"}


def test_unrelated_ontologies_give_no_confident_row(tmp_path):
    first, second = terms(400, 1), terms(400, 2)
    source = obo(tmp_path / "s.obo", first)
    target = obo(tmp_path / "t.obo", second)
    target.write_text(target.read_text().replace("TT:", "UU:"))
    assert all(it < 0.6 for it in match(source, target)["confidence"].to_pylist())


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    """A copy in which a third of the labels have a typo, and a tenth of the terms are others."""
    folder, tree, chance = tmp_path_factory.mktemp("pair"), terms(400), random.Random(0)
    copy = {n: [label[:-1] if n % 3 == 0 else label, up] for n, (label, up) in tree.items()}
    changed = set(chance.sample(range(200, 400), 40))
    copy |= {n: [label, tree[n][1]] for n, (label, _) in terms(400, 1).items() if n in changed}
    target = obo(folder / "t.obo", copy)
    target.write_text(target.read_text().replace("TT:", "UU:"))
    rows = "".join(f"TT:{n:05}\tUU:{n:05}\n" for n in tree if n not in changed)
    (folder / "reference.tsv").write_text("source\ttarget\n" + rows)
    return obo(folder / "s.obo", tree), target, folder / "reference.tsv"


def test_the_command_writes_sssom_and_scores_it(pair, tmp_path, capsys):
    output = tmp_path / "out.sssom.tsv"
    words = [
        "match",
        "--source",
        pair[0],
        "--target",
        pair[1],
        "--reference",
        pair[2],
        "-o",
        output,
    ]
    for _ in range(2):
        main(list(map(str, words)))
    found = match(*pair[:2])
    assert agreement(found, output) == (1, 1, 1) and agreement(found, pair[2]).f1 > 0.97
    assert f"F1 {agreement(found, pair[2]).f1:.3f}" in capsys.readouterr().out
    text = output.read_text()
    assert '#   "TT": "http://purl.obolibrary.org/obo/TT_"' in text
    assert "TT:00001\tthing\tskos:exactMatch\tUU:00001\t" in text
    output.write_text(
        edited := text.replace("skos:exactMatch\tUU:00001", "skos:broadMatch\tUU:00001")
    )
    with pytest.raises(SystemExit, match="2"):
        main(list(map(str, words)))
    assert output.read_text() == edited and agreement(found, output).precision < 1


def test_dataframes_are_matched_alike_in_partitions(pair, spark):
    from owl2vec_spark import read_ontology

    frames = (read_ontology(spark, file).triples for file in pair[:2])
    rows = match(*frames).select("subject_id", "object_id").collect()
    assert agreement(match(*pair[:2]), set(map(frozenset, rows))) == (1, 1, 1)


def test_two_namespaces_with_one_prefix_stay_apart(tmp_path):
    files = (
        turtle(tmp_path / f"{n}.ttl", ":Lung a owl:Class .", f"http://{n}.org/body#") for n in "ab"
    )
    write_sssom(match(*files), tmp_path / "out.tsv")
    both = frozenset(f"http://{n}.org/body#Lung" for n in "ab")
    assert read_reference(tmp_path / "out.tsv") == {both}


def test_an_alignment_counts_only_its_equivalences(tmp_path):
    cell = '<map><Cell><entity1 rdf:resource="x:{0}"/><entity2 rdf:resource="y:{0}"/><relation>{1}</relation></Cell></map>'
    (path := tmp_path / "r.rdf").write_text(
        '<rdf:RDF xmlns="urn:alignment" xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f"{cell.format(1, '=')}{cell.format(2, '&lt;')}</rdf:RDF>"
    )
    assert read_reference(path) == {frozenset(("x:1", "y:1"))}
    path.write_text("<a/>")
    with pytest.raises(InputError, match="no equivalences"):
        read_reference(path)


@given(st.integers(0, 10_000))
def test_coherence_keeps_just_the_matches_that_add_no_clash(seed):
    chance = np.random.default_rng(seed)
    below = [
        (n, side + chance.integers(n - side)) for side in (0, 8) for n in range(side + 1, side + 8)
    ]
    apart = [tuple(side + chance.choice(8, 2, replace=False)) for side in (0, 0, 8)]
    rows = [
        (a, 0, b, via) for via, own in (("subclass", below), ("disjoint", apart)) for a, b in own
    ]
    links = pa.table(list(map(list, zip(*rows, strict=True))), schema=schemas.LINKS)
    matches = np.stack([chance.permutation(8), 8 + chance.permutation(8)])

    def clashes(taken):
        edges = np.array(
            [*below, *taken, *(it[::-1] for it in taken), *((n, n) for n in range(16))]
        )
        above = hierarchy.reachable(steps := hierarchy.adjacency(edges, 16), steps).toarray()
        return {(n, pair) for pair in apart for n in np.flatnonzero(above[:, pair].all(axis=1))}

    taken = []
    for pair, is_kept in zip(map(tuple, matches.T), coherent(links, matches), strict=True):
        assert is_kept == (clashes([*taken, pair]) == clashes(taken))
        taken += [pair] * bool(is_kept)


def test_duplicates_are_not_siblings(tmp_path):
    text = classes(a="heart valve", b="Heart valves", c="tumour of the kidney", d="renal mass")
    text += ':d oio:hasExactSynonym "tumour of the kidney" .'
    text += classes(e="GFA 1", f="GFA 2", g="left renal artery", h="right renal artery")
    text += classes(i="cell wall", j="cell wall", k="lung", m="lung")
    text += classes(n="ER to Golgi transport", o="Golgi to ER transport")
    text += ":i owl:equivalentClass :j . :k owl:disjointWith :m ."
    rows = duplicates(embed(LazySession(), ontology(text), tmp_path, **QUICK)).to_pylist()
    assert [short(row["term"]) + short(row["duplicate"]) for row in rows] == ["ab", "cd"]
