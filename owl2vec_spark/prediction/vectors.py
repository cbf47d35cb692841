"""Vectors by node, of an ontology as it is or without some of its links."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from owl2vec_spark.config import Settings
from owl2vec_spark.data.arrays import contiguous, to_matrix
from owl2vec_spark.data.graph import OntologyGraph
from owl2vec_spark.data.schemas import VECTOR_COLUMNS
from owl2vec_spark.data.terms import is_entity
from owl2vec_spark.estimator import embed_aside
from owl2vec_spark.ontology import Ontology
from owl2vec_spark.prediction.holdout import Pairs, hold_out
from owl2vec_spark.prediction.problem import NodeVectors, Problem
from owl2vec_spark.prediction.steps import in_one_task
from owl2vec_spark.prediction.tasks import TASKS
from owl2vec_spark.progress import log
from owl2vec_spark.runs.run import PRETRAINED, Run
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Dataset, Mapped, Part


@contextmanager
def same_selection(flow: Flow, nodes: Dataset, settings: Settings) -> Iterator[Settings]:
    """Settings that embed just the seeds among some nodes, whatever links the ontology then lacks.

    A term that loses its parent would leave its branch, and a run's list of seeds may be gone.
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


def reembedder(
    flow: Flow, run: Run, ontology: Ontology, nodes: Dataset, problem: Mapped, settings: Settings
) -> Callable[[Mapped, Pairs], Mapped]:
    """Fitting.vectors_without, for the ontology and nodes of a run. It needs no other file."""
    settings = settings.replace(train_pairs=None, valid_pairs=None, test_pairs=None)
    task = TASKS[settings.task]

    def vectors_without(asserted: Mapped, hidden: Pairs) -> Mapped:
        log.info("Embedding again without %s links, to learn from them.", f"{len(hidden.hashes):,}")
        fewer = hold_out(flow, ontology.dataset(flow), nodes, asserted, hidden, task)
        start = _pretrained_rows(run, settings) if settings.pretrained else None
        with same_selection(flow, nodes, settings) as selecting:
            model = embed_aside(ontology.with_triples(fewer), selecting, start, flow)
        embeddings = {"embeddings": model.dataset("embeddings")}
        vectors = in_one_task(flow, _by_node, embeddings, problem=problem)["vectors"]
        flow.drop(fewer)
        model.run.place.delete()
        return vectors

    return vectors_without


def _pretrained_rows(run: Run, settings: Settings) -> pa.Table:
    columns = ["key", "vector", "context"]
    if (run / PRETRAINED).exists():
        return (run / PRETRAINED).read_table(columns)
    # The first release kept only the trained rows. Of those, an IRI's would give its links away.
    tokens = (run / "tokens").read_table()
    words = tokens.filter(pc.equal(tokens["type"], "word")) if settings.epochs != 0 else tokens
    return words.select(columns)


def _by_node(part: Part, embeddings: pa.Table, problem: Problem) -> dict[str, Any]:
    return {"vectors": Mapped(node_vectors(problem.graph, embeddings))}


def node_vectors(graph: OntologyGraph, embeddings: pa.Table) -> NodeVectors:
    """Some of schemas.EMBEDDINGS, by the nodes of a graph."""
    rows = np.array(pc.index_in(graph.nodes["name"], contiguous(embeddings["iri"])).fill_null(-1))
    # A literal's text may be spelt like an IRI.
    nodes = np.flatnonzero((rows >= 0) & is_entity(graph.nodes))
    matrices = []
    for column in embeddings.select(VECTOR_COLUMNS).columns:
        vectors = to_matrix(column)
        matrices.append(np.zeros((len(rows), vectors.shape[1]), np.float32))
        matrices[-1][nodes] = vectors[rows[nodes]]
    return NodeVectors(*matrices)
