"""The full ontology, which filters ranks and vets negatives, and which no scorer sees."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse

from owl2vec_spark.config import Settings
from owl2vec_spark.data import hierarchy
from owl2vec_spark.data.arrays import Ints, Ragged
from owl2vec_spark.data.graph import OntologyGraph
from owl2vec_spark.evaluation.split import PARTS, Split, make_split, read_pair_files
from owl2vec_spark.ontology import Ontology
from owl2vec_spark.prediction.holdout import Pairs, hold_out
from owl2vec_spark.prediction.steps import graph_from, in_one_task
from owl2vec_spark.prediction.tasks import TASKS, Task, candidates_of
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Dataset, Mapped, Part, Routed
from owl2vec_spark.spark.graphs import GraphParts
from owl2vec_spark.storage.lists import Copy

_ROUNDS_OF_DRAWS = 100
# Each block of training pairs has a random stream, so negatives do not depend on the cluster.
_PAIRS_IN_A_BLOCK = 100_000
PAIRS = pa.schema({"head": pa.int64(), "tail": pa.int64()})


class Ancestors(NamedTuple):
    """The links that lead from a head to its ancestors or types: a first step, then any others."""

    first: sparse.csr_matrix
    steps: sparse.csr_matrix

    @classmethod
    def of(cls, graph: OntologyGraph, task: Task) -> "Ancestors":
        links = (hierarchy.pairs(graph.links, *v) for v in (task.first_steps, hierarchy.SUBSUMING))
        return cls(*(hierarchy.adjacency(pairs, len(graph.nodes)) for pairs in links))

    def above(self, heads: Ints) -> sparse.csr_matrix:
        return hierarchy.reachable(self.first[heads], self.steps)


def holds(matrix: sparse.csr_matrix, rows: Ints, columns: Ints) -> np.ndarray:
    return np.asarray(matrix[rows, columns]).ravel()


@dataclass(frozen=True)
class Truth:
    """One task makes it, and the others map it. Numbers are those of the full graph's nodes."""

    graph: OntologyGraph  # its nodes only
    split: Split
    candidates: Ints
    tails: Ints  # what a negative is drawn from
    direct: sparse.csr_matrix
    ancestors: Ancestors
    ranked: Ints  # the valid or test pairs
    by_head: Ragged  # for each of their heads, its pairs' numbers

    @classmethod
    def of(cls, graph: OntologyGraph, split: Split, settings: Settings) -> "Truth":
        task, candidates = TASKS[settings.task], candidates_of(graph)
        # A user's pairs are true whether or not the ontology states them.
        direct = np.concatenate(
            [hierarchy.pairs(graph.links, task.via), split.train, split.held_out]
        )
        ranked = getattr(split, settings.evaluate_on)
        heads, rows = np.unique(ranked[:, 0], return_inverse=True)
        return cls(
            graph_from({"nodes": graph.nodes}, {}),
            split,
            candidates,
            np.unique(split.train[:, 1]) if task.name == "membership" else candidates,
            hierarchy.adjacency(direct, len(graph.nodes)),
            Ancestors.of(hierarchy.restated(graph, task.via, direct), task),
            ranked,
            Ragged.grouped(rows, len(heads)),
        )

    def negatives(self, seed: int, block: int = 0) -> Ints:
        """For each training positive of a block, a uniform draw that is not true of its head."""
        train = self.split.train[block * _PAIRS_IN_A_BLOCK :][:_PAIRS_IN_A_BLOCK]
        random = np.random.default_rng([seed, 2, block])
        heads, rows = np.unique(train[:, 0], return_inverse=True)
        above = self.ancestors.above(heads)
        tails, todo = np.empty(len(train), np.int64), np.arange(len(train))
        for _ in range(_ROUNDS_OF_DRAWS):
            if len(todo):
                tails[todo] = random.choice(self.tails, len(todo))
                todo = todo[holds(above, rows[todo], tails[todo]) | (tails[todo] == train[todo, 0])]
        return np.delete(np.stack([train[:, 0], tails], axis=1), todo, axis=0)

    def removed(self, heads: Ints) -> list[Ragged]:
        """For each head, the candidates' columns that the paper removes, and those that we do."""
        above = self.ancestors.above(heads)
        own = sparse.csr_matrix(
            (np.ones(len(heads), bool), heads, np.arange(len(heads) + 1)), above.shape
        )
        matrices = ((it + own)[:, self.candidates] for it in (above > self.direct[heads], above))
        return [Ragged(matrix.indptr, matrix.indices) for matrix in matrices]

    def named(self, pairs: Ints) -> list[pa.ChunkedArray]:
        return [self.graph.nodes["name"].take(column) for column in pairs.T]


class Experiment(NamedTuple):
    """What the driver has of a split."""

    truth: Mapped
    training: Ontology  # without the held-out links
    sizes: dict[str, int]  # of each part
    candidates: int
    unusable: dict[str, list[list[str]]]
    digest: str  # of the full graph


def split_ontology(
    flow: Flow, ontology: Ontology, full: GraphParts, settings: Settings
) -> Experiment:
    """Split the links of an ontology's graph, and remove those that are held out."""
    files = read_pair_files(settings, ontology.spark)
    tables = full.tables("nodes", "links", *(("aliases", "annotations") if files else ()))
    given = flow.mapped(files) if files else files
    out = in_one_task(flow, _split, tables, settings=settings, prefixes=full.prefixes, files=given)
    links = out["asserted"], out["hidden"], TASKS[settings.task]
    training = ontology.with_triples(hold_out(flow, ontology.dataset(flow), full.nodes, *links))
    summary = out["sizes"], out["candidates"], out["unusable"]
    return Experiment(out["truth"], training, *summary, full.digest)


def _split(
    part: Part,
    settings: Settings,
    prefixes: dict[str, str],
    files: dict[str, Copy],
    **tables: pa.Table,
) -> dict[str, Any]:
    """One task shuffles the pairs, as integers, since the order of one shuffle fixes the split."""
    graph = graph_from(tables, prefixes)
    truth = Truth.of(graph, split := make_split(graph, settings, files), settings)
    return {
        "truth": Mapped(truth),
        "asserted": Mapped(Pairs.asserted(graph, TASKS[settings.task])),
        "hidden": Mapped(Pairs.of(graph, split.held_out)),
        "sizes": {name: len(getattr(split, name)) for name in PARTS},
        "candidates": len(truth.candidates),
        "unusable": split.unusable,
    }


def draw_negatives(flow: Flow, experiment: Experiment, seed: int) -> Dataset:
    """PAIRS: the user's negatives, or else one for each training positive."""
    blocks = range(-(-experiment.sizes["train"] // _PAIRS_IN_A_BLOCK))
    out = flow.step(_negatives, parts=blocks, through_files=True, truth=experiment.truth, seed=seed)
    return out["negatives"]


def _negatives(part: Part, truth: Truth, seed: int) -> dict[str, Any]:
    own = truth.split.negatives
    pairs = own[: 0 if part.number else None] if len(own) else truth.negatives(seed, part.number)
    return {"negatives": Routed(pa.table(list(pairs.T.copy()), schema=PAIRS), 0, 1)}
