"""RDF/XML, the Turtle family and JSON-LD."""

import json
import math

import pytest
import rdflib
from hypothesis import given
from hypothesis import strategies as st
from rdflib.compare import isomorphic

from owl2vec_spark.data import schemas
from owl2vec_spark.data.namespaces import RDF, XSD
from owl2vec_spark.errors import InputError
from owl2vec_spark.ontology import Ontology
from owl2vec_spark.ontology.content import Content
from owl2vec_spark.ontology.loading import parse
from owl2vec_spark.ontology.sources import InMemory
from owl2vec_spark.ontology.spool import Spool
from owl2vec_spark.ontology.syntaxes import oxigraph

NAMESPACES = f'xmlns:rdf="{RDF}" xmlns="urn:x#"'


def rdfxml(body, prolog=""):
    about = f'<rdf:Description rdf:about="urn:x#a">{body}</rdf:Description>'
    return f"{prolog}<rdf:RDF {NAMESPACES}>{about}</rdf:RDF>"


def read_text(text, syntax):
    content = Content(InMemory(text.encode(), "http://x/base"))
    return Ontology(None, parse(content, syntax, "d", Spool(math.inf)).chunks).table


@given(st.lists(st.tuples(st.text(), st.sampled_from(["", "@en", "^^<urn:t>"])), min_size=1))
def test_both_ways_of_cutting_columns_give_back_any_literal(literals):
    lines = [f"_:s <urn:p> {json.dumps(text, ensure_ascii=False)}{end} ." for text, end in literals]
    kinds = {"": XSD + "string", "@en": RDF + "langString", "^^<urn:t>": "urn:t"}
    expected = [(text, kinds[end], "en" if end == "@en" else None) for text, end in literals]
    for extra in ([], ["<urn:with space> <urn:p> <urn:o> ."]):
        table = read_text("\n".join(lines + extra), "ntriples")
        rows = list(zip(*table.to_pydict().values(), strict=True))
        assert [row[2:] for row in rows[: len(lines)]] == expected
        assert len(rows) == len(lines + extra)


def test_the_table_depends_on_neither_the_run_the_path_nor_the_blocks(read, write, monkeypatch):
    text = "".join(f'<urn:s{i}> <urn:p> [ <urn:q> ("é" "_:b" []) ] .\n' for i in range(300))
    first = read(write("a.ttl", text)).table
    monkeypatch.setattr(oxigraph, "_BLOCK_BYTES", 100)
    second = read(write("elsewhere/b.owl", text)).table
    assert second["subject"].num_chunks > 5
    assert first.equals(second) and first.schema == schemas.TRIPLES
    assert first["object"].to_pylist().count("_:b") == 300
    assert len(first) == len(rdflib.Graph().parse(data=text, format="turtle"))


@pytest.mark.parametrize(
    "content",
    [
        rdfxml("<p>café</p>"),
        "\ufeff" + rdfxml("<p>café</p>"),
        "\n" + rdfxml("<p>café</p>", '<?xml version="1.0"?>'),
        rdfxml("<p>café</p>", '<?xml version="1.0" encoding="ISO-8859-1"?>').encode("latin-1"),
        rdfxml("<p>café</p>", '<?xml version="1.0" encoding="UTF-16"?>').encode("utf-16"),
        rdfxml("<p>&c;é</p>", '<!DOCTYPE rdf:RDF [<!ENTITY c "caf">]>'),
        rdfxml("<p>&c;é</p>", '<!DOCTYPE rdf:RDF [<!ENTITY c "caf"><!ENTITY c "no">]>'),
        rdfxml("<p>&c;é</p>", "<!DOCTYPE rdf:RDF [<!ENTITY a 'a'><!ENTITY c 'c&a;f'>]>"),
        rdfxml("<p>c<![CDATA[af]]><!-- a remark -->&#233;</p>"),
        rdfxml('<p xml:lang="">café</p>'),
        rdfxml(f'<p rdf:datatype="{RDF}PlainLiteral">café@</p>'),
        '\ufeff# a remark\r\n<urn:x#a> <urn:x#p> "café" .\r\n',
        '<urn:x#a> <urn:x#p> "café" <urn:graph> .',
        '@prefix : <urn:x#> . :graph { :a :p "café" }',
        '[{"@id": "urn:graph", "@graph": [{"@id": "urn:x#a", "urn:x#p": "café"}]}]',
    ],
)
def test_one_triple_however_it_is_saved(read, write, content):
    (row,) = read(write("a.owl", content)).table.to_pylist()
    assert tuple(row.values()) == ("urn:x#a", "urn:x#p", "café", XSD + "string", None)


