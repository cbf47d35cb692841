"""How far a change reaches: which terms are trained again, and which blends may stay."""

from typing import Any

import numpy as np
import pyarrow as pa

from owl2vec_spark.data import hierarchy
from owl2vec_spark.data.arrays import Ints
from owl2vec_spark.refresh.lookup import answer, ask, places_in
from owl2vec_spark.refresh.releases import parent_pairs
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Dataset, Part

CHANGE_FLAGS = ("added", "relabelled", "moved", "edited")
# One link more or less is nothing to a term that has more than this many.
_MOST_NEIGHBOURS = 20
# A parent moves towards a new child at once, unless that is one of more than this many.
_SMALL_FAMILY = 10


def spread(
    flow: Flow, present: Dataset, nodes: Dataset, links: Dataset, starts: list[int]
) -> dict[str, Dataset]:
    """`retrained` and `steady`, as `Changes` describes them."""
    inputs = {"present": present.select("node", *CHANGE_FLAGS), "links": links}
    told = flow.step(_tell_objects, inputs, starts=starts)
    objects = answer(flow, told["questions"], told["changed"], starts)
    inputs = {"present": present, "nodes": nodes.select("name"), "links": links}
    inputs |= {"objects": objects, "tallies": told["tallies"]}
    return flow.step(_spread, inputs, through_files=True, starts=starts)


def _flagged(part: Part, present: pa.Table, starts: list[int], *flags: str) -> np.ndarray:
    """For each of this partition's nodes, whether it has any of some flags."""
    found = np.zeros(starts[part.number + 1] - starts[part.number], bool)
    rows = np.any([np.array(present[flag], bool) for flag in flags], axis=0)
    found[np.array(present["node"])[rows] - starts[part.number]] = True
    return found


def _tell_objects(
    part: Part, present: pa.Table, links: pa.Table, starts: list[int]
) -> dict[str, Any]:
    """Tell each object of a link how many links and children it has here, and how many changed."""
    first, changed = starts[part.number], _flagged(part, present, starts, *CHANGE_FLAGS)
    (subjects, objects), (children, parents) = hierarchy.ends(links).T, parent_pairs(links).T
    distinct = np.unique(objects)

    def tally(nodes: Ints) -> Ints:
        return np.bincount(np.searchsorted(distinct, nodes), minlength=len(distinct))

    tallies = {
        "node": distinct,
        "links": tally(objects),
        "changed": tally(objects[changed[subjects - first]]),
        "children": tally(parents),
        "added": tally(parents[_flagged(part, present, starts, "added")[children - first]]),
    }
    return {
        "tallies": part.by_range(pa.table(tallies), "node", starts),
        "questions": ask(part, distinct, starts),
        "changed": pa.table({"changed": changed}),
    }


def _spread(
    part: Part,
    present: pa.Table,
    nodes: pa.Table,
    links: pa.Table,
    objects: pa.Table,
    tallies: pa.Table,
    starts: list[int],
) -> dict[str, Any]:
    first, ends = starts[part.number], hierarchy.ends(links)

    def total(name: str) -> np.ndarray:
        return np.bincount(np.array(tallies["node"]) - first, np.array(tallies[name]), len(nodes))

    subjects, touched = ends[:, 0] - first, total("changed") > 0
    touched[subjects[np.array(objects["changed"], bool)[places_in(objects, ends[:, 1])]]] = True
    is_small = total("links") + np.bincount(subjects, minlength=len(nodes)) <= _MOST_NEIGHBOURS
    retrained = _flagged(part, present, starts, *CHANGE_FLAGS) | touched & is_small

    must_move = _flagged(part, present, starts, "added", "relabelled", "moved")
    must_move |= (total("added") > 0) & (total("children") <= _SMALL_FAMILY)
    steady = present.select(["iri", "old_vector"]).rename_columns(["iri", "vector"])
    return {
        "retrained": nodes.filter(retrained),
        "steady": steady.filter(~must_move[np.array(present["node"]) - first]),
    }
