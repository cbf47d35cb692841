"""A shortlist for each head, and the features of each pair on it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from owl2vec_spark.data.arrays import Floats, Ints
from owl2vec_spark.kernels.retrieval import other_words, phrase_matches
from owl2vec_spark.prediction.ranker.index import Index
from owl2vec_spark.prediction.ranker.matrices import (
    Matrix,
    Sparse,
    arrays,
    at,
    best_of,
    binary,
    densely,
    top,
)
from owl2vec_spark.text.weighting import normalised

SHORTLIST = 150
_NEIGHBOURS = 25
_FROM_EACH_SOURCE = 60
# Heads are taken in blocks of this many cells, since a dozen dense matrices of them are held.
_CELLS_IN_A_BLOCK = 6_000_000


class Shortlists(NamedTuple):
    """A row for each pair, grouped by head."""

    heads: Ints
    tails: Ints
    features: dict[str, Floats]


def shortlists(index: Index, heads: Ints) -> Iterator[Shortlists]:
    step = max(1, _CELLS_IN_A_BLOCK // index.structure.size)
    for start in range(0, len(heads), step):
        yield _Block(index, heads[start : start + step].astype(np.int64)).shortlists()


class _Block:
    """Each kind of evidence is a matrix of heads by nodes, and gives a feature.

    Those named in `sources` also nominate candidates for the shortlist.
    """

    def __init__(self, index: Index, heads: Ints) -> None:
        self.index, self.heads = index, heads
        self.texts, self.structure = index.texts, index.structure
        self.evidence: dict[str, Matrix] = {}
        self.sources: list[str] = []
        self.likeness: list[str] = []

    def shortlists(self) -> Shortlists:
        groups = self.index.groups
        if "text" in groups:
            self._text_evidence()
        if "graph" in groups:
            self._graph_evidence()
        if "ids" in groups:
            self._id_evidence()
        if "vector" in groups:
            self._vector_evidence()
        nominated = self._nominate()
        rows, tails = (side.astype(np.int64) for side in nominated.nonzero())
        features: dict[str, np.ndarray] = {
            name: at(matrix, rows, tails) for name, matrix in self.evidence.items()
        }
        features["nominations"] = at(nominated, rows, tails)
        for name in [*self.sources, "nominations"]:
            features[f"{name} lead"] = features[name] / np.maximum(
                _best_of_each(features[name], rows), 1e-9
            )
        for name in self.likeness:
            for kin, members in (("child", self.structure.children), ("parent", self.structure.up)):
                features[f"{name} of best {kin}"] = best_of(
                    self.evidence[name], members, rows, tails
                )
        if "text" in groups:
            features |= self._text_features(rows, tails)
        if "graph" in groups:
            features |= self._graph_features(rows, tails)
        heads = self.heads[rows]
        if "ids" in groups:
            features["same series"] = self.index.series[heads] == self.index.series[tails]
            features["id distance"] = np.where(self.index.is_new[heads], 0, heads - tails)
        return Shortlists(heads, tails, features)

    def _add(self, name: str, matrix: Matrix, source: bool = True) -> None:
        self.evidence[name] = matrix
        self.sources += [name] * source

    def _add_likeness(self, name: str, matrix: Floats) -> None:
        """A similarity, and the votes of the most similar nodes for their own parents."""
        matrix[np.arange(len(self.heads)), self.heads] = 0
        self._add(name, matrix)
        self.likeness.append(name)
        self._add_votes(name, top(matrix, _NEIGHBOURS, self.index.has_parent).power(4))

    def _add_votes(self, name: str, neighbours: Sparse) -> None:
        votes = normalised(neighbours, 1) @ self.structure.parents
        self._add(f"{name} votes", votes)
        self._add(f"{name} votes below", votes @ self.structure.above, source=False)
        self._add(f"{name} votes above", top(votes, 5) @ self.structure.down, source=False)

    def _text_evidence(self) -> None:
        index, texts, heads = self.index, self.texts, self.heads
        for name, (rows, columns) in texts.spaces.items():
            self._add_likeness(name, densely(rows[heads], columns))
        for name, columns in index.child_spaces.items():
            self._add(f"{name} of children", densely(texts.spaces[name][0][heads], columns))
        sizes = 1 + texts.labels.lengths.astype(np.float32) / 1000
        covers = {
            "label": texts.label_words,
            "names": texts.name_words,
            "text": texts.all_words,
        }
        for name, words in covers.items():
            covered = densely(words[heads], texts.label_shares)
            covered[np.arange(len(heads)), heads] = 0
            # Of two labels that are covered alike, the longer is the likelier parent.
            covered *= sizes
            self._add(f"covered by {name}", covered)
        self.likeness.append("covered by names")
        self._add("word votes", densely(texts.label_words[heads], index.word_parents))
        self._add("rewording", index.rewordings["parent"].of_all(heads))
        self._add("reworded parents", top(self.evidence["rewording"], 10) @ self.structure.up)
        self._add("covered parents", top(self.evidence["covered by names"], 5) @ self.structure.up)

    def _vector_evidence(self) -> None:
        for name, vectors in self.index.vectors.items():
            own = vectors[self.heads]
            self._add_likeness(f"{name} cosine", own @ vectors.T)
            self._add(f"{name} of children", own @ self.index.child_vectors[name].T)

    def _graph_evidence(self) -> None:
        structure, heads = self.structure, self.heads
        parents, fillers, up = structure.parents, structure.fillers, structure.up

        def others(matrix: Sparse) -> Sparse:
            kept = top(matrix, 100).tocoo()
            kept.data[kept.col == heads[kept.row]] = 0
            return kept.tocsr()

        siblings = others(parents[heads] @ structure.mean_child)
        partners = others(normalised(structure.down[heads], 1) @ up)
        holders = top(structure.holders[heads], 100)
        self._add("sibling", siblings)
        self._add("siblings' parents", siblings @ parents)
        self._add("children's parents", partners)
        self._add("children's grandparents", partners @ up)
        self._add("children's ancestors", partners @ structure.above, source=False)
        self._add(
            "beside children's parents",
            others(top(partners, 5) @ structure.mean_child),
            source=False,
        )
        self._add("filler", fillers[heads])
        self._add("fillers' parents", fillers[heads] @ up, source=False)
        self._add("holds the same", others(fillers[heads] @ structure.holders), source=False)
        self._add("holds a parent", others(fillers[heads] @ up @ structure.holders))
        self._add("holders' parents' fillers", holders @ parents @ fillers)
        self._add("holders' ancestors' fillers", holders @ structure.known @ fillers, source=False)
        self._add("holders' parents", holders @ parents, source=False)
        self._add("parents' fillers", parents[heads] @ fillers, source=False)
        self._add("holds my parent", parents[heads] @ structure.holders, source=False)
        self._add("genus's child", structure.genus[heads] @ structure.mean_child, source=False)

        relations = structure.relations
        own = relations.of[heads]
        self._add_votes(
            "relations", others(relations.unit[heads] @ relations.unit_transposed).power(2)
        )
        wider = binary(own @ relations.to_ancestor)
        self._add("relations shared", own @ relations.shares, source=False)
        self._add("relations a step up", binary(own @ relations.to_parent) @ relations.shares)
        self._add("relations implied", wider @ relations.shares, source=False)
        self._add("definition implied", wider @ relations.defining_shares)
        inherited = binary(structure.known[heads] @ relations.of @ relations.to_ancestor + wider)
        self._add("definition inherited", inherited @ relations.defining_shares, source=False)

    def _id_evidence(self) -> None:
        """Terms that were added together have neighbouring ids, and often the same parents."""
        neighbours = self.index.id_neighbours(self.heads)
        self._add_votes("id", neighbours)
        self._add("id weight", neighbours @ self.structure.parents, source=False)

    def _nominate(self) -> Sparse:
        """Reciprocal rank fusion of the sources. The commonest parents fill what room is left."""
        allowed, shape = self.index.is_candidate, (len(self.heads), self.structure.size)
        popularity = (1 + self.structure.children.getnnz(axis=1)).astype(np.float32)
        popular = top(popularity[None], SHORTLIST, allowed)[np.zeros(shape[0], int)]
        parts = [(popular, 0.1)] + [
            (top(self.evidence[s], _FROM_EACH_SOURCE, allowed), 1) for s in self.sources
        ]
        rows, columns, weights = [], [], []
        for part, weight in parts:
            # `top` leaves each row in falling order.
            rows.append(np.repeat(np.arange(shape[0]), np.diff(part.indptr)))
            columns.append(part.indices)
            weights.append(weight / (5 + np.arange(part.nnz) - part.indptr[rows[-1]]))
        entries = (np.concatenate(rows), np.concatenate(columns))
        fused = sparse.csr_matrix((np.concatenate(weights), entries), shape, np.float32)
        fused = top(fused - fused.multiply(self.structure.ruled_out(self.heads) > 0), 2 * SHORTLIST)
        owners, tails = fused.nonzero()
        fused.data *= ~self.structure.are_disjoint(self.heads[owners], tails)
        return top(fused, SHORTLIST)

    def _text_features(self, rows: Ints, tails: Ints) -> dict[str, Floats]:
        index, texts, heads = self.index, self.texts, self.heads[rows]
        features: dict[str, np.ndarray] = {}
        sources = {
            "label": texts.labels,
            "synonyms": texts.synonyms,
            "definition": texts.definitions,
        }
        for name, text in sources.items():
            matches = phrase_matches(*text, *texts.labels, heads, tails)
            parts = ("share", "start", "end", "rest")
            features |= {
                f"phrase in {name} {part}": row for part, row in zip(parts, matches, strict=True)
            }
            features[f"head's {name} length"] = text.lengths[heads]
            features[f"tail's {name} length"] = text.lengths[tails]
        features["tail's text has the head"] = phrase_matches(
            *texts.definitions, *texts.labels, tails, heads
        )[0]
        profiles = {
            "usual": densely(texts.label_words[self.heads], index.word_successors),
            "in text": texts.all_words[self.heads].toarray(),
            "in ancestors": binary(self.structure.known[self.heads] @ texts.label_words).toarray(),
        }
        labels = arrays(texts.weighted_labels)
        for name, profile in profiles.items():
            count, weight, least, mean = other_words(labels, profile, rows, heads, tails)
            features |= {f"new words {name} least": least, f"new words {name} mean": mean}
        dropped = other_words(labels, profile, rows, tails, heads)
        features |= {"new words": count, "rarest new word": weight}
        features |= {"dropped words": dropped[0], "rarest dropped word": dropped[1]}
        for name, rewordings in index.rewordings.items():
            features[f"{name} rewording"] = rewordings.between(heads, tails)
            features[f"{name} rewording reversed"] = rewordings.between(tails, heads)
        return features

    def _graph_features(self, rows: Ints, tails: Ints) -> dict[str, Floats]:
        structure, heads = self.structure, self.heads[rows]
        counted = {
            "children": structure.children,
            "parents": structure.parents,
            "ancestors": structure.above,
            "descendants": structure.below,
            "fillers": structure.fillers,
            "holders": structure.holders,
        }
        features = {
            f"{side}'s {name}": matrix.indptr[nodes + 1] - matrix.indptr[nodes]
            for name, matrix in counted.items()
            for side, nodes in (("head", heads), ("tail", tails))
        }
        known = structure.known[heads]
        shared = known.multiply(structure.above[tails]).getnnz(axis=1)
        genus = structure.genus[tails]
        return features | {
            "shared ancestors": shared,
            "new ancestors": features["tail's ancestors"] - shared,
            "other ancestors": known.getnnz(axis=1) - shared,
            "genus unmet": np.where(genus.getnnz(axis=1), (genus > known).getnnz(axis=1), -1),
            "definition size": structure.relations.definition_sizes[tails],
        }


def _best_of_each(values: Floats, rows: Ints) -> Floats:
    """For each pair, the greatest value among its head's."""
    if not len(rows):
        return values
    is_first = np.diff(rows, prepend=-1) > 0
    return np.maximum.reduceat(values, np.flatnonzero(is_first))[np.cumsum(is_first) - 1]
