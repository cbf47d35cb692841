"""Walks along outgoing edges: every path of a seed, or a sample of them."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from owl2vec_spark.config import Settings
from owl2vec_spark.data.arrays import Ints, Ragged, offsets, utf8
from owl2vec_spark.kernels.streams import hash_runs
from owl2vec_spark.kernels.walks import walk

Hashes = NDArray[np.uint64]


def name_hashes(nodes: pa.Table) -> Hashes:
    return hash_runs(*utf8(nodes["name"]))


@dataclass(frozen=True)
class Adjacency:
    """A graph in compressed sparse row form."""

    bounds: NDArray[np.int64]
    predicates: NDArray[np.int32]
    objects: NDArray[np.int32]
    names: Hashes  # a hash of each node's name, which no other node affects

    @classmethod
    def of(cls, names: Hashes, edges: pa.Table) -> "Adjacency":
        subjects, predicates, objects = (np.array(ids, np.int32) for ids in edges.columns)
        bounds = offsets(np.bincount(subjects, minlength=len(names)))
        return cls(bounds, predicates, objects, names)


@dataclass(frozen=True)
class Walker:
    graph: Adjacency
    exits: Ragged  # each node's distinct predicates
    paths: NDArray[np.int32]  # see kernels.walks.walk
    depth: int
    seed: int

    @classmethod
    def of(cls, graph: Adjacency, settings: Settings) -> "Walker":
        edges = Ragged(graph.bounds, graph.predicates)
        subjects = edges.owners
        is_new = np.ones(len(subjects), bool)
        is_new[1:] = (np.diff(subjects) != 0) | (np.diff(graph.predicates) != 0)
        exits = edges.where(is_new)

        hops, ends_with_predicate = divmod(settings.walk_depth, 2)
        paths = np.ones((hops + 1, edges.size), np.int32)
        if ends_with_predicate:
            paths[hops] = np.clip(exits.lengths, 1, settings.max_walks)
        for hop in reversed(range(hops)):
            onward = np.bincount(subjects, paths[hop + 1][graph.objects], edges.size)
            paths[hop] = np.clip(onward, 1, settings.max_walks)
        return cls(graph, exits, paths, settings.walk_depth, settings.seed)

    def walks(self, seeds: Ints) -> Ragged:
        graph = self.graph
        rows = walk(
            seeds.astype(np.int32),
            graph.names[seeds] ^ np.uint64(self.seed),
            graph.bounds,
            graph.predicates,
            graph.objects,
            *self.exits,
            self.paths,
            self.depth,
        )
        return Ragged.of((rows >= 0).sum(axis=1), rows[rows >= 0])
