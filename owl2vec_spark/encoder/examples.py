"""The pairs that the encoder learns from: a bounded sample, the same in any partitions."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data.arrays import Ints, Ragged, hash_rows, with_columns
from owl2vec_spark.data.graph import OntologyGraph
from owl2vec_spark.data.terms import is_live
from owl2vec_spark.encoder.encoder import Encoder
from owl2vec_spark.encoder.training import MOST_SEEN, learn
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Dataset, Part, Routed
from owl2vec_spark.storage.location import Location

_MOST_ENTITIES, _MOST_OF_AN_ENTITY, _MOST_LETTERS = 80_000, 12, 600
_TEXTS = {"synonym": 1.0, "definition": 1.0}
_LINKS = {
    **dict.fromkeys(("subclass", "type", "equivalent", "conjunct", "type_conjunct", "member"), 0.7),
}


def train_encoder(
    flow: Flow,
    into: Mapping[str, Location],
    starts: list[int],
    entities: int,
    seed: int,
    earlier: Dataset | None = None,
    **graph: Dataset,
) -> dict[str, Any]:
    """A stage: `encoder` (schemas.ENCODER), from a graph's nodes, annotations and links.

    An `earlier` one is only extended.
    """
    pairs = sample_pairs(flow, starts, entities, **graph)
    inputs = {"pairs": pairs} | ({"earlier": earlier} if earlier else {})
    made = flow.step(_learn, inputs, parts=[0], into=into, through_files=True, seed=seed)
    flow.drop(pairs)
    return {"encoder": made["encoder"], "pairs": made["pairs"][0]}


def sample_pairs(flow: Flow, starts: list[int], entities: int, **graph: Dataset) -> Dataset:
    """Rows of `text`, `label` and `weight`, all in the first partition."""
    share = _MOST_ENTITIES / max(entities, 1)
    chosen = flow.step(_choose, graph, through_files=True, starts=starts, share=share)
    inputs = {"nodes": graph["nodes"], "links": chosen["links"]}
    named = flow.step(_name_objects, inputs, through_files=True, starts=starts)
    flow.drop(chosen["links"])
    return chosen["pairs"] + named["pairs"]


def _choose(
    part: Part,
    nodes: pa.Table,
    annotations: pa.Table,
    links: pa.Table,
    starts: list[int],
    share: float,
) -> dict[str, Any]:
    is_chosen = is_live(nodes) & (hash_rows(nodes.select(["name"])) < share * 2.0**64)

    def some(table: pa.Table, owner: str, kind: str, weights: dict[str, float]) -> pa.Table:
        kinds = np.asarray(pc.index_in(table[kind], pa.array(weights)).fill_null(-1))
        owners = np.asarray(table[owner]) - starts[part.number]
        rows = np.flatnonzero(is_chosen[owners] & (kinds >= 0))
        rows = _first_few(rows[np.argsort(kinds[rows], kind="stable")], owners, len(nodes))
        own = {"weight": np.array([*weights.values()])[kinds[rows]]}
        return with_columns(table.take(rows), **own, label=nodes["label"].take(owners[rows]))

    texts, links = some(annotations, "node", "role", _TEXTS), some(links, "subject", "via", _LINKS)
    return {
        "pairs": _pairs(texts["text"], texts["label"], texts["weight"]),
        "links": part.by_range(links.select(["label", "object", "weight"]), "object", starts),
    }


def _first_few(rows: Ints, owners: Ints, size: int) -> Ints:
    groups = Ragged.grouped(owners[rows], size)
    return rows[groups.values[groups.places < _MOST_OF_AN_ENTITY]]


def _name_objects(
    part: Part, nodes: pa.Table, links: pa.Table, starts: list[int]
) -> dict[str, Any]:
    labels = nodes["label"].take(np.asarray(links["object"]) - starts[part.number])
    return {"pairs": _pairs(links["label"], labels, links["weight"])}


def _pairs(texts: pa.ChunkedArray, labels: pa.ChunkedArray, weights: pa.ChunkedArray) -> Routed:
    texts, labels = (pc.utf8_slice_codeunits(it, 0, _MOST_LETTERS) for it in (texts, labels))
    pairs = pa.table({"text": texts, "label": labels, "weight": weights})
    return Routed(pairs.filter(pc.not_equal(texts, labels)), 0, 1)


def _learn(
    part: Part, pairs: pa.Table, seed: int, earlier: pa.Table | None = None, seen: int = MOST_SEEN
) -> dict[str, Any]:
    # In the order of their hashes, they do not depend on the partitions that they came from.
    order = np.lexsort((pairs["weight"], hash_rows(pairs.select(["text", "label"]))))
    start = None if earlier is None else Encoder.from_table(earlier)
    return {"encoder": learn(pairs.take(order), seed, seen, start).table(), "pairs": len(pairs)}


def encoder_of(
    graph: OntologyGraph,
    seed: int,
    more: tuple[pa.Array, pa.Array] | None = None,
    seen: int = MOST_SEEN,
) -> Encoder:
    """`train_encoder` for a graph that this process holds, perhaps with `more` texts and labels."""
    tables = {name: Dataset.of(getattr(graph, name)) for name in ("nodes", "annotations", "links")}
    entities = int(is_live(graph.nodes).sum())
    pairs = Flow().collect(sample_pairs(Flow(), [0, len(graph.nodes)], entities, **tables))
    if more:
        rows = np.random.default_rng(seed).permutation(np.flatnonzero(pc.binary_length(more[0])))
        texts, labels = (it.take(rows[:_MOST_ENTITIES]) for it in more)
        pairs = pa.concat_tables([pairs, _pairs(texts, labels, pa.repeat(1.0, len(texts))).table])
    return Encoder.from_table(_learn(Part(0, 1), pairs, seed, seen=seen)["encoder"])
