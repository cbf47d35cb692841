"""A probe of new vectors: how often a term is nearer to its parent than to a random term."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data.arrays import Floats, hash_rows, offsets, to_matrix
from owl2vec_spark.refresh.centring import Total, mean_of
from owl2vec_spark.refresh.lookup import answer, ask, places_in
from owl2vec_spark.refresh.releases import parent_pairs
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Dataset, Part
from owl2vec_spark.spark.graphs import GraphParts
from owl2vec_spark.text.weighting import centred

_FEWEST_PAIRS, _MOST_PAIRS = 200, 20_000


class Quality(NamedTuple):
    score: float | None  # None with too few pairs, or with vectors that are not finite
    finite: bool
    mean: Floats


def probe(flow: Flow, graph: GraphParts, embeddings: Dataset) -> Quality:
    """Partition i of `embeddings` holds the seeds of the graph's partition i."""
    inputs = {"nodes": graph.nodes.select("seed"), "links": graph.links}
    inputs["embeddings"] = embeddings.select("vector")
    return Quality(**flow.stage(_probe, inputs, starts=graph.starts))


def _probe(
    flow: Flow, into: object, nodes: Dataset, links: Dataset, embeddings: Dataset, starts: list[int]
) -> dict[str, Any]:
    inputs = {"nodes": nodes, "links": links, "embeddings": embeddings}
    seen = flow.step(_survey, inputs, starts=starts)
    result = {"score": None, "finite": all(seen["finite"]), "mean": mean_of(seen["total"])}
    if not result["finite"]:
        return result
    # From here on a term is known by its row in the whole table of embeddings.
    bounds = offsets(np.array(seen["seeds"])).tolist()
    rows = flow.step(_number_seeds, {"nodes": nodes}, bounds=bounds)["rows"]
    inputs = {"rows": rows, "links": links, "parents": answer(flow, seen["asked"], rows, starts)}
    pairs = flow.step(_pairs, inputs, starts=starts)["pairs"]
    drawn = flow.step(_draw, {"pairs": pairs}, parts=[0], bounds=bounds)
    if drawn["count"][0] < _FEWEST_PAIRS:
        return result
    inputs = {
        "sample": drawn["sample"],
        "vectors": answer(flow, drawn["asked"], embeddings, bounds),
    }
    scored = flow.step(_score, inputs, parts=[0], through_files=True, mean=result["mean"])
    return result | {"score": scored["score"][0]}


def _survey(
    part: Part, nodes: pa.Table, links: pa.Table, embeddings: pa.Table, starts: list[int]
) -> dict[str, Any]:
    vectors = to_matrix(embeddings["vector"])
    return {
        "finite": bool(np.isfinite(vectors).all()),
        "total": Total.of(vectors),
        "seeds": len(embeddings),
        "asked": ask(part, parent_pairs(links)[:, 1], starts),
    }


def _number_seeds(part: Part, nodes: pa.Table, bounds: list[int]) -> dict[str, Any]:
    seeds = np.array(nodes["seed"], bool)
    return {
        "rows": pa.table({"row": np.where(seeds, bounds[part.number] + seeds.cumsum() - 1, -1)})
    }


def _pairs(
    part: Part, rows: pa.Table, links: pa.Table, parents: pa.Table, starts: list[int]
) -> dict[str, Any]:
    below, above = parent_pairs(links).T
    child = np.array(rows["row"])[below - starts[part.number]]
    parent = np.array(parents["row"])[places_in(parents, above)]
    pairs = pa.table({"child": child, "parent": parent}).filter((child >= 0) & (parent >= 0))
    return {"pairs": part.to(_sampled(pairs), 0)}


def _sampled(pairs: pa.Table) -> pa.Table:
    """The pairs of lowest hash. A sample of the partitions' samples is the sample of them all."""
    return pairs.take(pc.sort_indices(hash_rows(pairs))[:_MOST_PAIRS])


def _draw(part: Part, pairs: pa.Table, bounds: list[int]) -> dict[str, Any]:
    pairs = _sampled(pairs)
    others = np.random.default_rng(0).integers(bounds[-1], size=len(pairs))
    sample = pairs.append_column("other", pa.array(others))
    wanted = np.concatenate([np.array(column) for column in sample.columns])
    return {"sample": sample, "count": len(sample), "asked": ask(part, wanted, bounds)}


def _score(part: Part, sample: pa.Table, vectors: pa.Table, mean: Floats) -> dict[str, Any]:
    matrix = centred(to_matrix(vectors["vector"]), mean)
    child, parent, other = (matrix[places_in(vectors, np.array(it))] for it in sample.columns)
    margins = (child * (parent - other)).sum(axis=1)
    return {"score": round(float((1 + np.sign(margins).mean()) / 2), 4)}
