"""Annotations and named parents in functional and Manchester syntax, read without Horned-OWL.

They are most of a large file, and it takes several times as long over them. The patterns here match
only the plainest spelling. Whatever they do not match stays in the text for Horned-OWL to judge.
"""

import re
from functools import cache

from owl2vec_spark.data.namespaces import OWL, SUBCLASS_OF
from owl2vec_spark.ontology.document import Document, Unreadable
from owl2vec_spark.ontology.terms import STRING

_LOCAL = rb"\w[\w-]*+(?![^\s(),])"
NAME = rb"(?:<https?://[\w./#:~?=&+-]++>|(?:[A-Za-z][\w-]*+)?:%b)" % _LOCAL
# Manchester syntax may leave out the empty prefix.
ANY_NAME = rb"(?:%b|(?=[A-Za-z])%b)" % (NAME, _LOCAL)
_TEXT = rb'"(?:[^"\\\0-\x08\x0b-\x1f]++|\\["\\])*+"'
VALUE = rb"(?:%b(?:@[A-Za-z]{2,3}(?:-[A-Za-z]{2})?+|\^\^%b)?+|%b)" % (_TEXT, NAME, NAME)


class PlainStatements:
    """Collects those that are cut out of `data`, and states them once its prefixes are known."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self.annotations: list[tuple[bytes, ...]] = []  # subject, property and value
        self.parents: list[tuple[bytes, bytes]] = []  # child and parent

    def state(self, document: Document, declare_properties: bool) -> None:
        triples = document.triples

        @cache
        def iri(name: bytes) -> str:
            if name.startswith(b"<"):
                return name[1:-1].decode()
            prefix, _, local = name.decode().rpartition(":")
            if prefix not in document.prefixes:
                line = self._data.count(b"\n", 0, self._data.find(name)) + 1
                raise Unreadable(f"line {line} uses the undeclared prefix `{prefix}:`")
            return document.prefixes[prefix] + local

        for child, parent in self.parents:
            triples.add(iri(child), SUBCLASS_OF, triples.declare(iri(parent), OWL + "Class"))
        for subject, predicate, value in self.annotations:
            if not value.startswith(b'"'):
                triples.add(iri(subject), iri(predicate), iri(value))
                continue
            text, _, mark = value[1:].rpartition(b'"')
            text = re.sub(rb"\\(.)", rb"\1", text) if b"\\" in text else text
            datatype = iri(mark[2:]) if mark.startswith(b"^") else STRING
            language = mark[1:].decode() if mark.startswith(b"@") else None
            triples.add(iri(subject), iri(predicate), text.decode(), datatype, language)
        for predicate in dict.fromkeys(row[1] for row in self.annotations if declare_properties):
            triples.declare(iri(predicate), OWL + "AnnotationProperty")


def blanked(text: bytes) -> bytes:
    """What stands for a piece that is cut out, so that errors still name the right line."""
    return b"\n" * text.count(b"\n") or b" "
