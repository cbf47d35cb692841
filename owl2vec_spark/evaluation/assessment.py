"""Subsumption and membership prediction: fit a scorer, rank every candidate, and sum up."""

import dataclasses
import time
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy import sparse

from owl2vec_spark.data import hierarchy, schemas
from owl2vec_spark.data.arrays import Ints, Ragged
from owl2vec_spark.data.graph import OntologyGraph, same_nodes
from owl2vec_spark.evaluation.metrics import Metrics, summarise
from owl2vec_spark.evaluation.ranking import Questions, rank_all
from owl2vec_spark.evaluation.split import Split
from owl2vec_spark.prediction.problem import Problem
from owl2vec_spark.prediction.scorers.registry import BASELINES, SCORERS
from owl2vec_spark.prediction.tasks import Task, candidates_of, without
from owl2vec_spark.progress import log

_ROUNDS_OF_DRAWS = 100


@dataclass(frozen=True)
class Truth:
    """The full ontology, which filters ranks and vets negatives, and which no scorer sees."""

    graph: OntologyGraph
    split: Split
    task: Task

    @property
    def _direct(self) -> Ints:
        # A user's pairs are true whether or not the ontology states them.
        asserted = hierarchy.pairs(self.graph.links, self.task.via)
        return np.concatenate([asserted, self.split.train, self.split.held_out])

    def _above(self, heads: Ints, direct: Ints) -> sparse.csr_matrix:
        graph = hierarchy.restated(self.graph, self.task.via, direct)
        return hierarchy.ancestors(graph, heads, self.task.first_steps)

    def negatives(self, seed: int) -> Ints:
        """One for each training positive: a uniform draw that is not true of its head."""
        if len(self.split.negatives):
            return self.split.negatives
        train, random = self.split.train, np.random.default_rng([seed, 2])
        is_membership = self.task.name == "membership"
        pool = np.unique(train[:, 1]) if is_membership else candidates_of(self.graph)
        heads, rows = np.unique(train[:, 0], return_inverse=True)
        above = self._above(heads, self._direct)
        tails, todo = np.empty(len(train), np.int64), np.arange(len(train))
        for _ in range(_ROUNDS_OF_DRAWS):
            if len(todo):
                tails[todo] = random.choice(pool, len(todo))
                is_true = np.asarray(above[rows[todo], tails[todo]]).ravel()
                todo = todo[is_true | (tails[todo] == train[todo, 0])]
        return np.delete(np.stack([train[:, 0], tails], axis=1), todo, axis=0)

    def questions(self, pairs: Ints) -> tuple[Questions, np.ndarray]:
        """What to rank, and whether the training ontology still gives each pair."""
        candidates, size = candidates_of(self.graph), self.graph.nodes.num_rows
        heads, rows = np.unique(pairs[:, 0], return_inverse=True)
        above = self._above(heads, self._direct)
        own = sparse.identity(size, bool, "csr")[heads]
        indirect = above > hierarchy.adjacency(self._direct, size)[heads]
        visible = self._above(heads, without(self._direct, self.split.held_out))
        questions = Questions(
            heads,
            Ragged.grouped(rows, len(heads)),
            np.searchsorted(candidates, pairs[:, 1]),
            (indirect + own)[:, candidates],
            (above + own)[:, candidates],
        )
        return questions, np.asarray(visible[rows, pairs[:, 1]]).ravel()

    def nodes_in(self, training: OntologyGraph) -> Ints:
        """The number that each entity has in the training ontology's graph."""
        return same_nodes(self.graph, training)

    def named(self, pairs: Ints) -> list[pa.ChunkedArray]:
        return [self.graph.nodes["name"].take(column) for column in pairs.T]

    def split_table(self) -> pa.Table:
        parts = [(name, getattr(self.split, name)) for name in ("train", "valid", "test")]
        return pa.concat_tables(
            pa.table([*self.named(pairs), pa.repeat(name, len(pairs))], schema=schemas.SPLIT)
            for name, pairs in parts
        )


def _still_linked(training: OntologyGraph, pairs: Ints, task: Task) -> np.ndarray:
    """Which pairs a reasoner has put back, or a union or an enumeration keeps as an edge."""
    above = hierarchy.ancestors(training, pairs[:, 0], task.first_steps)
    members = hierarchy.keys(hierarchy.pairs(training.links, "member"))
    is_above = np.asarray(above[np.arange(len(pairs)), pairs[:, 1]]).ravel()
    return is_above | np.isin(hierarchy.keys(pairs), members)


def assess(problem: Problem, truth: Truth) -> tuple[Metrics, pa.Table]:
    """The metrics of the chosen scorer and the baselines, and its ranks (schemas.RANKS)."""
    settings, started = problem.settings, time.perf_counter()
    scorers = {
        name: SCORERS[name](problem) for name in dict.fromkeys((settings.scorer, *BASELINES))
    }
    fitted = time.perf_counter()
    log.info("fit: %.1f s (%s)", fitted - started, settings.scorer)

    pairs = getattr(truth.split, settings.evaluate_on)
    questions, visible = truth.questions(pairs)
    nodes = truth.nodes_in(problem.graph)
    visible |= _still_linked(problem.graph, nodes[pairs], truth.task)
    questions = dataclasses.replace(questions, heads=nodes[questions.heads])
    ranks = rank_all(problem.spark, scorers, questions, settings.partitions)
    for columns in ranks.values():
        columns[visible, 1] = np.nan
    figures = {name: summarise(both[:, 0], both[:, 1], pairs[:, 0]) for name, both in ranks.items()}

    unknown = truth.split.unusable.get(settings.evaluate_on, [])
    metrics = Metrics(
        task=settings.task,
        scorer=settings.scorer,
        evaluated_on=settings.evaluate_on,
        **figures[settings.scorer],
        baselines={name: figures[name] for name in BASELINES},
        candidates=len(problem.candidates),
        pairs={name: len(getattr(truth.split, name)) for name in ("train", "valid", "test")}
        | {"ranked": len(pairs), "counted": int((~visible).sum()), "unknown": len(unknown)},
        unknown_pairs=truth.split.unusable,
        seconds={"fit": round(fitted - started, 3), "rank": round(time.perf_counter() - fitted, 3)},
    )
    own = (pa.array(column, from_pandas=True) for column in ranks[settings.scorer].T)
    ranked = pa.table([*truth.named(pairs), *own], schema=schemas.RANKS)
    unranked = pa.Table.from_pylist([{"head": h, "tail": t} for h, t in unknown], schemas.RANKS)
    return metrics, pa.concat_tables([ranked, unranked])
