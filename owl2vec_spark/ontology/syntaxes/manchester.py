"""OWL 2 Manchester syntax."""

import re

from owl2vec_spark.data.namespaces import OWL, RDF, RDFS, XSD
from owl2vec_spark.ontology.content import Content
from owl2vec_spark.ontology.document import Document, Unreadable
from owl2vec_spark.ontology.syntaxes import horned
from owl2vec_spark.ontology.syntaxes.nesting import MAX_NESTING, STRING_IRI_OR_COMMENT, TOO_DEEP
from owl2vec_spark.ontology.syntaxes.plain import (
    ANY_NAME,
    VALUE,
    PlainStatements,
    blanked,
)

# OWL 2 lets a document use these without declaring them. On the first line, they move no other.
_PREFIXES = (
    f"Prefix: owl: <{OWL}> Prefix: rdf: <{RDF}> Prefix: rdfs: <{RDFS}> Prefix: xsd: <{XSD}> "
)
_DEEPER = (b"some", b"only", b"min", b"max", b"exactly", b"not", b"inverse")
_STRUCTURE = rb"([(),]|(?<![\w:-])(?:%b|and|or|[A-Z]\w+:)(?![\w:-]))" % b"|".join(_DEEPER)
_OPAQUE = rb"(?:%b)(?:\s*+(?:\^\^\s*+(?:<[^>]*+>|[\w:.-]*+)|@[\w-]*+))?" % STRING_IRI_OR_COMMENT
# Horned-OWL takes the `and` of `r max 1 and B` for the restriction's filler.
_NO_FILLER = re.compile(
    rb"""(?<![^\s(,])((?:inverse\s*\([^()]*\)|(?:inverse\s+)?(?:<[^<>\s]*+>|[^\s(),<"#]++))"""
    rb"\s+(?:min|max|exactly)\s+\d+)(?=\s+(?:and|or)[\s(])|" + STRING_IRI_OR_COMMENT
)
_PIECES = {
    b"name": ANY_NAME,
    b"frame": rb"Class|Individual|Datatype|ObjectProperty|DataProperty|AnnotationProperty",
    b"pair": rb"%b\s+%b" % (ANY_NAME, VALUE),
    b"value": VALUE,
    # A list of annotations that a keyword follows is the frame's own, and not that of an axiom.
    b"end": rb"(?:\s++(?=[A-Z]\w+:\s)|\s*+\Z)",
}
_ANNOTATION = _PIECES[b"annotation"] = (
    rb"(?:Annotations:\s+%(pair)b(?:\s*,\s*%(pair)b)*+\s+)?+(%(name)b)\s+(%(value)b)" % _PIECES
)
_PLAIN = (
    rb"(?<!\S)(?:(?P<frame>%(frame)b):\s+(?:(?P<subject>%(name)b)%(end)b)?"
    rb"|SubClassOf:\s+(?P<parents>%(name)b(?:\s*,\s*%(name)b)*+)%(end)b"
    rb"|Annotations:\s+(?P<own>%(annotation)b(?:\s*,\s*%(annotation)b)*+)%(end)b)|" % _PIECES
) + STRING_IRI_OR_COMMENT


def read(content: Content, document: Document) -> None:
    (data, plain), base = _without_plain(content.text()), content.file.base
    _check_nesting(data)
    if re.search(rb"\sthat\s", data):  # Another word for `and`, which Horned-OWL lacks.
        that = rb"(?<=\s)(that)(?=\s)|" + STRING_IRI_OR_COMMENT
        data = re.sub(that, lambda found: b"and" if found[1] else found[0], data)
    if re.search(rb"\s\d+\s+(and|or)[\s(]", data):
        data = _NO_FILLER.sub(lambda found: b"(%b)" % found[1] if found[1] else found[0], data)
    horned.read(_PREFIXES.encode() + data, base, document, "omn", "Manchester syntax", typed=False)
    plain.state(document, declare_properties=False)


def _without_plain(data: bytes) -> tuple[bytes, PlainStatements]:
    plain, subject, frame = PlainStatements(data), None, None
    annotation, name = re.compile(_ANNOTATION), re.compile(ANY_NAME)

    def cut_out(found: re.Match[bytes]) -> bytes:
        nonlocal subject, frame
        if found["frame"]:
            frame, subject = found.group("frame", "subject")
        elif subject and (own := found["own"]):
            plain.annotations += [(subject, *pair) for pair in annotation.findall(own)]
            return blanked(found[0])
        elif subject and frame == b"Class" and (parents := found["parents"]):
            plain.parents += [(subject, parent) for parent in name.findall(parents)]
            return blanked(found[0])
        return found[0]

    return re.sub(_PLAIN, cut_out, data), plain


def _check_nesting(data: bytes) -> None:
    """Brackets alone do not tell the depth: `r some r some …` and annotations nest without any."""
    bare = re.sub(_OPAQUE, lambda part: b" " if part[0].startswith(b"#") else b" x ", data)
    pieces = re.split(_STRUCTURE, bare)
    depth, outer, annotations = 0, [0], 0
    for before, token in zip(pieces[::2], pieces[1::2], strict=False):
        if annotations and (terms := len(before.split())):
            # An annotation is two terms. More in a row belong to the lists around its own.
            annotations = max(0, annotations - (terms - 1) // 2) if token == b"," else 0
        if token == b"(":
            depth += 1
            outer.append(depth)
        elif token == b")":
            depth = outer.pop() - 1 if len(outer) > 1 else 0
        elif token in _DEEPER:
            depth += 1
        else:
            depth = outer[-1]
            annotations += token == b"Annotations:"
        if depth + annotations > MAX_NESTING:
            raise Unreadable(TOO_DEEP)
