"""The ranker's training examples: folds of hidden links, and shortlists for their heads."""

import dataclasses
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data import hierarchy
from owl2vec_spark.data.arrays import Floats, Ints, contiguous, offsets
from owl2vec_spark.data.graph import OntologyGraph
from owl2vec_spark.prediction.holdout import links_without
from owl2vec_spark.prediction.problem import Problem
from owl2vec_spark.prediction.ranker.features import shortlists
from owl2vec_spark.prediction.ranker.index import Index
from owl2vec_spark.prediction.ranker.matrices import Sparse, at
from owl2vec_spark.prediction.ranker.structure import Structure
from owl2vec_spark.prediction.tasks import Task
from owl2vec_spark.spark.shipping import collect
from owl2vec_spark.spark.tasks import distribute

# A fold hides a tenth of the links, so that what is left looks like the ontology in use. The
# folds that share one embedding hide theirs from it all at once.
_FOLDS, _FOLDS_TO_AN_EMBEDDING = 10, 4
_MOST_PAIRS = 24_000
_ENOUGH_PAIRS = 5_000
# One head in this many is set aside for validation.
_SET_ASIDE = 10
_MOST_INTACT = 600
# The best-nominated candidates are the hard negatives. Of the rest, one in this many is kept.
_HARD, _EASY = 30, 4
# The features are a gigabyte for GO, and mostly zeros. They cross the JVM compressed, by column.
_ROWS = pa.schema(
    {
        "item": pa.int32(),
        "names": pa.list_(pa.string()),
        "pairs": pa.int64(),
        "columns": pa.binary(),
    }
)


class Use(IntEnum):
    """What a shortlist is for."""

    TRAINING = 1
    VALIDATION = 2  # stops the boosting, and calibrates its scores
    INTACT = 3  # its head lost no link: a negative example for the chance that a term lacks one


class TrainingSet(NamedTuple):
    names: list[str]
    features: Floats  # (pairs, names)
    is_answer: Ints
    sizes: Ints  # of each shortlist
    uses: Ints


class Fold(NamedTuple):
    index: Index
    hidden: Ints  # pairs
    heads: Ints
    uses: Ints  # of each head


def training_set(problem: Problem, new_terms: bool) -> TrainingSet:
    """With `new_terms`, whole leaves are hidden but for their label and definition."""
    settings, size = problem.settings, problem.graph.nodes.num_rows
    truth = Structure(problem.graph.links, size, problem.task).known
    tables = [_ROWS.empty_table()]
    for folds in _embedded_folds(problem, new_terms):
        frame = distribute(
            problem.spark, _fold_examples, (folds, truth), len(folds), _ROWS, settings.partitions
        )
        tables.append(collect(frame, _ROWS).sort_by("item"))
    blocks = pa.concat_tables(tables)
    names = blocks["names"][0].as_py() if len(blocks) else []
    bounds = offsets(np.array(blocks["pairs"]))
    rows = np.empty((bounds[-1], len(names) + 2), np.float32)
    for block, cell in zip(np.split(rows, bounds[1:-1]), blocks["columns"], strict=False):
        columns = pa.decompress(cell.as_buffer(), block.nbytes, "zstd")
        block[:] = np.frombuffer(columns, np.float32).reshape(block.T.shape).T
    starts = np.flatnonzero(rows[:, -1])
    is_answer, uses = rows[:, -2].astype(np.int64), rows[starts, -1].astype(np.int64)
    return TrainingSet(names, rows[:, :-2], is_answer, np.diff(starts, append=len(rows)), uses)


