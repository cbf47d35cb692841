from collections import Counter

import pytest

from owl2vec_spark.config import Settings
from owl2vec_spark.corpus import build as corpus
from owl2vec_spark.data import schemas
from owl2vec_spark.spark import shipping
from tests.samples import graph, short

TEXT = """:A rdfs:subClassOf :B ; rdfs:label "red wine" ; rdfs:comment "Made of grapes." ;
    skos:altLabel "claret" . :B rdfs:label "wine" . :Alone a owl:Class ; rdfs:label "007" ."""


def written(spark, text=TEXT, **options):
    options = {"reverse_edges": False, "walker": "random", "walk_depth": 2} | options
    settings = Settings.of(**{"synonyms": False, "axiom_sentences": True} | options)
    plan, vocabulary = corpus.plan_corpus(spark, graph(text, **options), settings)
    found = Counter()
    for block in range(plan.seed_blocks.size):
        for row in corpus.write_block(plan, block):
            for batch in corpus.spell_out(row, vocabulary["token"]):
                for sentence in batch.to_pylist():
                    names = (f"<{short(t)}>" if "//" in t else t for t in sentence["tokens"])
                    found[" ".join(names)] += sentence["count"]
    return found


def test_structure():
    expected = ["<A> <subClassOf> <B>", "<B>", "<Alone>", "<A> SubClassOf <B>"]
    assert written(None, documents="structure") == Counter(expected)


def test_lexical():
    assert written(None, documents="lexical", tokenizer="paper") == {
        "red wine sub class of wine": 2,
        "wine": 1,
        "007": 1,
        "red wine made of grapes": 1,
        "red wine claret": 1,
    }


NAMED = {"<A> red wine": 1, "<B> wine": 1, "<Alone> 007": 1, "<B>": 1, "<Alone>": 1}
KEEPING = {"<A> sub class of wine": 2, "red wine sub class of <B>": 2}


def test_combined_keeps_each_entity_in_turn():
    assert written(None, documents="combined", combined="all") == NAMED | KEEPING


def test_combined_keeps_one_entity_at_random():
    draws = [written(None, documents="combined", seed=seed) - Counter(NAMED) for seed in range(8)]
    assert all(draw.total() == 2 for draw in draws)
    assert set().union(*draws) == KEEPING.keys()


def test_synonyms_are_sampled_and_add_no_sentence():
    draws = [written(None, documents="lexical", synonyms=True, seed=seed) for seed in range(8)]
    assert all(draw.total() == 6 for draw in draws)
    assert {"claret sub class of wine", "red wine sub class of wine"} <= set().union(*draws)


def test_a_literal_is_one_token():
    assert '<A> <comment> "Made_of_grapes."' in written(None, documents="structure", literals=True)


def test_wl_relabels_the_final_entity_and_reads_the_same_in_words(spark):
    text = ":A rdfs:subClassOf :B . :B rdfs:subClassOf :C ."
    options = {"walker": "wl", "walk_depth": 3, "axiom_sentences": False}
    from_a = [
        s.split() for s in written(spark, text, documents="structure", **options) if "<A>" in s
    ]
    assert sorted(words[2][:3] for words in from_a) == ["<B>", "wl1", "wl2", "wl3", "wl4"]
    assert {(*words[:2], words[3]) for words in from_a} == {("<A>", "<subClassOf>", "<subClassOf>")}
    assert (
        written(spark, text, documents="lexical", **options)["a sub class of b sub class of"] == 5
    )


@pytest.mark.parametrize("walker", ["random", "wl"])
def test_one_seed_gives_one_corpus_whatever_the_partitions(spark, example, walker, monkeypatch):
    monkeypatch.setattr(corpus, "_TOKENS_IN_A_BLOCK", 1500)
    made = graph(example.read_text())

    def rows(**options):
        every = {"documents": "structure,lexical,combined", "synonyms": True, "max_walks": 3}
        frame, vocabulary = corpus.build_corpus(
            spark, made, Settings.of(walker=walker, **every, **options)
        )
        table = shipping.collect(frame, schemas.CORPUS)
        return table.sort_by([("block", "ascending"), ("document", "ascending")]), vocabulary

    one = rows(partitions=1)
    assert one[0].num_rows > 6
    assert rows(partitions=3) == one
    assert rows(partitions=1, seed=7)[0] != one[0]
