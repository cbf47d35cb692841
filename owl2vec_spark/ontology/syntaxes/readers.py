"""A module for each syntax, whose reader fills a `Document` from a file's `Content`."""

import importlib
import re

from owl2vec_spark.data.namespaces import RDF
from owl2vec_spark.ontology.content import HEAD_BYTES, Content
from owl2vec_spark.ontology.document import Document, Unreadable
from owl2vec_spark.ontology.sources import table_folder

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
    "csv": ("delimited", "read"),
}

# The syntaxes that their first lines cannot tell from Turtle, or from plain text.
_BY_EXTENSION = {"nt": "ntriples", "nq": "nquads", "trig": "trig", "csv": "csv", "tsv": "csv"}
_XML = rb"<[?!]|<[\w.:-]+\s+[\w.:-]+\s*=|<\w+>\s*<\w+>[^<]*</|(\xff\xfe|\xfe\xff\0|\0)<|<\0"
_OPENINGS = {
    "functional": rb"(Prefix|Ontology)\s*\(",
    "manchester": rb"(Prefix|Ontology|Import|Class|ObjectProperty|DataProperty|Individual):[\s<]",
    "obo": rb"(?is)(?=[\w-]+\s*:|\[\w+\])(.*?[\r\n])??[ \t]*"
    rb"(format-version\s*:|\[(Term|Typedef|Instance)\])",
}


def read(content: Content, document: Document, syntax: str | None = None) -> None:
    module, reader = READERS[syntax_of(content, syntax)]
    getattr(importlib.import_module(f"{__package__}.{module}"), reader)(content, document)


def syntax_of(content: Content, given: str | None = None) -> str:
    """The given syntax, or the one that a file shows. Its name says little: `.owl` may be any."""
    head, name = content.head.lstrip(), content.file.name
    _refuse_stand_ins(head, len(content.head))
    if given:
        return given
    if head.startswith(b"PAR1"):
        return "parquet"
    if re.match(_XML, head):
        return _xml_syntax(content)
    if re.match(rb'(\[\s*)?\{\s*["}]', head):
        if re.search(rb'"graphs"\s*:\s*\[', head):
            return "obographs"
        if any(re.search(rb'"@(context|id|graph)"', block) for block in content.blocks(b",")):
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
    return _BY_EXTENSION.get(
        extension, "nquads" if table_folder(name) and extension != "ttl" else "turtle"
    )


def _refuse_stand_ins(head: bytes, size: int) -> None:
    """What a failed download or checkout leaves in a file's place."""
    if not head and size < HEAD_BYTES - 3:
        raise Unreadable("the file is empty")
    if head.startswith(b"version https://git-lfs"):
        raise Unreadable("it is a Git LFS pointer, not the file itself. Run `git lfs pull`")
    if re.match(
        rb"(?is)(?><\?xml.*?\?>|<!--.*?-->|\s)*+<(!doctype\s+html|html|head|body)[\s>]", head
    ):
        raise Unreadable("it is an HTML page, not an ontology. Download the raw file")


def _xml_syntax(content: Content) -> str:
    from owl2vec_spark.ontology.syntaxes.xml import root_of

    if (root := root_of(content)) is None:
        return "rdfxml"  # whose reader says what is wrong with the XML
    name = root.tag.rpartition("}")[2]
    if name == "Ontology" and root.get(f"{{{RDF}}}about") is None:
        return "owlxml"
    if RDF not in root.nsmap.values():
        raise Unreadable(f"it is XML with the root element <{name}>, not RDF/XML or OWL/XML")
    return "rdfxml"