def _embedded_folds(problem: Problem, new_terms: bool) -> Iterator[list[Fold]]:
    graph, settings, pairs = problem.graph, problem.settings, problem.positives
    random = np.random.default_rng([settings.seed, 3])
    if new_terms:
        pairs = pairs[~np.isin(pairs[:, 0], pairs[:, 1])]
        draws = random.permutation(graph.nodes.num_rows)[pairs[:, 0]]
    else:
        draws = random.permutation(len(pairs))
    count = max(_FOLDS, len(pairs) * _FOLDS_TO_AN_EMBEDDING // _MOST_PAIRS)
    used = 0
    for first in range(0, count, _FOLDS_TO_AN_EMBEDDING):
        numbers = range(first, first + _FOLDS_TO_AN_EMBEDDING)
        parts = [part for n in numbers if len(part := pairs[draws % count == n])]
        if used >= _ENOUGH_PAIRS:
            return
        if not parts:
            continue
        hidden = np.concatenate(parts)
        used += len(hidden)
        vectors = (
            problem.vectors_without(hidden) if "vector" in settings.features else problem.vectors
        )
        folds: list[Fold] = []
        for part in parts:
            new = np.unique(part[:, 0]) if new_terms else part[:0, 0]
            seen = fold_graph(graph, part, new, problem.task)
            index = Index.of(
                seen, problem.task, vectors, problem.candidates, settings.features, new
            )
            if folds and not new_terms:
                shared = folds[0].index
                index = dataclasses.replace(index, texts=shared.texts, vectors=shared.vectors)
            lacking = random.permutation(np.unique(part[:, 0]))
            others = random.permutation(np.setdiff1d(pairs[:, 0], lacking))
            intact = others[: 0 if new_terms else min(len(lacking), _MOST_INTACT)]
            uses = np.repeat([Use.TRAINING, Use.INTACT], [len(lacking), len(intact)])
            uses[: len(lacking) : _SET_ASIDE] = Use.VALIDATION
            folds.append(Fold(index, part, np.concatenate([lacking, intact]), uses))
        yield folds


def fold_graph(graph: OntologyGraph, pairs: Ints, new: Ints, task: Task) -> OntologyGraph:
    """The graph of a fold: without some pairs' links, and with only the text of `new` nodes."""
    links = links_without(graph, pairs, task)
    links = links.filter(~np.isin(hierarchy.ends(links), new).any(axis=1))
    seen = dataclasses.replace(graph, links=links)
    if not len(new):
        seen.lexicons.update(graph.lexicons)
        return seen
    # Every fourth new term has no definition either, as a user may give none.
    nodes, is_definition = (
        np.array(graph.annotations["node"]),
        pc.equal(graph.annotations["role"], "definition"),
    )
    kept = ~np.isin(nodes, new) | (np.array(contiguous(is_definition)) & ~np.isin(nodes, new[::4]))
    return dataclasses.replace(seen, annotations=graph.annotations.filter(kept))


def _fold_examples(payload: tuple[list[Fold], Sparse], item: int) -> Iterator[pa.RecordBatch]:
    """Rows of features, then whether the pair is an answer, then the use of a list that begins."""
    folds, truth = payload
    index, hidden, heads, uses = folds[item]
    use_of = np.zeros(index.structure.size, int)
    use_of[heads] = uses
    # A copy, so that the tables cached for this fold are freed with it.
    index = dataclasses.replace(index, structure=dataclasses.replace(index.structure))
    for owners, tails, features in shortlists(index, np.sort(heads)):
        is_answer = np.isin(owners << 32 | tails, hierarchy.keys(hidden))
        # A shortlist is in the order of nomination.
        places = np.arange(len(owners)) - np.searchsorted(owners, owners)
        is_wanted = (places < _HARD) | (places % _EASY == 0) | (use_of[owners] != Use.TRAINING)
        # Another true ancestor is not the answer, and no mistake either.
        kept = np.flatnonzero(is_answer | (is_wanted & (at(truth, owners, tails) == 0)))
        begins = use_of[owners[kept]] * (np.diff(owners[kept], prepend=-1) > 0)
        columns = [*(column[kept] for column in features.values()), is_answer[kept], begins]
        packed = pa.compress(np.array(columns, np.float32).ravel().data, "zstd", asbytes=True)
        yield pa.record_batch([[item], [list(features)], [len(kept)], [packed]], schema=_ROWS)