@pytest.mark.parametrize(
    "content",
    [rdfxml('<p xml:lang="en_US">a\r\nb</p>'), '<urn:x#a> <urn:x#p> """a\r\nb"""@en_US .'],
)
def test_line_ends_and_language_tags(read, write, short, content):
    assert short(read(write("a.owl", content))) == {'a p "a\nb"@en-us'}


@pytest.mark.parametrize(
    ("body", "triples"),
    [
        ('<p resource="urn:x#b"/>', {"a p b"}),
        ('<p rdf:resource="urn:x#b c\u00a0d "/>', {"a p b%20c%C2%A0d"}),
        ('<p><C rdf:ID="1.0"/></p><q><C rdf:ID="1.0"/></q>', {"a p 1.0", "a q 1.0", "1.0 type C"}),
        ('<p xml:base="http://x/y"><C xml:base="z" rdf:about=""/></p>', {"a p z", "z type C"}),
        ('<p rdf:nodeID="1"/>', {"a p _"}),
        ('<p rdf:parseType="Literal"/>', {'a p ""'}),
        ('<p rdf:parseType="collection"/>', {"a p nil"}),
    ],
)
def test_what_protege_opens(read, write, short, body, triples):
    assert short(read(write("a.owl", rdfxml(body)))) == triples


def test_relative_iris_and_prefixes(read, write):
    text = f'<rdf:RDF {NAMESPACES} xml:base="urn:o"><C rdf:about=""><p rdf:resource=" urn:b"/></C>'
    ontology = read(write("a.owl", text + "</rdf:RDF>"))
    assert ontology.table["subject"].to_pylist() == ["urn:o"] * 2
    assert "urn:b" in ontology.table["object"].to_pylist()
    assert ontology.prefixes == {"": "urn:x#", "rdf": RDF}
    path = write("no base.ttl", "<#a> <urn:p> <> .")
    assert read(path).table["subject"].to_pylist() == [path.as_uri() + "#a"]


def test_triple_terms_are_counted(read, write, short):
    ontology = read(write("a.ttl", "@prefix : <urn:x#> . :a :p :b , <<( :c :p :d )>> ."))
    assert short(ontology) == {"a p b"}
    assert ontology.skipped["RDF 1.2 triple terms"]["count"] == 1


def test_an_xml_file_cut_anywhere_is_refused(read, write):
    text = rdfxml('<p>text</p><q rdf:resource="urn:x#b"/>', '<?xml version="1.0"?>')
    for size in range(len(text)):
        with pytest.raises(InputError, match=r"cut\.owl"):
            read(write("cut.owl", text[:size]))


LAUGHS = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(12))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (" \n", "empty"),
        ("# only a remark\n", "no triples"),
        ("<!DOCTYPE html>\n<html><body>404<br></body></html>", "HTML page"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "git lfs pull"),
        ('<?xml version="1.0"?><Error><Code>AccessDenied</Code></Error>', "root element <Error>"),
        ('{"message": "Not Found"}', "neither JSON-LD nor OBO Graphs"),
        ('{"@id": "urn:a", "urn:p": [1, ', "not valid JSON-LD"),
        ("<urn:a> <urn:p> <urn:b> .\n<urn:a> <urn:p>", "not valid Turtle.*line 2"),
        ('<urn:a> <urn:p> "a" .\n<urn:a> <urn:p> "é" .'.encode("latin-1"), "line 2 is not UTF-8"),
        (rdfxml("\n<p><C/><C/></p>"), "p at line 2 has several values"),
        (rdfxml("<p>&e12;</p>", f'<!DOCTYPE r [<!ENTITY e0 "ha">{LAUGHS}]>'), "entities expand"),
        (rdfxml(f"<p>{'&e;' * 9999}</p>", f'<!DOCTYPE r [<!ENTITY e "{"a" * 9999}">]>'), "expand"),
        ('{"@id": "urn:a", "urn:p":' * 5000 + "1" + "}" * 5000, "128 levels"),
        ("<a> <p> " + "<<( <a> <p> " * 5000 + "1" + " )>>" * 5000 + ".", "128 levels"),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_a_broken_file_is_named_with_the_cause(read, write, content, cause):
    with pytest.raises(InputError, match=rf"broken\.owl: .*{cause}"):
        read(write("broken.owl", content))


