"""Each item's set of terms, and what all the sets together tell of a term."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from owl2vec_spark.data import hierarchy
from owl2vec_spark.data.arrays import Floats, Ints, contiguous, unit_rows
from owl2vec_spark.errors import InputError
from owl2vec_spark.model import OWL2VecModel
from owl2vec_spark.model.lookup import Ids
from owl2vec_spark.progress import log

# A term's information content also counts this many items that are spread evenly over the terms
# in use. Without them, a term that both of two items have would tell nothing.
_PRIOR_ITEMS = 10
_SHOWN = 5


@dataclass(frozen=True)
class Vocabulary:
    """What a task needs of a model. A term is known by its node."""

    ids: Ids
    nodes: Ints  # of each row of `vectors`
    vectors: Floats
    steps: sparse.csr_matrix  # from each node to its parents, and to what it is a part of

    @classmethod
    def of(cls, model: OWL2VecModel, with_parts: bool = True) -> "Vocabulary":
        graph = model.graph
        edges = [hierarchy.pairs(graph.links, *hierarchy.SUBSUMING, *hierarchy.TYPING)]
        if with_parts:
            is_part = pc.match_substring_regex(graph.nodes["name"], r"(?i)(BFO_0000050|part_?of)$")
            parts = graph.links.filter(np.asarray(is_part)[graph.links["predicate"]])
            edges.append(hierarchy.pairs(parts, "restriction", "differentia"))
        steps = hierarchy.adjacency(np.concatenate(edges), len(graph.nodes))
        return cls(Ids.of(model), model.nodes, model.vectors, steps)

    def directions(self, terms: Ints) -> Floats:
        return unit_rows(self.vectors[self.ids.rows[terms]])

    def above(self, terms: Ints) -> sparse.csr_matrix:
        """A row for each term: itself and its ancestors."""
        shape, ones = (len(terms), self.steps.shape[0]), np.ones(len(terms), bool)
        own = sparse.csr_matrix((ones, terms, np.arange(len(terms) + 1)), shape)
        return hierarchy.reachable(own, self.steps)


class Profiles(NamedTuple):
    items: pa.Array  # sorted
    terms: Ints  # the nodes that any item has, sorted
    weights: sparse.csr_matrix  # items by terms. Of two rows for one term, the heavier counts.
    unknown: dict[str, int]  # the terms with no vector, and their rows

    @classmethod
    def of(cls, rows: pa.Table, vocabulary: Vocabulary) -> "Profiles":
        """From schemas.ANNOTATED. An item with no usable term is left out."""
        rows = rows.filter(pc.and_(rows["item"].is_valid(), rows["term"].is_valid()))
        weights = np.asarray(rows["weight"].fill_null(1), np.float32)
        if not (np.isfinite(weights) & (weights >= 0)).all():
            raise InputError("A weight must be a number, and 0 or more.")
        named = contiguous(rows["term"]).dictionary_encode()
        found, codes = vocabulary.ids(named.dictionary), np.asarray(named.indices)
        lost, uses = np.flatnonzero(found < 0), np.bincount(codes, minlength=len(found))
        unknown = dict(
            zip(named.dictionary.take(lost).to_pylist(), uses[lost].tolist(), strict=True)
        )

        kept = np.flatnonzero((found[codes] >= 0) & (weights > 0))
        owners = contiguous(rows["item"].take(kept))
        items = owners.unique().sort()
        terms, columns = np.unique(vocabulary.nodes[found[codes[kept]]], return_inverse=True)
        keys = np.asarray(pc.index_in(owners, items), np.int64) << 32 | columns
        order = np.lexsort((-weights[kept], keys))
        order = order[np.diff(keys[order], prepend=-1) > 0]
        entries = weights[kept][order], np.divmod(keys[order], 2**32)
        return cls(items, terms, sparse.csr_matrix(entries, (len(items), len(terms))), unknown)


def report_unknown(what: str, unknown: dict[str, int], items: int) -> None:
    """Count the terms that were passed over, and refuse an input in which none is left."""
    shown = ", ".join(sorted(unknown)[:_SHOWN])
    if not items and unknown:
        raise InputError(f"The model has none of the terms of the {what}, such as {shown}.")
    if not items:
        raise InputError(f"The {what} are empty.")
    if unknown:
        counts = f"{len(unknown):,}", f"{sum(unknown.values()):,}"
        log.warning("%s unknown or obsolete terms, in %s rows of the %s: %s", *counts, what, shown)


def information_content(holders: sparse.csr_matrix, above: sparse.csr_matrix) -> Floats:
    """For each node, -log of its share of the items. `holders` is items by nodes, with ancestors,
    and `above` the same for the terms in use."""
    prior = (above.getnnz(axis=0) + 0.5) / (above.shape[0] + 1)
    shares = (holders.getnnz(axis=0) + _PRIOR_ITEMS * prior) / (holders.shape[0] + _PRIOR_ITEMS)
    return -np.log(shares).astype(np.float32)
