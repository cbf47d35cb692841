import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from owl2vec_spark.errors import InputError
from owl2vec_spark.text.tokenizers import tokenize
from tests.samples import graph, short


def label_of(text, **options):
    nodes = graph(f":hotDNA_probe a owl:Class {text} .", **options).nodes
    return next(row["label"] for row in nodes.to_pylist() if row["seed"])


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("", {}, "hot DNA probe"),
        ('; rdfs:label " "', {}, "hot DNA probe"),
        ('; rdfs:label "b", "a" ; skos:prefLabel "0"', {}, "a"),
        ('; skos:prefLabel "pref" ; obo:IAO_0000111 "editor"', {}, "pref"),
        ('; rdfs:label "a", "b"@de, "c"@en-GB', {}, "c"),
        ('; rdfs:label "z", "b"@de', {}, "z"),
        ('; rdfs:label "細胞"@ja', {}, "細胞"),
        ('; rdfs:label "a"@en, "b"@de', {"language": "DE"}, "b"),
        ('; rdfs:label "a" ; :called "b"', {"label_properties": ":called"}, "b"),
    ],
)
def test_label(text, options, expected):
    assert label_of(text, **options) == expected


def test_text_is_told_from_identifiers_dates_and_authors():
    text = """:A a owl:Class ; rdfs:label "a" ; oio:hasExactSynonym "alias" ; obo:IAO_0000115 "defined" ;
        :bespoke "a remark", "2020-01-01", "http://example.org/x" ; rdfs:comment "anders"@de ;
        oio:hasDbXref "Wikipedia: A" ; oio:created_by "someone" ; obo:IAO_0000117 "someone" ;
        :p7 "someone" ; :sourceNote "kept on request" . :p7 rdfs:label "term editor" ."""
    rows = graph(text, text_properties=[":sourceNote"]).annotations.to_pylist()
    assert {row["text"]: row["role"] for row in rows} == {
        "alias": "synonym",
        "defined": "definition",
        "a remark": "text",
        "kept on request": "text",
    }


@pytest.mark.parametrize(
    ("tokenizer", "expected"),
    [
        ("scientific", "vitamin b12 nad+ 2.5 hot dog mrna café 細 胞"),
        ("paper", "vitamin b nad hotdog mrna café 細胞"),
    ],
)
def test_tokenizer(tokenizer, expected):
    text = "Vitamin\u00a0B12 (NAD+), 2.5% HotDog mRNA cafe\u0301 http://example.org/x 細胞"
    lists, words = tokenize(pa.array(["", text]), tokenizer)
    assert lists.lengths[0] == 0
    assert words.take(lists.row(1)).to_pylist() == expected.split()


MERGED = """obo:M_1 a owl:Class ; oio:hasOBONamespace "disease" ; rdfs:label "one, or so" .
obo:M_2 rdfs:subClassOf obo:M_1 ; oio:hasOBONamespace "disease" ; oio:hasAlternativeId "M:9" .
obo:M_3 a owl:Class ; oio:hasOBONamespace "other" . obo:U_1 rdfs:subClassOf obo:M_2 . :i a obo:U_1 ."""


def seeds(**options):
    return {short(row["name"]) for row in graph(MERGED, **options).nodes.to_pylist() if row["seed"]}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"only_prefixes": "m"}, "M_1 M_2 M_3"),
        ({"only_prefixes": "http://example.org/"}, "i"),
        ({"only_namespaces": "disease"}, "M_1 M_2"),
        ({"only_branches": "M:2"}, "M_2 U_1 i"),
        ({"only_branches": "M:2", "only_prefixes": "M"}, "M_2"),
    ],
)
def test_filter(options, expected):
    assert seeds(**options) == set(expected.split())


def test_a_filter_that_matches_nothing_lists_what_there_is():
    with pytest.raises(InputError, match="disease, other"):
        seeds(only_namespaces="desease")


@pytest.mark.parametrize(
    "content",
    [
        "M:1\nM:2\nM:1\n",
        "\ufeffMy seeds\r\n\r\nid;label\r\nm:1;one\r\n M:9 ;two\r\n;\r\n",
        "# a comment\n<http://purl.obolibrary.org/obo/M_1>\nM_2",
        "term\none, or so\nM:2\n",
    ],
)
def test_seed_list(content, tmp_path):
    (tmp_path / "seeds").write_text(content, newline="")
    assert seeds(seeds=tmp_path / "seeds") == {"M_1", "M_2"}


@pytest.mark.parametrize("content", ["M:77\nM:1\nM:88", "M:1\nM:77\nM:88"])
def test_unknown_seeds_are_named(content, tmp_path):
    (tmp_path / "seeds").write_text(content)
    with pytest.raises(InputError, match="'M:77', 'M:88'"):
        seeds(seeds=tmp_path / "seeds")


@pytest.mark.parametrize(
    "text", [":r a owl:ObjectProperty .", ":A a owl:Class ; owl:deprecated true ."]
)
def test_nothing_to_embed(text):
    with pytest.raises(InputError, match="nothing to embed"):
        graph(text)


@given(st.text("aAbB1.,+-:é細", max_size=9))
@settings(max_examples=300)
def test_words_that_skip_the_rules_are_split_as_the_others(chunk):
    """A chunk with a character beyond ASCII always meets the rules."""
    plain, marked = (tokenize(pa.array([it]), "scientific") for it in (chunk, f"§{chunk}§"))
    assert plain[1].take(plain[0].values).equals(marked[1].take(marked[0].values))
