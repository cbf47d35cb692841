"""An ontology's graph as integer tables."""

import hashlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data import schemas
from owl2vec_spark.data.arrays import Ints, Ragged, contiguous, hash_rows

GRAPH_TABLES = ("nodes", "edges", "axioms", "annotations", "links", "aliases")


@dataclass(frozen=True)
class OntologyGraph:
    """An ontology as integer tables. Each is sorted and distinct, so equal ontologies are equal."""

    nodes: pa.Table  # schemas.NODES
    edges: pa.Table  # schemas.NODE_EDGES
    axioms: pa.Table  # schemas.AXIOMS
    annotations: pa.Table  # schemas.ANNOTATIONS
    links: pa.Table  # schemas.LINKS
    aliases: pa.Table  # schemas.ALIASES
    prefixes: dict[str, str] = field(default_factory=dict)
    counts: dict[str, Any] = field(default_factory=dict)  # for the manifest
    # Lexicon.of keeps its results here, since several stages ask for them.
    lexicons: dict[str, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    def named_edges(self) -> pa.Table:
        """The edges with names in place of ids (schemas.EDGES)."""
        return with_names(self.edges, contiguous(self.nodes["name"]))

    @cached_property
    def digest(self) -> str:
        return digest_of(checksums({name: getattr(self, name) for name in GRAPH_TABLES}))


def with_names(edges: pa.Table, names: pa.Array) -> pa.Table:
    # In batches, since one array of strings ends at 2 GB.
    batches = (
        pa.record_batch([names.take(ids) for ids in batch.columns], schema=schemas.EDGES)
        for batch in edges.to_batches(2**18)
    )
    return pa.Table.from_batches(batches, schemas.EDGES)


def checksums(tables: Mapping[str, pa.Table], first_node: int = 0) -> Counter[str]:
    """For some of a graph's tables, the sum of their rows' hashes. Those of parts add up."""
    from owl2vec_spark.kernels.streams import hash_runs

    sums: Counter[str] = Counter()
    for name, table in tables.items():
        if name == "nodes":
            table = table.append_column("id", pa.array(first_node + np.arange(len(table))))
        elif name == "axioms":
            table = pa.table(
                {"hash": hash_runs(*Ragged.from_arrow(table["tokens"])).view(np.int64)}
            )
        columns = [c.cast(pa.int8()) if c.type == pa.bool_() else c for c in table.columns]
        sums[name] = int(hash_rows(pa.table(columns, table.column_names)).sum())
    return sums


def digest_of(sums: Mapping[str, int]) -> str:
    totals = [sums.get(name, 0) % 2**64 for name in GRAPH_TABLES]
    return hashlib.sha256(str(totals).encode()).hexdigest()


def same_nodes(graph: OntologyGraph, other: OntologyGraph) -> Ints:
    """For each node of a graph, the one with its name in another, or -1."""
    # A literal's text may be spelt like an IRI.
    names = pc.if_else(pc.equal(other.nodes["kind"], "literal"), None, other.nodes["name"])
    return np.array(pc.index_in(graph.nodes["name"], contiguous(names)).fill_null(-1))
