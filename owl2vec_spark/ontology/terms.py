"""One spelling for IRIs, blank nodes and literals, whichever parser made them."""

import re
from collections.abc import Callable
from urllib.parse import quote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data import schemas
from owl2vec_spark.data.namespaces import RDF, XSD

STRING = XSD + "string"
LANG_STRING = RDF + "langString"
_PLAIN_LITERAL = RDF + "PlainLiteral"

# What Python's str.split() splits at, in RE2's spelling.
_WHITE_SPACE = r"[\x09-\x0d\x1c-\x20\x85\p{Z}]"


def normalise(batch: pa.RecordBatch, scope: str) -> pa.RecordBatch:
    """Triples with tidy terms, and with blank nodes that no other scope holds."""
    return relabel(_tidy(batch), lambda labels: pc.binary_replace_slice(labels, 2, 2, f"{scope}_"))


def relabel(batch: pa.RecordBatch, rename: Callable[[pa.Array], pa.Array]) -> pa.RecordBatch:
    """Triples in which `rename` has been applied to the labels of blank nodes, row by row."""
    columns = batch.columns
    in_subject = pc.starts_with(columns[0], "_:")
    in_object = pc.and_(pc.starts_with(columns[2], "_:"), pc.is_null(columns[3]))
    # Not `true_count`, which crashes pyarrow 14.
    subjects = np.count_nonzero(in_subject)
    if not subjects + np.count_nonzero(in_object):
        return batch
    labels = pa.concat_arrays([columns[0].filter(in_subject), columns[2].filter(in_object)])
    rows = np.concatenate([np.asarray(pc.indices_nonzero(it)) for it in (in_subject, in_object)])
    order = np.argsort(rows, kind="stable")
    labels = rename(labels.take(order)).take(np.argsort(order, kind="stable"))
    columns[0] = pc.replace_with_mask(columns[0], in_subject, labels[:subjects])
    columns[2] = pc.replace_with_mask(columns[2], in_object, labels[subjects:])
    return pa.RecordBatch.from_arrays(columns, schema=schemas.TRIPLES)


def text_bytes(strings: pa.StringArray) -> np.ndarray:
    """The bytes of all the strings, end to end, without a copy."""
    _, offsets, data = strings.buffers()
    ends = np.frombuffer(offsets, np.int32)[[strings.offset, strings.offset + len(strings)]]
    return np.frombuffer(data or b"", np.uint8)[ends[0] : ends[1]]


def _tidy(batch: pa.RecordBatch) -> pa.RecordBatch:
    subject, predicate, value, datatype, language = batch.columns
    if pc.any(plain := pc.equal(datatype, _PLAIN_LITERAL)).as_py():
        # OWL 2 writes "text@tag"^^rdf:PlainLiteral, and "text@" where there is no tag.
        plain = pc.fill_null(plain, False)
        parts = pc.extract_regex(value, r"(?s)^(?P<text>.*)@(?P<tag>[\w-]*)$")
        split = pc.and_(plain, pc.is_valid(parts))
        value = pc.if_else(split, parts.field("text"), value)
        language = pc.if_else(split, parts.field("tag"), language)
        datatype = pc.if_else(plain, STRING, datatype)
    if language.null_count < len(language):
        language = pc.replace_substring(
            pc.ascii_lower(pc.ascii_trim_whitespace(language)), "_", "-"
        )
        untagged = pc.fill_null(pc.equal(language, ""), False)
        language = pc.if_else(untagged, None, language)
        datatype = pc.if_else(untagged, STRING, datatype)
        datatype = pc.if_else(pc.is_valid(language), LANG_STRING, datatype)
    is_node = pc.is_null(datatype)
    nodes = value.filter(is_node)
    if (tidied := _without_white_space(nodes)) is not nodes:
        value = pc.replace_with_mask(value, is_node, tidied)
    subject, predicate = _without_white_space(subject), _without_white_space(predicate)
    columns = [subject, predicate, value, _without_white_space(datatype), language]
    return pa.RecordBatch.from_arrays(columns, schema=schemas.TRIPLES)


def _without_white_space(iris: pa.StringArray) -> pa.StringArray:
    """White space is dropped from the ends of an IRI and percent-encoded within it."""
    # As signed bytes, all that is not ASCII is below the space too.
    if not len(iris) or text_bytes(iris).view(np.int8).min(initial=127) > ord(" "):
        return iris
    spaced = pc.fill_null(pc.match_substring_regex(iris, _WHITE_SPACE), False)
    encoded = [
        re.sub(r"\s", lambda space: quote(space[0]), iri.strip())
        for iri in iris.filter(spaced).to_pylist()
    ]
    return pc.replace_with_mask(iris, spaced, pa.array(encoded, pa.string()))
