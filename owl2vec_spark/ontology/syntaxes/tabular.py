"""Tables of triples, from Parquet, CSV or a DataFrame.

A table with a `datatype` column holds an ontology's triples. One without holds edges that were
projected elsewhere.
"""

import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from owl2vec_spark.data import schemas
from owl2vec_spark.data.namespaces import OBO, OBO_IN_OWL, RDFS, SKOS, SUBCLASS_OF, TYPE, expand
from owl2vec_spark.ontology.content import Content
from owl2vec_spark.ontology.document import Document, Unreadable
from owl2vec_spark.ontology.terms import STRING

_NAMES = {
    "subject": ("subject", "src", "head", "s", "source"),
    "predicate": ("predicate", "relationship", "relation", "rel", "p"),
    "object": ("object", "dst", "tail", "o", "target"),
    "datatype": ("datatype",),
    "language": ("language",),
    "negated": ("negated",),
}
IDENTIFIER = r"^<?([A-Za-z][\w+.-]*|_):\S+$"
_CURIE = re.compile(r"[A-Za-z][\w.-]*:[^\s/@]+")
BATCH_ROWS = 2**16
_HIERARCHY = {
    **dict.fromkeys(("is_a", "subClassOf", "biolink:subclass_of"), SUBCLASS_OF),
    **dict.fromkeys(("type", "biolink:type"), TYPE),
}
_TEXT_PREDICATES = [
    *(RDFS + "label", RDFS + "comment", OBO + "IAO_0000115"),
    *(SKOS + name for name in ("prefLabel", "altLabel", "definition")),
    *(f"{OBO_IN_OWL}has{scope}Synonym" for scope in ("Exact", "Broad", "Narrow", "Related")),
]
_PREFIXES = {"biolink": "https://w3id.org/biolink/vocab/"}


def read_parquet(content: Content, document: Document) -> None:
    """A span of the file's bytes stands for the same share of its row groups."""
    file = content.file
    try:
        with io.BytesIO(content.whole()) if file.is_compressed() else file.open() as stream:
            parquet = pq.ParquetFile(stream, pre_buffer=False, buffer_size=2**20)
            columns = list(find_columns(parquet.schema_arrow.names).values())
            count, size = parquet.num_row_groups, file.size()
            start, stop = (count * offset // size for offset in content.span or (0, size))

            def tables(*groups: int) -> Iterator[pa.Table]:
                for group in range(*groups):
                    for batch in parquet.iter_batches(BATCH_ROWS, [group], columns, False):
                        yield pa.Table.from_batches([batch])

            by_id = any(map(has_ids, islice(tables(count), 1)))
            for table in tables(start, stop):
                add_table(table, document, by_id)
    except (pa.ArrowException, OSError) as error:
        raise Unreadable(f"it is cut off, or is not a Parquet table of triples: {error}") from error


def find_columns(names: Sequence[str]) -> dict[str, str]:
    """Which of a table's columns is which column of `schemas.TRIPLES`."""
    found = _columns(names)
    if not has_columns(names) or any(names.count(name) > 1 for name in found.values()):
        raise lacks_columns(names)
    return found


def has_columns(names: Sequence[str]) -> bool:
    return _columns(names).keys() >= set(schemas.EDGES.names)


def lacks_columns(names: Sequence[str]) -> Unreadable:
    return Unreadable(
        f"it needs one column each named subject, predicate and object, and has {list(names)}"
    )


def _columns(names: Sequence[str]) -> dict[str, str]:
    known = {name.strip().lower(): name for name in names}
    return {
        role: known[spelling]
        for role, spellings in _NAMES.items()
        if (spelling := next((spelling for spelling in spellings if spelling in known), None))
    }


def has_ids(table: pa.Table) -> bool:
    """Whether most subjects are IRIs or CURIEs, and not plain names."""
    subjects = trimmed(table[find_columns(table.column_names)["subject"]])
    is_id = pc.match_substring_regex(subjects, IDENTIFIER).cast(pa.int8())
    return (pc.mean(is_id).as_py() or 0) > 0.5


def add_table(table: pa.Table, document: Document, by_id: bool, lines: Sequence[int] = ()) -> None:
    """Add some rows of a table. `by_id` is `has_ids` for all of it, and `lines` are the rows'."""
    found = find_columns(table.column_names)
    cells = {role: trimmed(table[name]) for role, name in found.items()}
    document.projected = "datatype" not in found
    if not document.projected:  # A literal keeps its white space, and may be empty.
        written = table[found["object"]].cast(pa.string())
        cells["object"] = pc.if_else(cells["datatype"].is_valid(), written, cells["object"])
    table = pa.table({role: cells.get(role, pa.nulls(len(table), pa.string())) for role in _NAMES})

    filled = sum(np.array(table[role].is_valid(), int) for role in schemas.EDGES.names)
    if len(partial := np.flatnonzero(filled % 3)):
        line = lines[partial[0]] if lines else None
        document.skipped.add("rows with an empty cell", line, len(partial))
    table = table.filter(filled == 3)
    if "negated" in found:  # KGX marks the edges that do not hold.
        negated = pc.fill_null(pc.equal(pc.utf8_lower(table["negated"]), "true"), False)
        document.skipped.add("negated edges", count=pc.sum(negated).as_py() or 0)
        table = table.filter(pc.invert(negated))
    table = _edges(table, by_id) if document.projected else table.select(schemas.TRIPLES.names)
    for batch in table.to_batches():
        document.add(batch)


def trimmed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """As text without white space around it, and null where nothing is left."""
    column = pc.utf8_trim_whitespace(column.cast(pa.string()))
    return pc.if_else(pc.equal(column, ""), None, column)


def _edges(table: pa.Table, by_id: bool) -> pa.Table:
    """An object that is no IRI or CURIE is a literal, unless the nodes have plain names."""
    subject, value = table["subject"], table["object"]
    predicate = as_iris(table["predicate"], _HIERARCHY)
    is_text = pc.is_in(predicate, pa.array(_TEXT_PREDICATES))
    if by_id:
        is_text = pc.or_(is_text, pc.match_substring_regex(subject, IDENTIFIER))
        is_text = pc.and_not(is_text, pc.is_in(predicate, pa.array([SUBCLASS_OF, TYPE])))
    is_text = pc.and_not(is_text, pc.match_substring_regex(value, IDENTIFIER))
    columns = [
        as_iris(subject),
        predicate,
        pc.coalesce(as_iris(pc.if_else(is_text, None, value)), value),
        pc.if_else(is_text, STRING, pa.scalar(None, pa.string())),
        pa.nulls(len(table), pa.string()),
    ]
    return pa.table(columns, schema=schemas.TRIPLES)


def as_iris(names: pa.ChunkedArray, known: dict[str, str] | None = None) -> pa.ChunkedArray:
    """CURIEs expanded and angle brackets dropped. Other names stay as they are."""

    def iri(name: str) -> str:
        if known and name in known:
            return known[name]
        if name[0] + name[-1] == "<>":
            return name[1:-1]
        return expand(name, _PREFIXES) if _CURIE.fullmatch(name) else name

    distinct = names.unique().drop_null()
    iris = pa.array([iri(name) for name in distinct.to_pylist()], pa.string())
    return pc.take(iris, pc.index_in(names, distinct))
