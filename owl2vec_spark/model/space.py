"""The space of the joined vector: the map into it, and the layout of its dimensions."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from owl2vec_spark.data import schemas
from owl2vec_spark.data.arrays import Floats, from_matrix, to_matrix, unit_rows
from owl2vec_spark.text.subwords import Keys, random_rows

# Meaning takes the first dimensions, and shares the others with context. Identity takes a share of
# all from it, unless that is so few that two identities would often be alike.
_FIRST_FOR_MEANING, _IDENTITY_SHARE, _LEAST_FOR_IDENTITY = 20, 0.16, 8
# The lengths of identity and context, beside 1 for meaning and identity together.
_IDENTITY, _CONTEXT = 0.42, 0.2
_RIDGE = 1e-4


class Layout(NamedTuple):
    """How many dimensions each part of a vector has."""

    meaning: int
    identity: int
    context: int

    @classmethod
    def of(cls, size: int) -> "Layout":
        identity = int(size * _IDENTITY_SHARE)
        identity *= identity >= _LEAST_FOR_IDENTITY
        context = min(max(0, size - _FIRST_FOR_MEANING), size - identity) // 2
        return cls(size - identity - context, identity, context)

    def vectors(self, meanings: Floats, contexts: Floats, keys: Keys, children: Floats) -> Floats:
        """Unit vectors of entities. Meanings and contexts both have `meaning` dimensions.

        An identity is random, and fades as a term has children. So two leaves are less alike than
        a leaf and the class that gathers it. Meaning and identity together always have one length,
        since a forest that can tell leaves at a glance learns nothing else.
        """
        share = (_IDENTITY * bool(self.identity) / (1 + children) ** 2)[:, None]
        identities = share * unit_rows(random_rows(keys, self.identity))
        meanings = np.sqrt(1 - share**2) * unit_rows(meanings)
        vectors = self._laid_out(meanings, identities, unit_rows(contexts[:, : self.context]))
        void = ~vectors.any(axis=1)  # Centring leaves nothing where all entities read alike.
        vectors[void] = unit_rows(random_rows(keys[void], sum(self)))
        return vectors

    def texts(self, meanings: Floats) -> Floats:
        """Unit vectors of texts, which have no identity and are their own context."""
        none = np.zeros((len(meanings), self.identity), np.float32)
        return self._laid_out(unit_rows(meanings), none, unit_rows(meanings[:, : self.context]))

    def meanings(self, vectors: Floats) -> Floats:
        """The meanings within vectors, at length 1."""
        turn = _rotation(self.meaning + self.identity)
        return unit_rows(vectors[:, : len(turn)] @ turn[: self.meaning].T)

    def _laid_out(self, meanings: Floats, identities: Floats, contexts: Floats) -> Floats:
        # Trees split on single dimensions, and do best where each holds some of every component.
        own = np.hstack([meanings, identities]) @ _rotation(self.meaning + self.identity)
        return unit_rows(np.hstack([own, _CONTEXT * contexts @ _rotation(self.context)]))


def _rotation(size: int) -> Floats:
    """The discrete cosine transform of type 4."""
    halves = np.arange(size) + 0.5
    turn = np.cos(np.pi * np.outer(halves, halves) / max(size, 1)) * np.sqrt(2 / max(size, 1))
    return turn.astype(np.float32)


class Space(NamedTuple):
    """Matrices whose last row is an offset, but for `means`."""

    means: Floats  # of skip-gram's labels and texts
    from_entity: Floats  # from the encoder's and skip-gram's vectors, end to end, to a meaning
    from_text: Floats  # from the encoder's alone

    @classmethod
    def fit(cls, sample: Floats, means: Floats, earlier: "Space | None" = None) -> "Space":
        """The principal components of a sample, turned to lie as an earlier space's do."""
        size, rows = Layout.of(means.shape[1]).meaning, sample.astype(np.float64)
        centre = rows.sum(axis=0) / max(1, len(rows))
        scatter = (rows - centre).T @ (rows - centre)
        axes = np.linalg.eigh(scatter)[1][:, ::-1][:, :size]
        axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(size)])
        if earlier is not None:
            left, _, right = np.linalg.svd(axes.T @ scatter @ earlier.from_entity[:-1])
            axes = axes @ left @ right
        # A text has no skip-gram vector, so its map is the best guess at the meaning without one.
        own = slice(len(centre) - means.shape[1])
        ridge = _RIDGE * max(1, len(rows)) * np.eye(own.stop)
        guess = np.linalg.solve(scatter[own, own] + ridge, scatter[own] @ axes + ridge @ axes[own])
        maps = (np.vstack([it, -centre[: len(it)] @ it]) for it in (axes, guess))
        return cls(means, *(it.astype(np.float32) for it in maps))

    @classmethod
    def from_table(cls, table: pa.Table) -> "Space":
        names = np.asarray(table["matrix"])
        return cls(*(to_matrix(table["row"].filter(names == name)) for name in cls._fields))

    def table(self) -> pa.Table:
        tables = (
            pa.table([pa.repeat(name, len(matrix)), from_matrix(matrix)], schema=schemas.SPACE)
            for name, matrix in self._asdict().items()
        )
        return pa.concat_tables(tables)

    @property
    def layout(self) -> Layout:
        return Layout.of(self.means.shape[1])

    def of_entities(self, rows: Floats) -> Floats:
        return _mapped(rows, self.from_entity)

    def of_texts(self, rows: Floats) -> Floats:
        return self.layout.texts(_mapped(rows, self.from_text))


def _mapped(rows: Floats, matrix: Floats) -> Floats:
    """A row of zeros, which has no word, stays one."""
    return (rows @ matrix[:-1] + matrix[-1]) * rows.any(axis=1, keepdims=True)
