"""Folders, globs, archives and URLs."""

import bz2
import gzip
import hashlib
import io
import lzma
import tarfile
import time
import zipfile

import pytest

from owl2vec_spark.config.settings import ReadingSettings
from owl2vec_spark.errors import InputError
from owl2vec_spark.ontology import archives, download, hash_sources
from owl2vec_spark.ontology.syntaxes import readers as syntaxes


def triple(name):
    return f"<urn:x#{name}> <urn:x#p> _:same .\n"


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def tarred(data):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:gz") as archive:
        (entry := tarfile.TarInfo("o/a.ttl")).size = len(data)
        archive.addfile(entry, io.BytesIO(data))
    return file.getvalue()


PACKERS = [gzip.compress, bz2.compress, lzma.compress, tarred, lambda d: zipped({"download": d})]


def test_every_format_has_a_reader():
    choices = ReadingSettings.__dataclass_fields__["format"].metadata["choices"]
    assert set(choices) == set(syntaxes.READERS)


@pytest.mark.parametrize("pack", PACKERS)
def test_archives_whole_and_cut_off(read, write, short, pack):
    data = pack(triple("a").encode())
    ontology = read(path := write("a.owl", data))
    assert short(ontology) == {"a p _"}
    assert ontology.sources == [{"path": str(path), "sha256": hashlib.sha256(data).hexdigest()}]
    with pytest.raises(InputError, match=r"a\.owl: the .*archive is cut off"):
        read(write("a.owl", data[:-5]))


def test_an_archive_is_read_like_a_folder(read, write, short):
    members = {"o/a.ttl": triple("a"), "o/b/b.nt": triple("b"), "README.md": "?"}
    members |= {"__MACOSX/o/._a.ttl": "?", "o/catalog-v001.xml": "<catalog/>"}
    assert short(read(write("o.zip", zipped(members)))) == {"a p _", "b p _"}
    with pytest.raises(InputError, match=r"o\.zip!/o/c\.owl: the file is empty"):
        read(write("o.zip", zipped(members | {"o/c.owl": ""})))


def test_expansion_is_limited(read, write, monkeypatch):
    monkeypatch.setattr(archives, "ALWAYS_ALLOWED", 2**20)
    with pytest.raises(InputError, match="500 times its size"):
        read(write("a.bz2", bz2.compress(b" " * 2**21)))


def test_folders_globs_and_lists(read, write, short, tmp_path):
    paths = [write(f"{name}.ttl", triple(name[-1])) for name in ("a", "[b]/b", "deep/er/c", "d")]
    write("notes.txt", "not an ontology")
    write(".hidden.ttl", "not an ontology")
    assert short(read(tmp_path)) == {"a p _", "d p _"}
    assert short(read(f"{tmp_path}/*/b.t?l")) == short(read(paths[1])) == {"b p _"}
    assert short(read(f"file:{tmp_path}/**/*.ttl")) == {f"{name} p _" for name in "abcd"}
    source = [paths[3], tmp_path]
    assert hash_sources(None, source) == read(source).sources
    assert [entry["path"] for entry in read(source).sources] == [str(paths[3]), str(paths[0])]


def test_files_share_no_blank_node_unless_they_are_the_parts_of_one(read, write):
    separate = [write(f"{name}.nt", triple(name)) for name in "ab"]
    assert len(read(separate).table["object"].unique()) == 2
    parts = [write(f"out/part-0000{n}.txt", text) for n, text in enumerate(map(triple, "ab"))]
    write("out/part-00002.txt", "")
    write("out/_SUCCESS", "")
    assert len(read(parts[0].parent).table["object"].unique()) == 1


@pytest.mark.parametrize(
    ("name", "cause"),
    [("gone.owl", "no such file"), ("*.owl", "no file matches"), ("", "holds no")],
)
def test_nothing_there(read, tmp_path, name, cause):
    for action in (read, lambda source: hash_sources(None, source)):
        with pytest.raises(InputError, match=f"{tmp_path}.*{cause}"):
            action(tmp_path / name)


def answer(status, headers, body=b""):
    def respond(handler):
        handler.send_response(status)
        for header in headers.items():
            handler.send_header(*header)
        handler.end_headers()
        handler.wfile.write(body)

    return respond


def test_a_url_with_a_redirect_and_a_key(read, short, server):
    server.pages = {"/purl": answer(302, {"Location": "/a.owl"}), "/a.owl": triple("a")}
    ontology = read(f"{server.url}/purl?apikey=secret")
    assert short(ontology) == {"a p _"}
    assert server.requests == ["/purl?apikey=secret", "/a.owl"]
    assert ontology.sources == hash_sources(None, f"{server.url}/purl")
    assert "secret" not in str(ontology.sources)


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        (None, "answered 404"),
        ("<html><body>Sign in</body></html>", "HTML page"),
        (answer(200, {"Content-Length": "999"}, triple("a").encode()), "cut off after"),
        (answer(200, {"Transfer-Encoding": "chunked"}, b"3\r\nabc\r\n"), "cut off after"),
        (answer(302, {"Location": "/a.owl"}), "answered 302"),
        (lambda handler: time.sleep(0.3), "no answer within 0.1 seconds"),
    ],
)
def test_failed_downloads(read, server, monkeypatch, page, cause):
    if "no answer" in cause:
        monkeypatch.setattr(download, "TIMEOUT_SECONDS", 0.1)
    server.pages["/a.owl"] = page
    with pytest.raises(InputError, match=rf"/a\.owl: .*{cause}"):
        read(f"{server.url}/a.owl")


def test_a_download_is_tried_again_while_the_failure_may_pass(read, short, server):
    cut_off = answer(200, {"Content-Length": "999"}, triple("b").encode() * 2)
    answers = iter([answer(503, {}), cut_off, answer(200, {}, triple("a").encode())])
    server.pages = {"/a": lambda handler: next(answers)(handler), "/busy": answer(503, {})}
    assert short(read(f"{server.url}/a")) == {"a p _"}
    for page in ("busy", "gone"):
        with pytest.raises(InputError, match="answered"):
            read(f"{server.url}/{page}")
    assert server.requests == ["/a"] * 3 + ["/busy"] * 4 + ["/gone"]


def test_urls_that_differ_in_their_query_share_no_blank_node(read, server):
    server.pages["/o"] = lambda handler: answer(200, {}, triple(handler.path[-1]).encode())(handler)
    assert len(read([f"{server.url}/o?id={name}" for name in "ab"]).table["object"].unique()) == 2
