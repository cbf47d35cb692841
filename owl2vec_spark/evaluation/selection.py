"""Embedding the same terms after some links are held out."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from owl2vec_spark.config import Settings
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Dataset, Part


@contextmanager
def same_selection(flow: Flow, nodes: Dataset, settings: Settings) -> Iterator[Settings]:
    """Settings that embed just the seeds among some nodes, whatever links the ontology then lacks.

    A term that loses its parent would leave its branch.
    """
    if not settings.only_branches and not settings.seeds:
        yield settings
        return
    seeds = flow.collect(flow.step(_seeds, {"nodes": nodes.select("name", "seed")})["seeds"])
    with tempfile.TemporaryDirectory() as folder:
        pyarrow.csv.write_csv(seeds, path := os.path.join(folder, "seeds.csv"))
        yield settings.replace(only_branches=(), seeds=path)


def _seeds(part: Part, nodes: pa.Table) -> dict[str, Any]:
    # In brackets, no name is taken for a header or a comment.
    names = pc.binary_join_element_wise("<", nodes["name"].filter(nodes["seed"]), ">", "")
    return {"seeds": pa.table({"iri": names})}