def test_a_document_cannot_pull_in_a_file_or_a_url(read, write, server, short):
    for address in (write("secret.txt", "secret").as_uri(), f"{server.url}/entity"):
        text = rdfxml("<p>&e;</p>", f'<!DOCTYPE r [<!ENTITY e SYSTEM "{address}">]>')
        with pytest.raises(InputError, match="never read"):
            read(write("a.owl", text))
    dtd = write("secret.dtd", '<!ENTITY e "secret">').as_uri()
    for doctype in (f'SYSTEM "{dtd}"', f'[<!ENTITY % d SYSTEM "{dtd}"> %d;]'):
        with pytest.raises(InputError, match="never read"):
            read(write("a.owl", rdfxml("<p>&e;</p>", f"<!DOCTYPE r {doctype}>")))
    text = rdfxml("<p>a</p>", f'<!DOCTYPE r SYSTEM "{server.url}/dtd">')
    assert short(read(write("a.owl", text))) == {'a p "a"'}
    with pytest.raises(InputError, match="@context"):
        read(write("a.jsonld", json.dumps({"@context": f"{server.url}/context", "@id": "urn:a"})))
    assert server.requests == []


def test_format_overrides_the_content(read, write):
    path = write("a.owl", "<urn:a> a <urn:C> .")
    assert len(read(path, format="TriG").table) == 1
    with pytest.raises(InputError, match="not valid N-Triples"):
        read(path, format="ntriples")
    with pytest.raises(InputError, match="format is one of rdfxml"):
        read(path, format="word")


@pytest.mark.parametrize("text", ["[" * 200, '"[{' * 200, "\\", '\\"' + "[" * 200, "]" * 200, ""])
def test_only_brackets_outside_strings_nest_json(read, write, text):
    def nested(depth):
        start = json.dumps({"@id": "urn:a", "urn:text": text})[:-1]
        return write("a.jsonld", start + ', "urn:p": {"@id": "urn:a"' * depth + "}" * (depth + 1))

    assert text in read(nested(20)).table["object"].to_pylist()
    with pytest.raises(InputError, match="128 levels"):
        read(nested(128))


GRAMMAR = f"""<rdf:RDF {NAMESPACES} xml:base="http://x/dir/file#part" xml:lang="en">
<C rdf:ID="a" xmlns:y="urn:y#" y:said="R&amp;D" rdf:type="../T">
  <p rdf:resource="b?x=1&amp;y=2#"/><p rdf:resource=""/><p rdf:nodeID="n"/><p y:q="1"/><p/>
  <p rdf:ID="claim" rdf:datatype="{XSD}int">1</p><p xml:lang="fr">é</p>
  <p rdf:parseType="Resource"><rdf:li>1</rdf:li><rdf:li><C xml:base="http://x/d/" rdf:about="e"/></rdf:li></p>
  <p rdf:parseType="Collection"><C/><rdf:Description rdf:nodeID="n"/></p>
</C></rdf:RDF>"""


def test_both_readers_of_rdfxml_give_one_graph():
    def graph(text):
        found = rdflib.Graph()
        for row in read_text(text, "rdfxml").to_pylist():
            s, p, o, datatype, language = row.values()
            s, node = (rdflib.BNode(t) if t[:2] == "_:" else rdflib.URIRef(t) for t in (s, o))
            value = rdflib.Literal(f"{o} {datatype} {language}") if datatype else node
            found.add((s, rdflib.URIRef(p), value))
        return found

    fast, slow = graph(GRAMMAR), graph(GRAMMAR.replace("é", "<![CDATA[é]]>"))
    assert len(fast) == 25 and isomorphic(fast, slow)


def test_xml_nests_to_any_depth_and_has_any_number_of_namespaces(read, write):
    chain = "".join(f'<p><C rdf:about="urn:x#{n}">' for n in range(2500)) + "</C></p>" * 2500
    assert read(write("a.owl", rdfxml(chain))).table["subject"].to_pylist().count("urn:x#2498") == 2
    spaces = " ".join(f'xmlns:p{n}="urn:p{n}#"' for n in range(140))
    ontology = read(write("b.owl", rdfxml("<p139:q>a</p139:q>").replace(" ", f" {spaces} ", 1)))
    assert ontology.table["predicate"].to_pylist() == ["urn:p139#q"]
    assert ontology.prefixes["p7"] == "urn:p7#"
