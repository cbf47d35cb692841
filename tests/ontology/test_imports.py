import gzip
import shutil

import pytest

from owl2vec_spark.data.namespaces import OWL, RDF
from owl2vec_spark.errors import InputError
from owl2vec_spark.ontology import loading


@pytest.fixture
def module(server):
    """An ontology with one class, whose IRI and imports are on the test server."""

    def module(name, *imports):
        targets = [target if ":" in target else f"{server.url}/{target}" for target in imports]
        header = "".join(f"; <{OWL}imports> <{target}>" for target in targets)
        return f"<{server.url}/{name}> a <{OWL}Ontology>{header}. <urn:x#{name}> a <{OWL}Class>."

    return module


@pytest.fixture
def classes(short):
    return lambda ontology: sorted(t.split()[0] for t in short(ontology) if t.endswith(" Class"))


def catalog(entries):
    return f'<catalog xmlns="urn:oasis:names:tc:entity:xmlns:xml:catalog">{entries}</catalog>'


def test_a_catalog_with_a_cycle(read, write, server, module, classes, tmp_path):
    root = write("o/root.ttl", module("a", "b"))
    write("o/parts/x y.ttl", module("b", "c"))
    write("o/more/c", module("c", "a", OWL))
    entries = f"""<group xml:base="parts/"><uri name="{server.url}/b" uri="x%20y.ttl"/></group>
        <rewriteURI uriStartString="{server.url}/" rewritePrefix="more/"/>"""
    write("o/catalog-v001.xml", catalog(entries))
    ontology = read(root)
    assert classes(ontology) == ["a", "b", "c"]
    assert ontology.iri == f"{server.url}/a"
    assert [entry.get("imported") for entry in ontology.sources] == [None, True, True]
    assert server.requests == []


def test_files_beside_the_input(read, write, module, classes):
    root = write("root.ttl", module("a", "b", "c.owl", "d.owl"))
    write("any name.ttl.gz", gzip.compress(module("b").encode()))
    write("imports/c.owl", module("renamed"))
    write("d.owl", module("namesake"))
    write("the real one.ttl", module("d.owl"))
    write("bystander.ttl", module("bystander", "b"))
    write("broken.ttl", module("b")[:-5])
    assert classes(read(root)) == ["a", "b", "d.owl", "renamed"]


def test_relative_imports_and_imports_among_the_inputs(read, write, module, classes, tmp_path):
    write("other/b.obo", "format-version: 1.2\n[Term]\nid: B:1\n")
    root = write("o/a.obo", "format-version: 1.2\nimport: ../other/b.obo\n[Term]\nid: A:1\n")
    assert classes(read(root)) == ["A_1", "B_1"]
    files = [write("x/1.ttl", module("a", "b")), write("y/2.ttl", module("b"))]
    assert classes(read(files)) == ["a", "b"]
    assert classes(read(write("z/3.ttl", module("c", files[1].as_uri())))) == ["b", "c"]


def test_imports_within_an_archive(read, write, server, module, classes, tmp_path):
    write("o/root.ttl", module("a", "b.owl", "c"))
    write("o/b.owl", module("renamed"))
    write("o/parts/x.ttl", module("moved"))
    write("o/catalog-v001.xml", catalog(f'<uri name="{server.url}/c" uri="parts/x.ttl"/>'))
    ontology = read(shutil.make_archive(tmp_path / "o", "zip", tmp_path / "o"))
    assert classes(ontology) == ["a", "moved", "renamed"]
    assert len(ontology.table) == 8 and len(ontology.sources) == 1


def test_a_missing_import(read, write, server, module, classes):
    root = write("b.ttl", module("a", "b.ttl"))
    server.pages = {"/b.ttl": module("b.ttl", "c"), "/c": module("c", "a")}
    with pytest.raises(InputError, match=r"(?s)/b\.ttl \(imported by.*fetch.*--imports skip"):
        read(root)
    ontology = read(root, imports="skip")
    assert list(ontology.skipped) == [f"the import {server.url}/b.ttl"]
    assert server.requests == []
    assert classes(read(root, imports="fetch")) == ["a", "b.ttl", "c"]
    del server.pages["/c"]
    with pytest.raises(InputError, match=r"/c: the server answered 404.*imported by"):
        read(root, imports="fetch")


def test_a_catalog_reaches_the_network_only_when_asked(read, write, server, module, classes):
    root = write("root.ttl", module("a", "b"))
    write("catalog-v001.xml", catalog(f'<uri name="{server.url}/b" uri="{server.url}/moved"/>'))
    server.pages["/moved"] = module("b")
    assert classes(read(root, imports="skip")) == ["a"] and server.requests == []
    assert classes(read(root, imports="fetch")) == ["a", "b"]


def test_a_download_or_an_archive_cannot_import_a_local_file(read, write, server, module, tmp_path):
    text = server.pages["/a"] = module("a", write("private.ttl", module("private")).as_uri())
    archive = shutil.make_archive(tmp_path / "o", "zip", write("o/a.ttl", text).parent)
    for source in (f"{server.url}/a", archive):
        with pytest.raises(InputError, match="Cannot find 1 import"):
            read(source, imports="fetch")


def test_vocabularies_of_annotation_need_no_file(read, write, module, classes):
    imports = "http://www.w3.org/2004/02/skos/core", "https://purl.org/dc/terms/"
    ontology = read(write("a.ttl", module("a", *imports)))
    assert classes(ontology) == ["a"] and not ontology.skipped


@pytest.mark.parametrize(
    "declaration",
    [
        f"@prefix o: <urn:b> .\no: a <{OWL}Ontology> .",
        f'<r:RDF xmlns:r="{RDF}" xmlns="{OWL}" xml:base="urn:b"><Ontology r:about=""/></r:RDF>',
        f'<!DOCTYPE r [<!ENTITY b "urn:b">]><Ontology xmlns:r="{RDF}" xmlns="{OWL}" r:about="&b;"/>',
        "Ontology(<urn:b>)",
        "ontology: urn:b\n[Term]\nid: B:1\n",
    ],
)
def test_the_search_parses_only_the_file_that_declares_the_import(
    read, write, module, monkeypatch, declaration
):
    root = write("root.ttl", module("a", "urn:b"))
    write("1.ttl", module("importer", "urn:c", "urn:b"))
    write("2.ttl", "@prefix b: <urn:b#> . b:x <urn:p> <urn:b#y> .")
    write("3.owl", f'<r:RDF xmlns:r="{RDF}" xmlns:b="urn:b#"><b:C r:about="urn:b#x"/></r:RDF>')
    write("4.owl", declaration)
    parsed, parse = [], loading.parse
    monkeypatch.setattr(
        loading, "parse", lambda c, *rest: parsed.append(c.file.name[-5:]) or parse(c, *rest)
    )
    assert len(read(root).sources) == 2 and parsed == ["t.ttl", "4.owl"]
