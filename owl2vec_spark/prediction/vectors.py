"""Vectors by node, of an ontology as it is or without some of its links."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from owl2vec_spark.config import Settings
from owl2vec_spark.data.arrays import Ints, to_matrix
from owl2vec_spark.data.graph import OntologyGraph, same_nodes
from owl2vec_spark.estimator import embed_aside
from owl2vec_spark.ontology import Ontology
from owl2vec_spark.prediction.problem import NodeVectors
from owl2vec_spark.prediction.tasks import TASKS, hold_out
from owl2vec_spark.progress import log


def reembedder(
    ontology: Ontology, graph: OntologyGraph, settings: Settings
) -> Callable[[Ints], NodeVectors]:
    def vectors_without(pairs: Ints) -> NodeVectors:
        log.info("Embedding again without %s links, to learn from them.", f"{len(pairs):,}")
        fewer = ontology.with_table(hold_out(ontology.table, graph, pairs, TASKS[settings.task]))
        model = embed_aside(fewer, settings)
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
