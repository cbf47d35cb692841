"""Vectors by node, of an ontology as it is or without some of its links."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from owl2vec_spark.config import Settings
from owl2vec_spark.data.arrays import Ints, to_matrix
from owl2vec_spark.data.graph import OntologyGraph, same_nodes
from owl2vec_spark.estimator import embed_aside
from owl2vec_spark.ontology import Ontology
from owl2vec_spark.prediction.holdout import hold_out
from owl2vec_spark.prediction.problem import NodeVectors
from owl2vec_spark.prediction.tasks import TASKS
from owl2vec_spark.progress import log


@contextmanager
def same_selection(settings: Settings, graph: OntologyGraph) -> Iterator[Settings]:
    """Settings that embed just the seeds of a graph, whatever links its ontology then lacks.

    A term that loses its parent would leave its branch, and a run's list of seeds may be gone.
    """
    if not settings.only_branches and not settings.seeds:
        yield settings
        return
    with tempfile.TemporaryDirectory() as folder:
        names = graph.nodes["name"].filter(graph.nodes["seed"])
        seeds = pa.table({"iri": pc.binary_join_element_wise("<", names, ">", "")})
        pyarrow.csv.write_csv(seeds, path := os.path.join(folder, "seeds.csv"))
        yield settings.replace(only_branches=(), seeds=path)


def reembedder(
    ontology: Ontology, graph: OntologyGraph, settings: Settings
) -> Callable[[Ints], NodeVectors]:
    def vectors_without(pairs: Ints) -> NodeVectors:
        log.info("Embedding again without %s links, to learn from them.", f"{len(pairs):,}")
        fewer = ontology.with_table(hold_out(ontology.table, graph, pairs, TASKS[settings.task]))
        with same_selection(settings, graph) as selecting:
            model = embed_aside(fewer, selecting)
        return node_vectors(graph, model.graph, model.table)

    return vectors_without


def node_vectors(graph: OntologyGraph, embedded: OntologyGraph, table: pa.Table) -> NodeVectors:
    """The embeddings of one graph's seeds, by the nodes of another."""
    nodes = same_nodes(embedded, graph)[np.flatnonzero(embedded.nodes["seed"])]
    matrices = []
    for column in table.columns[3:]:
        rows = to_matrix(column)
        matrices.append(np.zeros((graph.nodes.num_rows, rows.shape[1]), np.float32))
        matrices[-1][nodes[nodes >= 0]] = rows[nodes >= 0]
    return NodeVectors(*matrices)
