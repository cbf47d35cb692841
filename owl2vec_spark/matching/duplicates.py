"""Terms of one ontology that seem to mean the same."""

import numpy as np
import pyarrow as pa

from owl2vec_spark.data import hierarchy, schemas
from owl2vec_spark.data.arrays import Ragged
from owl2vec_spark.errors import InputError
from owl2vec_spark.matching.sides import kinds_of
from owl2vec_spark.matching.terms import Terms, best_of_each
from owl2vec_spark.model import OWL2VecModel
from owl2vec_spark.text.weighting import presence, products

_TEXT, _WHOLE = 0.7, 0.3
# A shared name is worth this much by itself, times the weights of its two kinds.
_SAME_NAME = 0.88
# What is left of a score where the ontology relates the two, and so has told them apart.
_RELATED = 0.85
# The same, for a long name whose words come in another order, as in "A to B" and "B to A".
_REORDERED, _LONG = 0.8, 4


def duplicates(model: OWL2VecModel, threshold: float = 0.85) -> pa.Table:
    """schemas.DUPLICATES, the likeliest first. Pairs said to be equivalent or disjoint are not."""
    if not 0 <= threshold <= 1:
        raise InputError(f"threshold is a score from 0 to 1, not {threshold}.")
    graph, size = model.graph, len(model.graph.nodes)
    terms = Terms(graph, np.zeros(size, int), kinds_of(graph), model.settings.seed)
    pairs = best_of_each(terms.pairs(0, 0))
    left, right, *names = (np.asarray(column) for column in pairs.columns[:4])
    scores = _TEXT * np.asarray(pairs["text"]) + _WHOLE * np.asarray(pairs["whole"])
    scores = np.maximum(scores, _SAME_NAME * np.asarray(pairs["text"]) * pairs["is_anchor"])

    def are_linked(links: pa.Table) -> np.ndarray:
        return np.isin(left << 32 | right, hierarchy.keys(np.sort(hierarchy.ends(links), axis=1)))

    scores[are_linked(graph.links)] *= _RELATED
    wording = terms.wording
    is_reordered = (wording.letters[names[0]] != wording.letters[names[1]]) & np.asarray(
        pairs["is_anchor"]
    )
    scores[is_reordered & (wording.phrases.lengths[names[0]] >= _LONG)] *= _REORDERED
    members, sets = hierarchy.disjoint_sets(graph.links).T
    by_node = Ragged.grouped(members, size)
    disjoint = presence(Ragged(by_node.bounds, sets[by_node.values]))
    is_settled = are_linked(hierarchy.having(graph.links, "equivalent"))
    is_settled |= products(disjoint[left], disjoint[right]) > 0

    kept = np.flatnonzero((scores >= threshold) & ~is_settled)
    kept = kept[~terms.are_opposites(pairs.take(kept))]
    kept = kept[np.argsort(-scores[kept], kind="stable")]
    first, second = (graph.nodes.take(end[kept]) for end in (left, right))
    columns = [first["name"], second["name"], scores[kept].astype(float).round(4).clip(max=1)]
    columns += [first["label"], second["label"], terms.in_words(pairs.take(kept))]
    return pa.table(columns, schema=schemas.DUPLICATES)
