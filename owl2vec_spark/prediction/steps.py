"""Steps that are not one for each partition: for a whole table, or for a share of some work."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import pyarrow as pa
from threadpoolctl import threadpool_limits

from owl2vec_spark.data.graph import GRAPH_TABLES, OntologyGraph
from owl2vec_spark.spark.dataflow import Flow, Step
from owl2vec_spark.spark.datasets import Dataset, Part, Piece, Routed


def in_one_task(
    flow: Flow, function: Step, inputs: Mapping[str, Dataset] | None = None, /, **constants: Any
) -> dict[str, Any]:
    """Call a step once, with all rows of the inputs in their order. Small values come bare."""
    inputs = {name: _renumbered(dataset) for name, dataset in (inputs or {}).items()}
    if spread := {name: dataset for name, dataset in inputs.items() if dataset.partitions > 1}:
        inputs |= flow.step(_to_first, spread, through_files=True)
    outputs = flow.step(function, inputs, parts=[0], through_files=True, **constants)
    return {name: out[0] if isinstance(out, list) else out for name, out in outputs.items()}


def _renumbered(dataset: Dataset) -> Dataset:
    """Pieces that the driver has a list of become one partition without being moved."""
    if len(dataset.sources) != 1 or not isinstance(dataset.sources[0], list):
        return dataset
    in_order = sorted(dataset.sources[0], key=lambda piece: piece[:2])
    pieces = [Piece(0, at, piece.rows) for at, piece in enumerate(in_order)]
    return dataclasses.replace(dataset, partitions=1, sources=(pieces,))


def _to_first(part: Part, **tables: pa.Table) -> dict[str, Any]:
    return {name: Routed(table, 0, 1) for name, table in tables.items()}


def in_shares(
    flow: Flow, function: Step, shares: int | None, /, **constants: Any
) -> dict[str, Any]:
    """Call `function(part, shares=…)` that many times, by default once for each core."""
    shares = shares or flow.slots
    # Plain calls run on a thread each, as Spark's tasks do. BLAS's own would only compete.
    with threadpool_limits(1, "blas"):
        return flow.step(
            function, parts=range(shares), through_files=True, shares=shares, **constants
        )


def graph_from(tables: Mapping[str, pa.Table], prefixes: dict[str, str]) -> OntologyGraph:
    """A graph of only the tables that a task was given."""
    given = {name: tables.get(name, pa.table({})) for name in GRAPH_TABLES}
    return OntologyGraph(**given, prefixes=prefixes)
