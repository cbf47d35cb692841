"""The ranker's own text encoder. A run's vectors have seen every link, so it cannot learn from
those how a missing one looks."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from owl2vec_spark.data.arrays import Floats, contiguous, unit_rows
from owl2vec_spark.data.graph import OntologyGraph
from owl2vec_spark.data.terms import definitions_of, is_entity
from owl2vec_spark.encoder.encoder import Encoder
from owl2vec_spark.encoder.examples import encoder_of
from owl2vec_spark.prediction.tasks import Task, positives

# The weight of a term's definition, beside 1 for its label.
_DEFINITION = 0.7
# The pairs that it trains on, repeats included. Each round of folds has to train one too.
_MOST_SEEN = 130_000


class Encoded(NamedTuple):
    """Unit vectors, with a row for each of some terms."""

    whole: Floats
    labels: Floats
    definitions: Floats

    @classmethod
    def of(cls, encoder: Encoder, labels: pa.Array, definitions: pa.Array) -> "Encoded":
        own, defined = np.split(encoder.encode(pa.concat_arrays([labels, definitions])), 2)
        return cls(unit_rows(own + _DEFINITION * defined), own, defined)


class Vectors(NamedTuple):
    encoder: Encoder
    nodes: Encoded

    @classmethod
    def of(cls, graph: OntologyGraph, task: Task, seed: int) -> "Vectors":
        """Besides the usual pairs, a term's definition learns to lie near its parents' labels."""
        labels = contiguous(pa.compute.if_else(is_entity(graph.nodes), graph.nodes["label"], ""))
        definitions = contiguous(definitions_of(graph, np.arange(len(labels))))
        children, parents = positives(graph, task).T
        encoder = encoder_of(
            graph, seed, (definitions.take(children), labels.take(parents)), _MOST_SEEN
        )
        return cls(encoder, Encoded.of(encoder, labels, definitions))
