"""The ranker's training examples: the shortlists of a fold's heads, with their answers."""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from owl2vec_spark.data import hierarchy
from owl2vec_spark.data.arrays import Floats, Ints
from owl2vec_spark.data.graph import OntologyGraph
from owl2vec_spark.data.terms import definitions_of
from owl2vec_spark.prediction.ranker.block import SHORTLIST, Shortlists
from owl2vec_spark.prediction.ranker.folds import Fold
from owl2vec_spark.prediction.ranker.index import Heads, Index
from owl2vec_spark.prediction.ranker.matrices import Rows, Sparse
from owl2vec_spark.prediction.ranker.shortlists import shortlists

# The best-nominated candidates are the hard ones. Of the rest, one in this many is kept.
_HARD, _EASY, KEPT = 24, 8, 40
# One new term in this many comes without its definition, and one has a twin that means nothing.
_UNDEFINED, _NONSENSE = 5, 6


class Mark(IntEnum):
    """What a candidate is to its head."""

    PADDING = 0
    WRONG = 1
    ANCESTOR = 2  # true, but not the answer
    ANSWER = 3


class Examples(NamedTuple):
    features: np.ndarray  # (lists, KEPT, features), as the upper halves of 32-bit floats
    marks: Ints  # (lists, KEPT)
    weights: Floats  # how many of the whole shortlist each candidate stands for
    answers: Ints  # how many each list's head has, on the list or not
    is_orphan: np.ndarray

    def table(self) -> pa.Table:
        """With a row for each list."""
        cells = (pa.FixedSizeListArray.from_arrays(it.ravel(), it[0].size) for it in self)
        return pa.table(list(cells), names=self._fields)

    @classmethod
    def from_table(cls, table: pa.Table) -> "Examples":
        shapes = (KEPT, -1), (KEPT,), (KEPT,), (), ()
        columns = ([np.asarray(chunk.flatten()) for chunk in it.chunks] for it in table.columns)
        arrays = zip(map(np.concatenate, columns), shapes, strict=True)
        return cls(*(it.reshape(len(table), *shape) for it, shape in arrays))


def widened(halves: np.ndarray) -> Floats:
    return np.left_shift(halves, 16, dtype=np.uint32).view(np.float32)


def _halves(lists: Shortlists, places: Ints) -> np.ndarray:
    flat = places + SHORTLIST * np.arange(len(places))[:, None]
    columns = np.empty((len(lists.features), *places.shape), np.uint16)
    for column, values in zip(columns, lists.features.values(), strict=True):
        column[:] = (values if values.shape[1] == 1 else values.take(flat)).view(np.uint32) >> 16
    return columns.transpose(1, 2, 0).copy()


def examples_of(
    graph: OntologyGraph, index: Index, fold: Fold, truth: Sparse, seed: int
) -> Iterator[Examples]:
    """`graph` is whole, `truth` has its ancestors or types, and `index` is that of the fold."""
    nodes, random = fold.heads, np.random.default_rng([seed, 4, fold.heads[0]])
    heads = _as_new(graph, index, nodes, random) if fold.are_new else index.known(nodes)
    # Node -1 has no answer.
    nodes = np.append(nodes, np.full(len(heads.rows) - len(nodes), -1))
    answers = hierarchy.adjacency(fold.answers, len(graph.nodes)).astype(np.float32)
    places, counts = np.arange(SHORTLIST), answers.getnnz(axis=1)[nodes] * (nodes >= 0)
    for some, lists in shortlists(index, heads):
        own = Rows(nodes[some, None].clip(0).astype("i4"), (nodes[some, None] >= 0).astype("f4"))
        marks = np.where(own.at(truth, lists.tails), Mark.ANCESTOR, Mark.WRONG)
        marks[own.at(answers, lists.tails) > 0] = Mark.ANSWER
        marks *= lists.is_listed
        is_whole = (places < _HARD) | (marks == Mark.ANSWER)
        kept = np.argsort(~is_whole * (1 + (places % _EASY > 0)), axis=1, kind="stable")[:, :KEPT]
        weights = np.where(is_whole, 1, _EASY).astype(np.float32)
        marks, weights = (np.take_along_axis(it, kept, 1) for it in (marks.astype("i1"), weights))
        yield Examples(
            _halves(lists, kept), marks, weights, counts[some], ~index.has_parent[nodes[some]]
        )


def _as_new(graph: OntologyGraph, index: Index, nodes: Ints, random: np.random.Generator) -> Heads:
    """The nodes by their text alone, and after them some terms that belong nowhere."""
    labels = graph.nodes["label"].take(nodes).to_pylist()
    definitions = definitions_of(graph, nodes).to_pylist()
    definitions[::_UNDEFINED] = [""] * len(definitions[::_UNDEFINED])
    words = [word for label in labels for word in label.split()] or [""]
    letters = [letter for letter in "".join(words[:500]) if letter.isalpha()] or ["x"]

    def stray() -> str:
        if random.random() < 0.15:
            return words[random.integers(len(words))]
        return "".join(
            letters[at] for at in random.integers(len(letters), size=random.integers(4, 9))
        )

    for at in random.permutation(len(nodes))[: len(nodes) // _NONSENSE]:
        noun = labels[at].split()[-1:] * (random.random() < 0.85)
        labels.append(" ".join([stray() for _ in range(random.integers(1, 4))] + noun))
        said = [*labels[-1].split(), *(stray() for _ in range(3)), *definitions[at].split()[:3]]
        definitions.append(" ".join(random.permutation(said)) * (random.random() < 0.3))
    return index.new(pa.array(labels, pa.string()), pa.array(definitions, pa.string()))
