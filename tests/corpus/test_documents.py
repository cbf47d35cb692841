from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from owl2vec_spark.config import Settings
from owl2vec_spark.corpus import plan
from owl2vec_spark.corpus.build import build_corpus, spell_out
from owl2vec_spark.data.arrays import Ragged
from owl2vec_spark.kernels.walks import depth_first
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.graphs import GraphParts
from tests.samples import graph, short

TEXT = """:A rdfs:subClassOf :B ; rdfs:label "red wine" ; rdfs:comment "Made of grapes." ;
    skos:altLabel "claret" . :B rdfs:label "wine" . :Alone a owl:Class ; rdfs:label "007" ."""


def written(text=TEXT, **options):
    options = {"reverse_edges": False, "walker": "random", "walk_depth": 2} | options
    settings = Settings.of(**{"synonyms": False, "axiom_sentences": True} | options)
    flow, found = Flow(), Counter()
    corpus = build_corpus(flow, GraphParts.of(graph(text, **options)), settings)
    for sentence in flow.collect(spell_out(flow, corpus)).to_pylist():
        names = (f"<{short(t)}>" if "//" in t else t for t in sentence["tokens"])
        found[" ".join(names)] += sentence["count"]
    return found


def test_structure():
    expected = ["<A> <subClassOf> <B>", "<B>", "<Alone>", "<A> SubClassOf <B>"]
    assert written(documents="structure") == Counter(expected)


def test_lexical():
    assert written(documents="lexical", tokenizer="paper") == {
        "red wine sub class of wine": 2,
        "wine": 1,
        "007": 1,
        "red wine made of grapes": 1,
        "red wine claret": 1,
    }


NAMED = {"<A> red wine": 1, "<B> wine": 1, "<Alone> 007": 1, "<B>": 1, "<Alone>": 1}
KEEPING = {"<A> sub class of wine": 2, "red wine sub class of <B>": 2}


def test_combined_keeps_each_entity_in_turn():
    assert written(documents="combined", combined="all") == NAMED | KEEPING


def test_combined_keeps_one_entity_at_random():
    draws = [written(documents="combined", seed=seed) - Counter(NAMED) for seed in range(8)]
    assert all(draw.total() == 2 for draw in draws)
    assert set().union(*draws) == KEEPING.keys()


def test_synonyms_are_sampled_and_add_no_sentence():
    draws = [written(documents="lexical", synonyms=True, seed=seed) for seed in range(8)]
    assert all(draw.total() == 6 for draw in draws)
    assert {"claret sub class of wine", "red wine sub class of wine"} <= set().union(*draws)


def test_a_literal_is_one_token():
    assert '<A> <comment> "Made_of_grapes."' in written(documents="structure", literals=True)


def test_wl_relabels_the_final_entity_and_reads_the_same_in_words():
    text = ":A rdfs:subClassOf :B . :B rdfs:subClassOf :C ."
    options = {"walker": "wl", "walk_depth": 3, "axiom_sentences": False}
    from_a = [s.split() for s in written(text, documents="structure", **options) if "<A>" in s]
    assert sorted(words[2][:3] for words in from_a) == ["<B>", "wl1", "wl2", "wl3", "wl4"]
    assert {(*words[:2], words[3]) for words in from_a} == {("<A>", "<subClassOf>", "<subClassOf>")}
    assert written(text, documents="lexical", **options)["a sub class of b sub class of"] == 5


@pytest.mark.parametrize("walker", ["random", "wl"])
def test_one_seed_gives_one_corpus_whatever_the_partitions(example, walker, monkeypatch):
    monkeypatch.setattr(plan, "_FEWEST_TOKENS", 1500)
    made = graph(example.read_text())

    def rows(partitions, **options):
        every = {"documents": "structure,lexical,combined", "synonyms": True, "max_walks": 3}
        settings = Settings.of(walker=walker, partitions=partitions, **every, **options)
        flow = Flow(partitions=partitions)
        corpus = build_corpus(flow, GraphParts.of(made, partitions), settings)
        return flow.collect(corpus.rows), flow.collect(corpus.vocabulary), corpus.counts

    one, other = rows(1), rows(1, seed=7)
    assert one[0].num_rows > 6 and len(one[1]["token"].unique()) == len(one[1])
    assert rows(2) == rows(50) == rows(500) == one
    assert other[0] != one[0] and other[2]["corpus_digest"] != one[2]["corpus_digest"]


def test_a_hubs_children_are_spread_over_blocks_of_even_size(monkeypatch):
    monkeypatch.setattr(plan, "_FEWEST_TOKENS", 2000)
    made = graph(" ".join(f":c{n} rdfs:subClassOf :hub ." for n in range(2000)))
    corpus = build_corpus(Flow(), GraphParts.of(made), Settings())
    sizes = [len(cell) // 4 for cell in Flow().collect(corpus.rows)["tokens"].to_pylist()]
    assert corpus.counts["blocks"] > 10 and max(sizes) < 4000


@given(st.lists(st.integers(-1, 11), min_size=12, max_size=12))
def test_a_tour_visits_every_node_and_keeps_each_subtree_together(parents):
    places = depth_first(*Ragged.grouped(np.array(parents) + 1, 13))
    assert sorted(places) == list(range(12))

    def below(node):
        return [node, *(n for c, p in enumerate(parents) if p == node for n in below(c))]

    for node in below(-1)[1:]:
        assert sorted(places[below(node)] - places[node]) == list(range(len(below(node))))
