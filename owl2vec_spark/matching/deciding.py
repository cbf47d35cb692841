"""Which pairs of terms are matches, and how sure that is. No reference is needed.

Terms that share a name are anchors. Their neighbours support other pairs, and they show how well
a wrong pair can score: the best partner of an anchored term, other than its own, is a decoy.
"""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse, special

from owl2vec_spark.data import hierarchy
from owl2vec_spark.data.arrays import Floats, Ints
from owl2vec_spark.matching.terms import Terms
from owl2vec_spark.text.weighting import normalised, products

# A pair's score weighs its best names, its whole texts, and its neighbours above and below.
_TEXT, _WHOLE, _NEIGHBOURS = 0.6, 0.4, 0.14
# Its lead is that score less this much of its best rival's.
_RIVAL = 0.5
# A pair of this score is sure enough to support its neighbours.
_SURE = 0.8
# The threshold on the lead is midway between the usual one and the best of those that are tried.
_USUAL, _TRIED = 0.41, np.linspace(0.3, 0.8, 101)
# With fewer anchors than this, decoys tell nothing, and the threshold is a strict one.
_ENOUGH_ANCHORS, _STRICT = 50, 0.5
# Decoys score higher than the terms that truly lack a partner, whose share this corrects.
_DECOYS = 0.55
# The log odds of being right rise by this much for each unit of lead.
_SLOPE = 16
# Ontologies in which under this share of the smaller has an anchor are hardly about one thing.
_RELATED = 0.02
_UPWARD = (*hierarchy.SUBSUMING, *hierarchy.TYPING, "restriction", "differentia", "assertion")
_MOST_LINKS = 8


class Judged(NamedTuple):
    """For each pair."""

    scores: Floats
    confidences: Floats
    support: Floats  # how much of the two terms' neighbourhoods is matched, from 0 to 1


def one_to_one(ends: Ints, scores: Floats) -> Ints:
    """The pairs that are left if each, from the best down, rules out the others of its terms."""
    taken, kept = set[int](), []
    order = np.argsort(-scores, kind="stable")
    for pair, left, right in zip(order.tolist(), *ends[:, order].tolist(), strict=True):
        if left not in taken and right not in taken:
            taken.update((left, right))
            kept.append(pair)
    return np.array(kept, int)


def judge(terms: Terms, pairs: pa.Table) -> Judged:
    ends, size = np.stack([pairs["left"], pairs["right"]]), len(terms.sides)
    is_anchor = np.asarray(pairs["is_anchor"])
    scores: Any = _TEXT * np.asarray(pairs["text"]) + _WHOLE * np.asarray(pairs["whole"])
    sure = one_to_one(ends, scores)
    support = _support(terms, ends, ends[:, sure[(scores[sure] > _SURE) | is_anchor[sure]]])
    scores = scores + 2 * _NEIGHBOURS * support
    chosen = one_to_one(ends, scores)
    anchors = chosen[is_anchor[chosen]]
    leads = scores - _RIVAL * _rivals(ends, scores, size)
    threshold = _STRICT
    if len(anchors) >= _ENOUGH_ANCHORS:
        threshold = (_USUAL + _threshold(terms, ends, scores, leads, chosen, anchors)) / 2
    odds = _SLOPE * (leads - np.where(is_anchor, _TRIED[0], threshold))
    smaller = np.bincount(terms.sides[terms.kinds >= 0], minlength=2).min()
    related = min(1, len(anchors) / max(1, _RELATED * smaller)) ** 2
    return Judged(scores, special.expit(odds) * (0.4 + 0.6 * related), support)


def _support(terms: Terms, ends: Ints, sure: Ints) -> Floats:
    """The cosine of two terms' matched neighbours: the mean of that above and that below."""
    size, links = len(terms.sides), hierarchy.pairs(terms.graph.links, *_UPWARD)
    places = np.arange(len(links)) - np.searchsorted(links[:, 0], links[:, 0])
    step = hierarchy.adjacency(links[places < _MOST_LINKS], size).astype(np.float32)
    above = step + 0.5 * (step @ step)
    # Both terms of a sure pair count as one neighbour. A hub tells the less.
    merged = sparse.csr_matrix(
        (np.ones(sure.size, "f4"), (sure.ravel(), np.tile(np.arange(sure.shape[1]), 2))),
        (size, sure.shape[1]),
    )
    total = np.zeros(ends.shape[1], np.float32)
    for around in (above @ merged, above.T.tocsr() @ merged) if sure.size else ():
        around = normalised(around @ sparse.diags(np.maximum(1, around.getnnz(axis=0)) ** -0.25))
        for start in range(0, len(total), 50_000):
            left, right = ends[:, start : start + 50_000]
            total[start : start + 50_000] += products(around[left], around[right]) / 2
    return total


def _rivals(ends: Ints, scores: Floats, size: int) -> Floats:
    """For each pair, the best score of any other pair of either of its terms."""
    rivals = np.zeros_like(scores)
    for terms in ends:
        order = np.lexsort((-scores, terms))
        places = np.arange(len(order)) - np.searchsorted(terms[order], terms[order])
        best = np.zeros((2, size))
        best[places[places < 2], terms[order[places < 2]]] = scores[order[places < 2]]
        rivals[order] = np.maximum(rivals[order], best[(places == 0) * 1, terms[order]])
    return rivals


def _threshold(
    terms: Terms, ends: Ints, scores: Floats, leads: Floats, chosen: Ints, anchors: Ints
) -> float:
    """The lead above which the right matches most outnumber the wrong, as the decoys tell."""
    size, others = len(terms.sides), np.setdiff1d(chosen, anchors)
    is_anchored, held = np.zeros(size, bool), np.zeros(size)
    is_anchored[ends[:, anchors]], held[ends[:, others]] = True, scores[others]
    free = np.bincount(terms.sides[(terms.kinds >= 0) & ~is_anchored], minlength=2)
    side = int(free.argmin())
    rest = np.setdiff1d(np.arange(len(scores)), anchors)
    own, other = ends[side, rest], ends[1 - side, rest]
    decoys = scores[rest] - _RIVAL * _rivals(ends[:, rest], scores[rest], size)
    would_win = is_anchored[own] & ~is_anchored[other] & (scores[rest] > held[other])
    best = np.zeros(size)
    np.maximum.at(best, own[would_win], decoys[would_win])

    found = (leads[others] >= _TRIED[:, None]).sum(axis=1)
    rate = (best[ends[side, anchors]] >= _TRIED[:, None]).mean(axis=1).clip(max=0.9)
    # Of the free terms with no partner, this rate is wrongly matched, and the rest are not found.
    wrong = np.minimum(found, (free[side] - found) * rate / (1 - rate))
    gains = found - 2 * _DECOYS * wrong
    # The gain is flat and noisy near its peak, so all that come within the noise have a say.
    return float(special.softmax(gains / np.sqrt(1 + found[gains.argmax()] / 4)) @ _TRIED)
