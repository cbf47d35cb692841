"""A module for each syntax, whose readers take bytes and a base IRI and give a `Document`."""

import codecs
import importlib
import re

from owl2vec_spark.data.namespaces import RDF
from owl2vec_spark.ontology.document import Document, Unreadable

# A reader is imported when it is needed, and its libraries with it.
READERS = {
    "rdfxml": ("rdfxml", "read"),
    "turtle": ("turtle", "read"),
    "trig": ("turtle", "read_trig"),
    "ntriples": ("ntriples", "read"),
    "nquads": ("ntriples", "read_quads"),
    "jsonld": ("jsonld", "read"),
    "owlxml": ("owlxml", "read"),
    "functional": ("functional", "read"),
    "manchester": ("manchester", "read"),
    "obo": ("obo", "read"),
    "obographs": ("obographs", "read"),
    "parquet": ("tabular", "read_parquet"),
    "csv": ("tabular", "read_csv"),
}
HEAD_BYTES = 2**18

# The syntaxes that their first lines cannot tell from Turtle, or from plain text.
_BY_EXTENSION = {"nt": "ntriples", "nq": "nquads", "trig": "trig", "csv": "csv", "tsv": "csv"}
# XML states its own encoding, and Parquet has none.
_NOT_UTF8 = ("rdfxml", "owlxml", "parquet")
_XML = rb"<[?!]|<[\w.:-]+\s+[\w.:-]+\s*=|<\w+>\s*<\w+>[^<]*</|(\xff\xfe|\xfe\xff\0|\0)<|<\0"
_OPENINGS = {
    "functional": rb"(Prefix|Ontology)\s*\(",
    "manchester": rb"(Prefix|Ontology|Import|Class|ObjectProperty|DataProperty|Individual):[\s<]",
    "obo": rb"(?is)(?=[\w-]+\s*:|\[\w+\])(.*?[\r\n])??[ \t]*"
    rb"(format-version\s*:|\[(Term|Typedef|Instance)\])",
}


def parse(data: bytes, name: str, base: str, syntax: str | None = None) -> Document:
    """The triples in a file's content, which is in the given syntax or else in the one it shows."""
    data = data.removeprefix(codecs.BOM_UTF8)
    _refuse_stand_ins(data[:HEAD_BYTES].lstrip(), len(data))
    syntax = syntax or detect(data, name)
    if syntax not in _NOT_UTF8 and not data.isascii():
        try:
            data.decode()
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise Unreadable(f"line {line} is not UTF-8 text. Save the file as UTF-8") from error
    module, reader = READERS[syntax]
    return getattr(importlib.import_module(f"{__package__}.{module}"), reader)(data, base)


def detect(data: bytes, name: str) -> str:
    """A file's syntax. Its name says little, since `.owl` is used for all of them."""
    head = data[:HEAD_BYTES].lstrip()
    if head.startswith(b"PAR1"):
        return "parquet"
    if re.match(_XML, head):
        return _xml_syntax(data)
    if re.match(rb'(\[\s*)?\{\s*["}]', head):
        if re.search(rb'"graphs"\s*:\s*\[', head):
            return "obographs"
        if re.search(rb'"@(context|id|graph)"', data):
            return "jsonld"
        raise Unreadable("it is JSON, but neither JSON-LD nor OBO Graphs")
    extension = re.sub(r"\.(gz|bz2|xz)$", "", name.lower()).rpartition(".")[2]
    if _BY_EXTENSION.get(extension) == "csv":
        return "csv"
    head = re.sub(rb"\A(\s|[#!][^\r\n]*)*+", b"", head)
    for syntax, opening in _OPENINGS.items():
        if re.match(opening, head):
            return syntax
    if re.match(rb"(?i)@?(prefix|base)\b", head) and extension != "trig":
        return "turtle"
    return _BY_EXTENSION.get(extension, "turtle")


def _refuse_stand_ins(head: bytes, size: int) -> None:
    """What a failed download or checkout leaves in a file's place."""
    if not head and size <= HEAD_BYTES:
        raise Unreadable("the file is empty")
    if head.startswith(b"version https://git-lfs"):
        raise Unreadable("it is a Git LFS pointer, not the file itself. Run `git lfs pull`")
    if re.match(
        rb"(?is)(?><\?xml.*?\?>|<!--.*?-->|\s)*+<(!doctype\s+html|html|head|body)[\s>]", head
    ):
        raise Unreadable("it is an HTML page, not an ontology. Download the raw file")


def _xml_syntax(data: bytes) -> str:
    from owl2vec_spark.ontology.syntaxes.xml import root_of

    if (root := root_of(data)) is None:
        return "rdfxml"  # whose reader says what is wrong with the XML
    name = root.tag.rpartition("}")[2]
    if name == "Ontology" and root.get(f"{{{RDF}}}about") is None:
        return "owlxml"
    if RDF not in root.nsmap.values():
        raise Unreadable(f"it is XML with the root element <{name}>, not RDF/XML or OWL/XML")
    return "rdfxml"
