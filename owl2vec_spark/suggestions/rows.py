"""From the ranker's best links to the rows that a curator reads."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data import hierarchy, schemas
from owl2vec_spark.data.arrays import Ragged, contiguous, with_columns
from owl2vec_spark.data.graph import OntologyGraph
from owl2vec_spark.data.terms import definitions_of
from owl2vec_spark.model import OWL2VecModel
from owl2vec_spark.progress import log
from owl2vec_spark.suggestions.best_links import rounded
from owl2vec_spark.suggestions.sheets import EXISTS

# The chance that a new term is the one that has its name, and the least score of `search` for that.
_SAME_TERM, _SAME_NAME = 0.95, 0.975


def of_known_terms(graph: OntologyGraph, links: pa.Table, relation: str) -> pa.Table:
    """schemas.SUGGESTIONS, from `head`, `tail`, `rank`, `score` and `evidence`."""
    heads = np.asarray(links["head"])
    columns = {
        "term": graph.nodes["name"].take(heads),
        "term_label": graph.nodes["label"].take(heads),
        "current_parents": _parents(graph).take(heads),
        "term_definition": definitions_of(graph, heads),
    }
    return _rows(graph, with_columns(links, **columns), relation)


def _rows(graph: OntologyGraph, links: pa.Table, relation: str) -> pa.Table:
    tails = np.asarray(links["tail"])
    columns = {
        "suggestion": graph.nodes["name"].take(tails),
        "suggestion_label": graph.nodes["label"].take(tails),
        "suggestion_definition": definitions_of(graph, tails),
        "relation": pa.repeat(relation, len(links)),
        "accept": pa.repeat("", len(links)),
    }
    rows = with_columns(links, **columns)
    return rows.select(schemas.SUGGESTIONS.names).cast(schemas.SUGGESTIONS)


def _parents(graph: OntologyGraph) -> pa.Array:
    """For each node, the labels of its asserted parents and types."""
    children, parents = hierarchy.pairs(graph.links, "subclass", "type").T
    bounds = Ragged.grouped(children, len(graph.nodes)).bounds.astype(np.int32)
    labels = contiguous(graph.nodes["label"].take(parents))
    return pc.binary_join(pa.ListArray.from_arrays(bounds, labels), "; ")


def _existing(model: OWL2VecModel, labels: Sequence[str]) -> dict[int, int]:
    """For each label that is a term's name already, by its place, that term's node."""
    found = {}
    if "encoder" in model.manifest["stages"]:
        rows = model.names.search(pa.array(labels, pa.string()), 1).to_pylist()
        found = {row["query"]: row["node"] for row in rows if row["score"] >= _SAME_NAME}
    for at, label in enumerate(labels):
        if nodes := [node for node in model.terms.candidates(label) if model.rows[node] >= 0]:
            found[at] = nodes[0]
    for at, node in found.items():
        log.warning("%r already exists, as %s.", labels[at], model.terms.describe(node))
    return found


def of_new_terms(
    model: OWL2VecModel, labels: pa.Array, definitions: pa.Array, links: pa.Table, relation: str
) -> pa.Table:
    """The same for new terms. One that the ontology has already says so, and is not its child."""
    same = _existing(model, labels.to_pylist())
    heads, tails = (np.asarray(links[end]) for end in ("head", "tail"))
    twins = np.array([same.get(head, -1) for head in heads.tolist()], int)
    scores = rounded(np.asarray(links["score"]) * np.where(twins < 0, 1, 1 - _SAME_TERM))
    others = with_columns(links, score=scores).filter(tails != twins)
    said = {"rank": 0, "score": _SAME_TERM, "evidence": "it has this name"}
    firsts = [{"head": head, "tail": tail} | said for head, tail in same.items()]

    def rows(links: pa.Table, relation: str) -> pa.Table:
        terms, defined = labels.take(links["head"]), definitions.take(links["head"])
        columns = {"term": terms, "term_label": terms, "term_definition": defined}
        named = with_columns(links, **columns, current_parents=pa.repeat("", len(links)))
        return _rows(model.graph, named, relation)

    twins = pa.Table.from_pylist(firsts, links.schema)
    return pa.concat_tables([rows(twins, EXISTS), rows(others, relation)])


def chosen(
    rows: pa.Table, decided: set[tuple[str, str]], top: int, best: int | None, least: float | None
) -> pa.Table:
    """Each term's `top` rows that nobody has decided, in the order of the terms. With `best` or
    `least`, only so many or those that score so much, in the order of the scores."""
    if decided:
        keys = pc.binary_join_element_wise(rows["term"], rows["suggestion"], "\0")
        rows = rows.filter(pc.invert(pc.is_in(keys, pa.array(map("\0".join, decided)))))
    groups = pc.binary_join_element_wise(rows["term"], rows["term_definition"], "\0")
    groups = np.asarray(contiguous(groups).dictionary_encode().indices)
    order = np.lexsort((np.asarray(rows["rank"]), groups))
    ranks = Ragged.grouped(groups, 0).places.astype(np.int32) + 1
    rows = with_columns(rows.take(order), rank=ranks).filter(ranks <= top)
    if best is None and least is None:
        return rows
    rows = rows.filter(pc.greater_equal(rows["score"], least or 0.0))
    return rows.sort_by([("score", "descending")])[:best]
