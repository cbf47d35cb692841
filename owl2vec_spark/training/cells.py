"""The steps that prepare distributed training: they deal the corpus to cells and place each row.

A cell is some blocks of the corpus, which one task trains on at a time. A row whose token occurs
in one cell only belongs to that cell. Every other row is shared, and is kept by partition
`id % keepers`.
"""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.config import Settings
from owl2vec_spark.data.arrays import contiguous, offsets, with_columns
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Dataset, Part, Routed
from owl2vec_spark.training.stream import CorpusStream
from owl2vec_spark.training.weights import Weights, node_of


def prepare(
    flow: Flow,
    inputs: dict[str, Dataset],
    cells: int,
    keepers: int,
    settings: Settings,
) -> dict[str, Dataset]:
    """From `rows` and `vocabulary`, and perhaps `start` and `changed`.

    Returns each cell's `text` and `own` rows, and each keeper's `shared` rows and their `uses`.
    """
    step: Any = lambda *given, **more: flow.step(*given, through_files=True, **more)  # noqa: E731
    dealt = step(_deal, {n: inputs[n] for n in ("rows", "vocabulary")}, cells=cells)
    starts = offsets(np.array(dealt["size"])).tolist()
    counted = step(_count, {"rows": dealt["rows"]}, keepers=keepers)
    others = {name: dataset for name, dataset in inputs.items() if name != "rows"}
    named = temporary = step(_number, others, starts=starts, keepers=keepers)
    if len(others) > 1:
        named = step(_join, named, keepers=keepers)
    placed = step(_place, named | {"uses": counted["uses"]}, cells=cells, settings=settings)
    flow.drop(dealt["rows"], counted["uses"], *temporary.values(), *named.values())
    return placed | {"text": counted["text"]}


def to_keepers(table: pa.Table, keepers: int) -> Routed:
    return Routed(table, np.asarray(table["id"]) % keepers, keepers)


def _deal(part: Part, rows: pa.Table, vocabulary: pa.Table, cells: int) -> dict[str, Any]:
    # Neighbouring blocks go to different cells, which makes each cell a sample of the corpus.
    return {"rows": Routed(rows, np.asarray(rows["block"]) % cells, cells), "size": len(vocabulary)}


def _count(part: Part, rows: pa.Table, keepers: int) -> dict[str, Any]:
    """Number a cell's tokens from 0, as `local`, and say how often it has `seen` each."""
    text = CorpusStream.of(rows).whole
    encoded = pa.array(text.tokens).dictionary_encode()
    text, size = text._replace(tokens=np.asarray(encoded.indices)), len(encoded.dictionary)
    uses = {"id": encoded.dictionary, "cell": np.full(size, part.number, np.int32)}
    uses |= {"local": np.arange(size, dtype=np.int32), "seen": text.token_counts(size)}
    packed = pa.Table.from_batches([text.pack(part.number, "")])
    return {"text": packed, "uses": to_keepers(pa.table(uses), keepers)}


def _number(
    part: Part, vocabulary: pa.Table, starts: list[int], keepers: int, **earlier: pa.Table
) -> dict[str, Any]:
    """With an earlier model, tokens first go to meet their rows, by the name of their node."""
    first = starts[min(part.number, len(starts) - 1)]
    vocabulary = with_columns(vocabulary, id=first + np.arange(len(vocabulary), dtype=np.int32))
    if not earlier:
        return {"vocabulary": to_keepers(vocabulary, keepers)}
    routed = {}
    for name, table in {"vocabulary": vocabulary, **earlier}.items():
        nodes = table["name"] if name == "changed" else node_of(table["key"])
        to = Part(part.number, keepers).by_key(pa.table({"node": nodes}), "node").to
        routed[name] = Routed(table, to, keepers)
    return routed


def _join(
    part: Part, vocabulary: pa.Table, start: pa.Table, keepers: int, changed: pa.Table | None = None
) -> dict[str, Any]:
    ids = vocabulary["id"].take(pc.index_in(start["key"], contiguous(vocabulary["key"])))
    tables = {"vocabulary": vocabulary, "start": with_columns(start, id=ids).filter(ids.is_valid())}
    if changed is not None:
        names = pa.table({"name": node_of(vocabulary["key"]), "id": vocabulary["id"]})
        tables["changed"] = names.filter(pc.is_in(names["name"], contiguous(changed["name"])))
    return {name: to_keepers(table, keepers) for name, table in tables.items()}


def _place(
    part: Part,
    vocabulary: pa.Table,
    uses: pa.Table,
    cells: int,
    settings: Settings,
    **earlier: pa.Table,
) -> dict[str, Any]:
    rows = np.asarray(pc.index_in(uses["id"], contiguous(vocabulary["id"])))
    counts = np.bincount(rows, uses["seen"], len(vocabulary)).astype(np.int64)
    is_own = np.bincount(rows, minlength=len(vocabulary))[rows] == 1
    weights = Weights.initial(with_columns(vocabulary, count=counts), settings, **earlier)
    found = pc.index_in(uses["id"], contiguous(weights.tokens["id"]))
    uses, is_used = with_columns(uses, row=found), np.asarray(found.is_valid())

    own = uses.filter(is_used & is_own)
    rows = np.asarray(own["row"])
    columns = {name: own[name] for name in ("local", "seen")} | weights.columns(rows)
    own_rows = with_columns(weights.tokens.take(rows), **columns)

    uses = uses.filter(is_used & ~is_own).sort_by([("cell", "ascending"), ("row", "ascending")])
    rows, places = np.unique(np.asarray(uses["row"]), return_inverse=True)
    return {
        "own": Routed(own_rows, np.asarray(own["cell"]), cells),
        "shared": with_columns(weights.tokens.take(rows), **weights.columns(rows)),
        "uses": with_columns(uses, row=places.astype(np.int32)),
    }
