from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from owl2vec_spark.config import Settings
from owl2vec_spark.corpus.walks import Adjacency, Walker
from owl2vec_spark.corpus.weisfeiler_lehman import labels_of
from owl2vec_spark.data.arrays import offsets

NODES = 7
node = st.integers(0, NODES - 1)
graphs = st.sets(st.tuples(node, st.integers(0, 2), node), max_size=25)


def adjacency(edges, size=NODES, names=None):
    subjects, predicates, objects = np.array(sorted(edges), np.int32).reshape(-1, 3).T.copy()
    names = np.arange(1, size + 1) if names is None else names
    bounds = offsets(np.bincount(subjects, minlength=size))
    return Adjacency(bounds, predicates, objects, np.array(names, np.uint64))


def walks(graph, seeds, **options):
    made = Walker.of(graph, Settings.of(**options)).walks(np.array(seeds))
    return [tuple(made.row(at).tolist()) for at in range(made.size)]


def every_path(edges, start, depth):
    onward = [(p, o) for s, p, o in edges if s == start]
    if depth == 0 or not onward:
        return {(start,)}
    if depth == 1:
        return {(start, p) for p, _ in onward}
    return {(start, p, *rest) for p, o in onward for rest in every_path(edges, o, depth - 2)}


@given(graphs, node, st.integers(1, 6), st.sampled_from([1, 2, 5, 17, 100_000]))
def test_walks_are_every_path_or_a_sample_of_that_size(edges, seed, depth, most):
    paths = every_path(edges, seed, depth)
    found = walks(adjacency(edges), [seed], walk_depth=depth, max_walks=most)
    assert set(found) <= paths
    assert len(found) == len(set(found)) == min(most, len(paths))


@given(graphs, st.permutations(range(NODES)))
def test_a_seeds_walks_do_not_depend_on_the_other_seeds(edges, order):
    graph, options = adjacency(edges), {"walk_depth": 4, "max_walks": 3}
    apart = [walk for seed in order for walk in walks(graph, [seed], **options)]
    assert walks(graph, order, **options) == apart


def test_a_hub_gives_each_seed_max_walks_spread_over_its_children():
    size = 100_001
    edges = [edge for child in range(1, size) for edge in ((child, 0, 0), (0, 1, child))]
    graph = adjacency(edges, size)
    found = Walker.of(graph, Settings.of(walk_depth=4, max_walks=10)).walks(np.arange(size))
    assert found.size == 10 * size
    reached = Counter(found.values.reshape(-1, 5)[10:, 4].tolist())
    assert len(reached) > 0.99 * size and max(reached.values()) < 40
    assert walks(graph, [1], walk_depth=4, seed=1) != walks(graph, [1], walk_depth=4, seed=2)


def subtree(edges, names, start, rounds):
    if not rounds:
        return names[start]
    below = [(names[p], subtree(edges, names, o, rounds - 1)) for s, p, o in edges if s == start]
    return subtree(edges, names, start, rounds - 1), tuple(sorted(below))


@given(
    graphs,
    graphs,
    st.lists(st.integers(1, 2), min_size=NODES, max_size=NODES),
    st.sets(node, min_size=1),
)
def test_wl_labels_are_equal_exactly_where_subtrees_are(first, second, names, some):
    nodes, pairs = np.array(sorted(some)), set()
    for edges in (first, second):
        labels = labels_of(adjacency(edges, names=names), nodes, 3)
        pairs |= {
            (labels[number, at], (number, subtree(edges, names, start, number + 1)))
            for number in range(3)
            for at, start in enumerate(nodes)
        }
    assert len(pairs) == len({label for label, _ in pairs}) == len({tree for _, tree in pairs})
