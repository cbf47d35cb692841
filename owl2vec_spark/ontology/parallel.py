"""Reading files on executors, which write the triples to a folder that they share.

The driver reads the start of each file. Executors do the rest, hashing included.
"""

import math
import uuid
from functools import cache, partial
from itertools import chain, pairwise
from typing import Any, NamedTuple, NoReturn

import pyarrow as pa

from owl2vec_spark.errors import InputError
from owl2vec_spark.ontology import archives
from owl2vec_spark.ontology.content import Content
from owl2vec_spark.ontology.document import Document, Unreadable
from owl2vec_spark.ontology.estimate import triples_in
from owl2vec_spark.ontology.frames import read_frame, read_table_frame
from owl2vec_spark.ontology.loading import Loaded, Loader, parse
from owl2vec_spark.ontology.sources import InMemory, Stored, blaming
from owl2vec_spark.ontology.spool import Spool
from owl2vec_spark.ontology.syntaxes import readers
from owl2vec_spark.ontology.syntaxes.tabular import find_columns
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Part
from owl2vec_spark.spark.session import resolve
from owl2vec_spark.spark.shipping import is_local
from owl2vec_spark.storage.location import Location

# The driver parses fewer in about the time that Spark takes to start its workers.
LEAST_TRIPLES = 2**21
TRIPLES_IN_A_TASK = 2**19
_LINES = ("ntriples", "nquads")


class _Plan(NamedTuple):
    """How to read one file."""

    file: Stored
    syntax: str
    triples: int
    is_divisible: bool


class _Share(NamedTuple):
    """Some work on a file: to hash it, to parse it or a span of it, or both."""

    uri: str
    hashes: bool
    parses: bool
    span: tuple[int, int] | None
    syntax: str
    scope: str


def load_on_executors(
    flow: Flow, loader: Loader, files: list[Stored], syntax: str | None
) -> dict[str, Loaded]:
    """By name, the files that executors can reach and that are worth their while."""
    if not flow.on_spark:
        return {}
    plans = [plan for file in files if (plan := _plan(file, syntax))]
    if sum(plan.triples for plan in plans) < LEAST_TRIPLES:
        return {}
    if len(plans) == 1 and plans[0].syntax not in (*_LINES, "parquet", "csv"):
        return {}  # One executor would be no faster than the driver.
    first_in = {plan.file.location.parent.uri: plan.file.location for plan in reversed(plans)}
    opens = cache(lambda folder: flow.opens(first_in[folder]))
    can_write = _shares(flow, loader.spool)
    direct = [plan for plan in plans if can_write and opens(plan.file.location.parent.uri)]
    loaded = _by_steps(flow, loader, direct) if direct else {}
    for plan in plans:
        is_left = plan.is_divisible and plan.file.name not in loaded
        if is_left and (not plan.file.is_local or opens(plan.file.location.parent.uri)):
            loaded[plan.file.name] = _by_spark_readers(flow, loader, plan)
    return loaded


def _plan(file: Stored, syntax: str | None) -> _Plan | None:
    with blaming(file):
        content = Content(file)
        # The imports of an archive's documents are among its members, which the driver holds.
        if not content.head or archives.is_archive(content.head):
            return None
        syntax = readers.syntax_of(content, syntax)
        is_divisible = syntax in (*_LINES, "parquet") and not file.is_compressed()
        return _Plan(file, syntax, triples_in(content, syntax), is_divisible)


def _shares(flow: Flow, spool: Spool) -> bool:
    """Whether executors can write where the driver will read."""
    if flow.scratch is None:
        return flow.spark is not None and is_local(flow.spark)
    (mark := spool.folder / uuid.uuid4().hex).write_bytes(uuid.uuid4().bytes)
    return flow.opens(mark)


def _by_steps(flow: Flow, loader: Loader, plans: list[_Plan]) -> dict[str, Loaded]:
    tasks: list[list[_Share]] = []
    room = 0
    spans: list[list[_Share]] = []  # These go last, as they are the shortest.
    for file, syntax, triples, is_divisible in plans:
        whole = _Share(file.location.uri, True, True, None, syntax, loader.scope(file))
        if is_divisible and (count := -(-triples // TRIPLES_IN_A_TASK)) > 1:
            tasks.insert(0, [whole._replace(parses=False)])
            size = file.size()
            cuts = [size * at // count for at in range(count + 1)]
            spans += [[whole._replace(hashes=False, span=span)] for span in pairwise(cuts)]
        elif triples < room:
            tasks[-1].append(whole)
            room -= triples
        else:
            tasks.append([whole])
            room = TRIPLES_IN_A_TASK - triples
    tasks += spans
    folder = loader.spool.folder.uri
    done = flow.step(_read, parts=range(len(tasks)), through_files=True, tasks=tasks, folder=folder)

    files = {plan.file.location.uri: plan.file for plan in plans}
    hashes: dict[str, str] = {}
    documents: dict[str, Document] = {}
    for share, (sha256, document) in zip(chain(*tasks), chain(*done["results"]), strict=True):
        if share.hashes:
            hashes[share.uri] = sha256
        if isinstance(document, InputError):
            _fail_with_the_line(files[share.uri], share, document)
        elif document and documents.setdefault(share.uri, document) is not document:
            documents[share.uri].absorb(document)
    return {f.name: Loaded(f, hashes[uri], {documents[uri]: f}) for uri, f in files.items()}


def _read(part: Part, tasks: list[list[_Share]], folder: str) -> dict[str, Any]:
    results: list[tuple[str, Document | InputError | None]] = []
    spool = Spool(0, Location.of(folder), sums=True)
    for share in tasks[part.number]:
        file = Stored(Location.of(share.uri), None)
        try:
            with blaming(file):
                sha256 = file.sha256() if share.hashes else ""
            content = Content(file, share.span)
            document = parse(content, share.syntax, share.scope, spool) if share.parses else None
            results.append((sha256, document))
        except InputError as error:
            results.append(("", error))
    return {"results": results}


def _fail_with_the_line(file: Stored, share: _Share, error: InputError) -> NoReturn:
    """A task counts lines from the start of its span. Only now are those before it counted."""
    if share.span and share.syntax in _LINES:
        before = sum(piece.count(b"\n") for piece in Content(file, (0, share.span[0])).pieces())
        parse(Content(file, share.span, 1 + before), share.syntax, share.scope, Spool(math.inf))
    raise error


def _by_spark_readers(flow: Flow, loader: Loader, plan: _Plan) -> Loaded:
    """For a file that only the JVM can open, or for executors with no folder to write to."""
    assert flow.spark is not None
    file, reader = plan.file, resolve(flow.spark).read
    document = Document(file.name, loader.scope(file), loader.spool)
    with blaming(file):
        sha256 = file.sha256()
        if plan.syntax == "parquet":
            read_table_frame(frame := reader.parquet(file.location.pattern), document)
            document.projected = "datatype" not in find_columns(frame.columns)
            return Loaded(file, sha256, {document: file})
    lines = reader.text(file.location.pattern).selectExpr("cast(value as binary) line")
    try:
        read_frame(lines, partial(_parse_lines, plan.syntax), document)
    except Unreadable:  # Only a reader of the whole file can tell the line.
        return loader.load(file, plan.syntax)
    return Loaded(file, sha256, {document: file})


def _parse_lines(syntax: str, lines: pa.Table, document: Document) -> None:
    data = b"\n".join([*lines["line"].to_pylist(), b"#"])
    readers.read(Content(InMemory(data)), document, syntax)
