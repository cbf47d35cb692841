"""The ranker's training examples: folds of hidden links, and shortlists for their heads."""

import dataclasses
from collections.abc import Iterator
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data import hierarchy
from owl2vec_spark.data.arrays import Floats, Ints, contiguous, offsets
from owl2vec_spark.data.graph import OntologyGraph
from owl2vec_spark.prediction.holdout import Pairs, links_without
from owl2vec_spark.prediction.problem import Fitting, NodeVectors, Problem
from owl2vec_spark.prediction.ranker.features import shortlists
from owl2vec_spark.prediction.ranker.index import Index
from owl2vec_spark.prediction.ranker.matrices import Sparse, at
from owl2vec_spark.prediction.ranker.structure import Structure
from owl2vec_spark.prediction.ranker.texts import Texts
from owl2vec_spark.prediction.steps import in_one_task, in_shares
from owl2vec_spark.prediction.tasks import Task
from owl2vec_spark.spark.datasets import Dataset, Mapped, Part, Routed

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
# The features are a gigabyte for GO, and mostly zeros. They travel compressed, by column.
_ROWS = pa.schema(
    {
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
    hidden: Ints  # pairs
    new: Ints  # the nodes that keep only their text
    heads: Ints
    uses: Ints  # of each head


def make_examples(fitting: Fitting, new_terms: bool) -> Dataset:
    """The rows for `training_set`. With `new_terms`, leaves are hidden but for their text."""
    flow, settings, problem, vectors_without = fitting
    drawn = in_one_task(flow, _draw, problem=problem, new_terms=new_terms)
    examples = Dataset(_ROWS)
    for folds, hidden in drawn["rounds"]:
        vectors = (
            vectors_without(drawn["asserted"], hidden) if "vector" in settings.features else None
        )
        given = {"problem": problem, "shared": drawn["shared"], "vectors": vectors, "folds": folds}
        examples += in_shares(flow, _examples, len(folds), **given)["rows"]
    return examples


def training_set(blocks: pa.Table) -> TrainingSet:
    names = blocks["names"][0].as_py() if len(blocks) else []
    bounds = offsets(np.array(blocks["pairs"]))
    rows = np.empty((bounds[-1], len(names) + 2), np.float32)
    for block, cell in zip(np.split(rows, bounds[1:-1]), blocks["columns"], strict=False):
        columns = pa.decompress(cell.as_buffer(), block.nbytes, "zstd")
        block[:] = np.frombuffer(columns, np.float32).reshape(block.T.shape).T
    starts = np.flatnonzero(rows[:, -1])
    is_answer, uses = rows[:, -2].astype(np.int64), rows[starts, -1].astype(np.int64)
    return TrainingSet(names, rows[:, :-2], is_answer, np.diff(starts, append=len(rows)), uses)


def _draw(part: Part, problem: Problem, new_terms: bool) -> dict[str, Any]:
    """The folds, whose size is bounded, and what they share: the right answers and the texts."""
    graph, task = problem.graph, problem.task
    rounds = [
        (folds, Pairs.of(graph, np.concatenate([fold.hidden for fold in folds])))
        for folds in draw_folds(problem, new_terms)
    ]
    known = Structure(graph.links, len(graph.nodes), task).known
    shared = Mapped((known, None if new_terms else Texts.of(graph)))
    return {"rounds": rounds, "asserted": Mapped(Pairs.asserted(graph, task)), "shared": shared}


def draw_folds(problem: Problem, new_terms: bool) -> Iterator[list[Fold]]:
    """The folds that share each embedding."""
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
        used += sum(map(len, parts))
        folds = []
        for part in parts:
            new = np.unique(part[:, 0]) if new_terms else part[:0, 0]
            lacking = random.permutation(np.unique(part[:, 0]))
            others = random.permutation(np.setdiff1d(pairs[:, 0], lacking))
            intact = others[: 0 if new_terms else min(len(lacking), _MOST_INTACT)]
            uses = np.repeat([Use.TRAINING, Use.INTACT], [len(lacking), len(intact)])
            uses[: len(lacking) : _SET_ASIDE] = Use.VALIDATION
            folds.append(Fold(part, new, np.concatenate([lacking, intact]), uses))
        yield folds


def fold_graph(graph: OntologyGraph, pairs: Ints, new: Ints, task: Task) -> OntologyGraph:
    """The graph of a fold: without some pairs' links, and with only the text of `new` nodes."""
    links = links_without(graph, pairs, task)
    links = links.filter(~np.isin(hierarchy.ends(links), new).any(axis=1))
    seen = dataclasses.replace(graph, links=links)
    if not len(new):
        return seen
    # Every fourth new term has no definition either, as a user may give none.
    nodes, is_definition = (
        np.array(graph.annotations["node"]),
        pc.equal(graph.annotations["role"], "definition"),
    )
    kept = ~np.isin(nodes, new) | (np.array(contiguous(is_definition)) & ~np.isin(nodes, new[::4]))
    return dataclasses.replace(seen, annotations=graph.annotations.filter(kept))


def _examples(
    part: Part,
    shares: int,
    problem: Problem,
    shared: tuple[Sparse, Texts | None],
    vectors: NodeVectors | None,
    folds: list[Fold],
) -> dict[str, Any]:
    """Rows of features, then whether the pair is an answer, then the use of a list that begins."""
    (hidden, new, heads, uses), (truth, texts) = folds[part.number], shared
    graph = fold_graph(problem.graph, hidden, new, problem.task)
    seen = dataclasses.replace(problem, graph=graph, vectors=vectors or problem.vectors)
    index, use_of, rows = Index.of(seen, new, texts), np.zeros(len(graph.nodes), int), []
    use_of[heads] = uses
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
        rows.append({"names": list(features), "pairs": len(kept), "columns": packed})
    return {"rows": Routed(pa.Table.from_pylist(rows, _ROWS), 0, 1)}
