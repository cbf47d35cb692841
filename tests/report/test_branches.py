from collections import Counter

import numpy as np
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from owl2vec_spark.data import schemas
from owl2vec_spark.report.branches import MOST_BRANCHES, ORPHAN, find_branches, upward_edges


def branches(edges, size):
    return find_branches(np.array(edges, int).reshape(-1, 2), np.ones(size, bool))


def leaves(parent, start, count=20):
    return [(leaf, parent) for leaf in range(start, start + count)]


def test_a_lone_root_is_split_however_many_orphans_there_are():
    edges = [(1, 0), *leaves(1, 2, 4), *(e for n in range(2, 6) for e in leaves(n, 100 * n))]
    found = branches(edges, 5000)
    assert found.heads == [2, 3, 4, 5]
    assert Counter(found.of_node)[ORPHAN] == 5000 - 86


def test_only_the_dominant_root_is_split():
    edges = [*leaves(0, 2, 2), *leaves(2, 100), *leaves(3, 200), *leaves(0, 300, 5)]
    found = branches([*edges, *leaves(1, 400, 10)], 500)
    assert (found.heads, found.is_rest) == ([2, 3, 1, 0], [False, False, False, True])


def test_a_genus_counts_only_without_an_asserted_parent():
    columns = [[2, 2, 3], [-1] * 3, [1, 0, 0], ["subclass", "conjunct", "conjunct"]]
    assert upward_edges(pa.table(columns, schema=schemas.LINKS)).tolist() == [[2, 1], [3, 0]]


@given(st.lists(st.tuples(st.integers(0, 39), st.integers(0, 39)), max_size=60))
def test_a_term_lies_below_its_branch_in_any_graph(edges):
    found = branches(edges, 40)
    assert len(found.heads) <= MOST_BRANCHES
    for node, branch in enumerate(found.of_node):
        above = {node}
        while more := {parent for child, parent in edges if child in above} - above:
            above |= more
        assert (branch == ORPHAN) == all(a == b or node not in (a, b) for a, b in edges)
        assert branch < 0 or found.heads[branch] in above
