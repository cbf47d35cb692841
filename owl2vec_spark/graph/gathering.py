"""Brings together the triples that can only be read together.

Triples that share a blank node form a component, with the triple through which an entity reaches
it. Each partition finds its own pieces of the components, the pieces that share a node are joined,
and each component goes whole to one partition. Every other triple goes to its subject's owner.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa

from owl2vec_spark.data.arrays import Ints, hash_rows
from owl2vec_spark.data.namespaces import OWL, TYPE
from owl2vec_spark.graph.expressions import BLANK, INVERSE_OF, is_structural
from owl2vec_spark.graph.schema import Schema
from owl2vec_spark.graph.tables import (
    among,
    are_literals,
    begins,
    distinct,
    encoded,
    stacked,
    where,
)
from owl2vec_spark.graph.vocabulary import REIFIES
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Dataset, Part, Routed

# The driver joins this many pieces, in 4 MB. In document order few meet, at the partitions' ends.
FEW_PAIRS = 2**18
# A piece's id is its partition in the upper half, and its number there in the lower.
_HALF = 32


def blank_nodes(part: Part, triples: pa.Table, described: Iterable[str] = ()) -> dict[str, Any]:
    """Each blank node's hash and piece, and whether it is known to be no individual."""
    names, pieces, _, explained = _pieces(triples, described)
    hashes = hash_rows(pa.table({"name": names})).view(np.int64)
    nodes = pa.table({"node": hashes, "piece": part.number << _HALF | pieces, "known": explained})
    return {"blanks": part.by_key(nodes, "node")}


def _pieces(triples: pa.Table, described: Iterable[str]) -> tuple[pa.Array, Ints, Ints, np.ndarray]:
    """The nodes, the piece of each, that of each triple or -1, and the nodes with a structure."""
    subject, predicate, value = triples.columns[:3]
    structural = among(predicate, filter(is_structural, predicate.unique().to_pylist()))
    # OWL 1 spreads a definition over several triples of the named class.
    at_subject = structural & ~among(predicate, [INVERSE_OF])
    at_subject |= begins(subject, BLANK) | among(subject, described)
    at_value = (begins(value, BLANK) | among(value, described)) & ~are_literals(triples)
    names, codes = encoded(stacked(subject.filter(at_subject), value.filter(at_value)))
    ends = np.full((2, len(triples)), -1)
    ends[0, at_subject], ends[1, at_value] = np.split(codes, [at_subject.sum()])
    pieces = _components(len(names), ends[:, at_subject & at_value])
    explained = np.zeros(len(names), bool)
    explained[ends[0, at_subject & (structural | among(predicate, [REIFIES]))]] = True
    return names, pieces, np.append(pieces, -1)[ends.max(axis=0)], explained


def _components(size: int, pairs: Ints) -> Ints:
    """The least member of each node's component."""
    from scipy import sparse

    links = sparse.coo_matrix((np.ones(pairs.shape[1], bool), tuple(pairs)), (size, size))
    labels = sparse.csgraph.connected_components(links, directed=False)[1]
    return np.unique(labels, return_index=True)[1][labels]


def join_pieces(flow: Flow, nodes: Dataset, inputs: int) -> tuple[Dataset, bool]:
    """Each piece that has a lesser one in its component, with the least, in the partition that it
    came from; and whether there may be anonymous individuals.
    """
    out = flow.step(_meet, {"nodes": nodes})
    anonymous = any(out["anonymous"])
    if all(pairs is not None for pairs in out["few"]):
        roots = _as_table(_stars(np.concatenate(out["few"], axis=1)))
        homes = np.asarray(roots["piece"]) >> _HALF
        return Dataset.of(*(roots.filter(homes == home) for home in range(inputs))), anonymous
    while not all(out.get("settled", [False])):
        earlier, out = out, flow.step(_contract, {"pairs": out["pairs"]}, inputs=inputs)
        flow.drop(earlier["pairs"])
    return out["roots"], anonymous


def _meet(part: Part, nodes: pa.Table) -> dict[str, Any]:
    _, first, node = np.unique(np.asarray(nodes["node"]), return_index=True, return_inverse=True)
    pieces = np.asarray(nodes["piece"])
    pairs = np.stack([pieces, pieces[first][node]])
    stars = _stars(pairs[:, pairs[0] != pairs[1]])
    return {
        "pairs": _both_ways(part, stars),
        "few": stars if stars.shape[1] * part.partitions <= FEW_PAIRS else None,
        "anonymous": not np.bincount(node, np.asarray(nodes["known"])).all(),
    }


def _contract(part: Part, pairs: pa.Table, inputs: int) -> dict[str, Any]:
    """Join each piece's neighbours to the least of them, which about halves every path."""
    ends = np.stack([np.asarray(column) for column in distinct(pairs).columns])
    _, piece, degrees = np.unique(ends[0], return_inverse=True, return_counts=True)
    upward = ends[1] < ends[0]
    return {
        "pairs": _both_ways(part, _stars(ends)),
        "settled": bool((degrees[piece[upward]] == 1).all()),
        "roots": Routed(_as_table(ends[:, upward]), ends[0, upward] >> _HALF, inputs),
    }


def _stars(pairs: Ints) -> Ints:
    """Pairs with the same components, each a piece and the least one that it is joined to."""
    pieces, codes = np.unique(pairs.ravel(), return_inverse=True)
    roots = pieces[_components(len(pieces), codes.reshape(2, -1))]
    return np.stack([pieces, roots])[:, pieces != roots]


def _as_table(pairs: Ints) -> pa.Table:
    return pa.table({"piece": pairs[0], "other": pairs[1]})


def _both_ways(part: Part, pairs: Ints) -> Routed:
    return part.by_key(_as_table(np.concatenate([pairs, pairs[::-1]], axis=1)), "piece")


def gather(
    part: Part, triples: pa.Table, schema: Schema, roots: pa.Table | None = None
) -> dict[str, Any]:
    """The triples where they belong, and the ontologies' IRIs that are also an entity's."""
    subject, predicate, value = triples.columns[:3]
    to = schema.ranges.owners(subject)
    if roots is not None:
        _, pieces, piece, _ = _pieces(triples, schema.described)
        root = part.number << _HALF | np.arange(len(pieces))
        root[np.asarray(roots["piece"]) & (1 << _HALF) - 1] = np.asarray(roots["other"])
        spread = hash_rows(pa.table({"root": root})) % np.uint64(part.partitions)
        to[piece >= 0] = spread[piece[piece >= 0]]
    # Annotations of axioms can be half of a file, and one triple of each tells what they were.
    reifies = among(predicate, [REIFIES])
    needed = reifies | ~among(subject, subject.filter(reifies))
    declares = among(predicate, [TYPE]) & among(subject, schema.headers)
    declares &= among(value, [OWL + "Class", OWL + "NamedIndividual"])
    return {
        "triples": part.to(where(triples, needed), to[needed]),
        "entities": subject.filter(declares).to_pylist(),
    }
