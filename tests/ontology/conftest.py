import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from owl2vec_spark.ontology import download, read_ontology


@pytest.fixture(scope="session")
def read():
    """read_ontology, with no Spark."""
    return lambda source, **options: read_ontology(None, source, **options)


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture(scope="session")
def short():
    """An ontology's triples as text, with local names for IRIs and `_` for any blank node."""

    def name(term):
        return "_" if term.startswith("_:") else term.replace("#", "/").rpartition("/")[2]

    def line(row):
        tag = f"@{row['language']}" if row["language"] else ""
        value = f'"{row["object"]}"{tag}' if row["datatype"] else name(row["object"])
        return f"{name(row['subject'])} {name(row['predicate'])} {value}"

    return lambda ontology: {line(row) for row in ontology.table.to_pylist()}


@pytest.fixture
def server(monkeypatch):
    """A loopback web server. `pages` maps a path to text, or to a function of the handler."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "FIRST_PAUSE_SECONDS", 0)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site.requests.append(self.path)
            page = site.pages.get(self.path.partition("?")[0])
            if page is None:
                self.send_error(404)
            elif callable(page):
                page(self)
            else:
                self.send_response(200)
                self.end_headers()
                self.wfile.write(page.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as site:
        site.pages, site.requests = {}, []
        site.url = f"http://127.0.0.1:{site.server_port}"
        threading.Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
        yield site
        site.shutdown()
