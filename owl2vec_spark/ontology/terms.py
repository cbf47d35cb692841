"""One spelling for IRIs, blank nodes and literals, whichever parser made them."""

import re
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


def normalise(table: pa.Table, document: int) -> pa.Table:
    """The table with tidy terms, and blank nodes that no other document's table holds."""
    batches = [_tidy(batch) for batch in table.to_batches() if batch.num_rows]
    return _number_blank_nodes(pa.Table.from_batches(batches, schemas.TRIPLES), f"_:d{document}b")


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


def _number_blank_nodes(table: pa.Table, prefix: str) -> pa.Table:
    """Parsers draw labels at random, so number the nodes in the order in which they appear."""
    subjects, values = table["subject"].chunks, table["object"].chunks
    masks = [pc.starts_with(chunk, "_:") for chunk in subjects] + [
        pc.and_(pc.starts_with(chunk, "_:"), pc.is_null(datatype))
        for chunk, datatype in zip(values, table["datatype"].chunks, strict=True)
    ]
    chunks = subjects + values
    labels = pa.chunked_array(map(pc.filter, chunks, masks), pa.string()).combine_chunks()
    if not len(labels):
        return table
    numbers = labels.dictionary_encode().indices.cast(pa.string())
    labels, start = pc.binary_join_element_wise(prefix, numbers, ""), 0
    for index, mask in enumerate(masks):
        if count := pc.sum(mask).as_py():
            chunks[index] = pc.replace_with_mask(chunks[index], mask, labels.slice(start, count))
            start += count
    table = table.set_column(0, "subject", pa.chunked_array(chunks[: len(subjects)]))
    return table.set_column(2, "object", pa.chunked_array(chunks[len(subjects) :]))
