"""What the ranker learns from: the ontology without some of its links, or without some terms."""

import dataclasses
from typing import NamedTuple

import numpy as np

from owl2vec_spark.data import hierarchy
from owl2vec_spark.data.arrays import Ints
from owl2vec_spark.data.graph import OntologyGraph
from owl2vec_spark.prediction import tasks
from owl2vec_spark.prediction.holdout import links_without
from owl2vec_spark.prediction.tasks import Task

# A fold hides a tenth or less, so that what is left looks like the ontology in use. The folds of
# a round share an encoder, which has seen nothing that any of them hides.
_MOST_FOLDS, _FEWEST_FOLDS = 10, 4
# More examples than these gain nothing.
_MOST_LINKS, _MOST_TERMS = 21_000, 11_000
# For each head that lost a link, this many that lost none show what a complete term looks like.
_INTACT = 0.2
# A curator who misses a parent often gives a more general one. This share of the hidden links is
# replaced so, unless many terms have no parent at all, and the gaps are plainly of another kind.
_VAGUE, _MANY_ORPHANS = 0.5, 0.1
# A release adds terms in runs of neighbouring ids, and in small branches.
_MEAN_RUN, _LARGEST_BRANCH = 40, 12


class Fold(NamedTuple):
    heads: Ints  # sorted
    answers: Ints  # pairs
    are_new: bool  # whether the heads are hidden whole, or only the answers' links are
    vague: Ints  # the answers that give way to links to the classes above them


def draw_rounds(pairs: Ints, heads: Ints, are_new: bool, seed: int) -> list[list[Fold]]:
    """From a task's asserted `pairs`, and all the `heads` that could have one."""
    random = np.random.default_rng([seed, 3])
    placed = np.unique(pairs[:, 0])
    size, most = (len(placed), _MOST_TERMS) if are_new else (len(pairs), _MOST_LINKS)
    count = max(_MOST_FOLDS, -(-size * _FEWEST_FOLDS // most))
    if are_new:
        runs = np.cumsum(random.random(size) < 1 / min(_MEAN_RUN, 1 + size / 100))
        draws = random.permutation(size + 1)[runs] % count
    else:
        draws = random.permutation(size) % count

    def fold(number: int) -> Fold:
        if are_new:
            return _of_terms(pairs, placed[draws == number])
        lacking = np.unique((hidden := pairs[draws == number])[:, 0])
        intact = random.permutation(np.setdiff1d(heads, lacking))[: int(_INTACT * len(lacking))]
        share = _VAGUE * (1 - (1 - len(placed) / max(1, len(heads))) / _MANY_ORPHANS)
        vague = hidden[random.random(len(hidden)) < share]
        return Fold(np.union1d(lacking, intact), hidden, False, vague)

    used = min(_MOST_FOLDS, 2 * (most * count // max(1, 2 * size)))
    folds = [it for it in map(fold, range(used if size else 0)) if len(it.answers)]
    rounds = 2 if len(folds) <= 6 else 4
    return [some for at in range(rounds) if (some := folds[at::rounds])]


def _of_terms(pairs: Ints, drawn: Ints) -> Fold:
    down = hierarchy.adjacency(pairs[:, ::-1], pairs.max() + 1)
    below = hierarchy.reachable(down[drawn[down[drawn].getnnz(axis=1) <= _LARGEST_BRANCH]], down)
    heads = np.union1d(drawn, below[below.getnnz(axis=1) <= _LARGEST_BRANCH].indices)
    return Fold(heads, _nearest_left(pairs, heads, heads), True, pairs[:0])


def _nearest_left(pairs: Ints, of: Ints, gone: Ints) -> Ints:
    """Pairs of some nodes and their parents that are not `gone`. Where all are, the next above."""
    up = hierarchy.adjacency(pairs, size := max(pairs.max(initial=0), of.max(initial=0)) + 1)
    is_left, found = ~np.isin(np.arange(size), gone), [pairs[:0]]
    reached = frontier = up[of]
    while frontier.nnz:
        rows, nodes = frontier.nonzero()
        found.append(np.stack([of[rows], nodes], axis=1)[is_left[nodes]])
        is_waiting = np.bincount(rows, is_left[nodes], len(of)) == 0
        frontier = (frontier.multiply(is_waiting[:, None]).tocsr() @ up) > reached
        reached = reached + frontier
    return np.concatenate(found)


def without(graph: OntologyGraph, folds: list[Fold], task: Task) -> OntologyGraph:
    """The graph that some folds leave. Only its links and annotations change."""
    if not folds[0].are_new:
        hidden = np.concatenate([fold.answers for fold in folds])
        left = dataclasses.replace(graph, links=links_without(graph, hidden, task))
        heads, tails = np.concatenate([fold.vague for fold in folds]).T
        up = hierarchy.adjacency(hierarchy.pairs(left.links, "subclass"), len(graph.nodes))
        rows, above = (up[tails] > hierarchy.ancestors(left, heads, task.first_steps)).nonzero()
        added = np.stack([heads[rows], above], axis=1)
        added = tasks.without(added[added[:, 0] != added[:, 1]], hidden)
        return hierarchy.restated(
            left, task.via, np.vstack([hierarchy.pairs(left.links, task.via), added])
        )
    gone = np.concatenate([fold.heads for fold in folds])
    left = dataclasses.replace(
        graph,
        links=graph.links.filter(~np.isin(hierarchy.ends(graph.links), gone).any(axis=1)),
        annotations=graph.annotations.filter(~np.isin(graph.annotations["node"], gone)),
    )
    # Before a term was put in, its children lay under its parents.
    pairs = hierarchy.pairs(graph.links, task.via)
    return hierarchy.restated(
        left, task.via, _nearest_left(pairs, np.setdiff1d(pairs[:, 0], gone), gone)
    )
