"""Terms as integers, in an order that depends on the terms alone.

Each range sorts and counts its terms. A node's id is its place there plus the earlier counts.
"""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data import schemas
from owl2vec_spark.data.arrays import Ints, contiguous, offsets
from owl2vec_spark.data.graph import checksums, with_names
from owl2vec_spark.graph.expressions import BLANK, KEYWORD, LITERAL
from owl2vec_spark.graph.tables import (
    Is,
    among,
    begins,
    distinct,
    encoded,
    has,
    in_order,
    stacked,
    strings,
    unstacked,
    where,
)
from owl2vec_spark.spark.datasets import Part
from owl2vec_spark.text.tokenizers import name_as_label

_KINDS = ("literal", "keyword", "blank", "class", "individual", "property", "other")


def number_nodes(
    part: Part,
    questions: pa.Table,
    facts: pa.Table,
    labels: pa.Table,
    texts: pa.Table,
    aliases: pa.Table,
    properties: set[str],
) -> dict[str, Any]:
    """This range's nodes, which are its entities and whatever some row holds, and their text."""
    columns = [table[0] for table in (questions, facts, labels, texts, aliases)]
    terms, codes = encoded(stacked(*columns))
    asked, has_flags, labelled, described, aliased = unstacked(codes, columns)
    flags, label = np.zeros(len(terms), np.int16), np.full(len(terms), -1)
    flags[has_flags], label[labelled] = np.asarray(facts["flags"]), np.arange(len(labels))
    is_entity = flags & Is.ENTITY > 0
    used = np.flatnonzero(is_entity | (np.bincount(asked, minlength=len(terms)) > 0))
    used = used[np.asarray(pc.sort_indices(terms.take(used)))]
    place = np.full(len(terms), -1, np.int32)
    place[used] = np.arange(len(used))
    given = labels["object"].take(pa.array(label[used], mask=label[used] < 0))
    nodes = _nodes(pa.table({"name": terms.take(used), "flags": flags[used]}), given, properties)

    texts = where(texts.set_column(0, "node", pa.array(place[described])), place[described] >= 0)
    is_label = pc.equal(
        pc.utf8_trim_whitespace(texts["object"]), nodes["label"].take(texts["node"])
    )
    keys = ["node", "role", "object"]
    texts = (
        texts.filter(pc.invert(is_label))
        .group_by(keys, use_threads=False)
        .aggregate([("exact", "any")])
    )
    aliases = pa.table(
        [aliases["alias"], place[aliased], aliases["relation"]], schema=schemas.ALIASES
    )
    owner = np.full(len(asked), part.number, np.int32)
    numbers = pa.table({"name": questions["name"], "owner": owner, "place": place[asked]})
    return {
        "numbers": part.to(numbers, np.asarray(questions["asker"])),
        "nodes": nodes,
        "annotations": in_order(
            pa.table(texts.select([*keys, "exact_any"]).columns, schema=schemas.ANNOTATIONS)
        ),
        "aliases": in_order(distinct(aliases.filter(is_entity[aliased])), "node"),
        "size": len(nodes),
    }


def _nodes(facts: pa.Table, given: pa.ChunkedArray, properties: set[str]) -> pa.Table:
    terms, labelled = contiguous(facts["name"]), np.array(pc.is_valid(given), bool)
    marks = [begins(terms, mark) for mark in (LITERAL, KEYWORD, BLANK)]
    tests = [*marks, has(facts, Is.CLASS), has(facts, Is.INDIVIDUAL), among(terms, properties)]
    kinds = pa.array(_KINDS).take(np.select(tests, range(len(tests)), len(tests)))
    names, unlabelled = _unmarked(terms), ~(labelled | marks[0] | marks[2])
    labels = pc.coalesce(pc.utf8_trim_whitespace(given), pc.if_else(marks[2], "", names))
    made = strings(map(name_as_label, pc.filter(names, unlabelled).to_pylist()))
    labels = pc.replace_with_mask(contiguous(labels), pa.array(unlabelled), made)
    live = has(facts, Is.ENTITY) & ~has(facts, Is.LEFT_OUT)
    flags = [labelled, has(facts, Is.DECLARED), has(facts, Is.DEPRECATED), live, live]
    return pa.table([names, kinds, labels, *flags], schema=schemas.NODES)


def _unmarked(terms: pa.Array) -> pa.Array:
    marked = pa.array(begins(terms, LITERAL, KEYWORD))
    bare = pc.utf8_replace_slice(pc.filter(terms, marked), 0, 1, "")
    return pc.replace_with_mask(terms, marked, bare)


def number_rows(
    part: Part,
    numbers: pa.Table,
    edges: pa.Table,
    links: pa.Table,
    sentences: pa.Table,
    nodes: pa.Table,
    annotations: pa.Table,
    aliases: pa.Table,
    starts: list[int],
) -> dict[str, Any]:
    """This range's part of each of the graph's tables."""
    ids = np.array(starts, np.int32)[np.asarray(numbers["owner"])] + np.asarray(numbers["place"])
    ids, firsts = np.unique(ids, return_index=True)
    terms = contiguous(numbers["name"].take(firsts))
    tokens = contiguous(sentences["tokens"])
    columns = [*edges.columns, *links.columns[:3], tokens.flatten()]
    found = np.asarray(pc.index_in(stacked(*columns), terms))
    *ends, words = unstacked(found, columns)
    # Places among the terms sort as their ids do.
    edges = in_order(distinct(pa.table(ends[:3], schema=schemas.NODE_EDGES)))
    links = in_order(distinct(pa.table([*ends[3:], links["via"]], schema=schemas.LINKS)))

    def with_ids(table: pa.Table) -> pa.Table:
        numbered = [ids[np.asarray(column)] for column in table.columns[:3]]
        return pa.table([*numbered, *table.columns[3:]], schema=table.schema)

    def shifted(table: pa.Table) -> pa.Table:
        node = pc.add(table["node"], pa.scalar(starts[part.number], pa.int32()))
        return table.set_column(table.column_names.index("node"), "node", node)

    tables = {
        "edges": with_ids(edges),
        "links": with_ids(links),
        "axioms": _sorted_sentences(np.asarray(tokens.value_lengths()), ids[words]),
        "annotations": shifted(annotations),
        "aliases": shifted(aliases),
    }
    return {
        **tables,
        "named_edges": with_names(edges, _unmarked(terms)),
        "checksums": checksums({"nodes": nodes, **tables}, starts[part.number]),
    }


def _sorted_sentences(lengths: Ints, tokens: Ints) -> pa.Table:
    bounds = offsets(lengths)
    # As big-endian bytes, lists of numbers sort as strings do.
    buffers = [None, pa.py_buffer(4 * bounds), pa.py_buffer(tokens.astype(">i4").tobytes())]
    order = pc.sort_indices(pa.Array.from_buffers(pa.large_binary(), len(bounds) - 1, buffers))
    lists = pa.ListArray.from_arrays(bounds.astype(np.int32), tokens)
    return pa.table([lists.take(order)], schema=schemas.AXIOMS)
