"""Finding terms by free text. A term scores as its best name does."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data import hierarchy
from owl2vec_spark.data.arrays import Floats, Ints, Ragged, contiguous
from owl2vec_spark.data.quantised import Quantised
from owl2vec_spark.encoder.encoder import SIZE, Encoder
from owl2vec_spark.encoder.typos import mended
from owl2vec_spark.errors import InputError
from owl2vec_spark.model.neighbours import nearest
from owl2vec_spark.text.weighting import products

# The encoder nominates this many names for a text, or more if many terms are asked for.
_SHORTLIST, _NAMES_A_TERM = 100, 5
# The share of a score that is the cosine of the spelling. The encoder's cosine is the rest.
_SPELLING = 0.3
# A synonym that is not marked as exact may be broader, narrower or merely related.
_LOOSE = 0.985
# A word that the ontology lacks may be no typo.
_MENDED = 0.9
# Only the very name scores 1. These are for its words in another order or number, and for others.
_SAME_WORDS, _OTHER_WORDS = 0.99, 0.96
# With a sentence model: its share of the cosine, and the spelling's of the score.
_SENTENCES, _SPELLING_BESIDE_SENTENCES = 0.8, 0.1
# A text that is no name more often means a general term than one of the many below it.
_GENERAL = 0.01
_PAIRS_AT_ONCE = 200_000


def as_texts(texts: str | Iterable[str]) -> pa.Array:
    """One text or many, as Arrow's strings. A missing one is empty."""
    try:
        given = [texts] if isinstance(texts, str) else texts
        given = given if isinstance(given, pa.Array | pa.ChunkedArray) else list(given)
        return contiguous(pa.array(given, pa.string(), from_pandas=True)).fill_null("")
    except (TypeError, ValueError) as error:
        raise InputError(f"Give a text or a list of texts: {error}") from error


@dataclass(frozen=True)
class Names:
    encoder: Encoder
    nodes: Ints
    texts: pa.Array
    weights: Floats
    vectors: Floats
    generalities: Floats  # by node

    @classmethod
    def of(cls, encoder: Encoder, table: pa.Table, links: pa.Table) -> "Names":
        """From schemas.NAMES and schemas.LINKS."""
        weights = np.where(table["exact"], 1, _LOOSE).astype(np.float32)
        vectors = Quantised.from_table(table).take(slice(None))
        nodes = np.asarray(table["node"])
        generalities = np.log1p(hierarchy.terms_below(links, int(nodes.max(initial=0)) + 1))
        return cls(encoder, nodes, contiguous(table["text"]), weights, vectors, generalities)

    def search(self, texts: pa.Array, top: int) -> pa.Table:
        """Rows of `query` (a text's number), `node`, `name`, `rank` and `score`."""
        count = max(_SHORTLIST, _NAMES_A_TERM * top)
        step = max(1, _PAIRS_AT_ONCE // count)
        starts = range(0, max(1, len(texts)), step)
        return pa.concat_tables(self._search(texts[s : s + step], s, top, count) for s in starts)

    def _search(self, texts: pa.Array, first: int, top: int, count: int) -> pa.Table:
        mends = mended(self.encoder, texts)
        readings = pa.concat_arrays([texts, pa.array(mends.values(), pa.string())])
        vectors = self.encoder.encode(readings)
        asked = np.flatnonzero(vectors.any(axis=1))  # A text with no word is like no name.
        spelling = _SPELLING
        if self.encoder.sentence_model:
            spelling = _SPELLING_BESIDE_SENTENCES
            vectors[:, :SIZE] *= 2 * (1 - _SENTENCES)
            vectors[:, SIZE:] *= 2 * _SENTENCES
        rows, cosines = nearest(vectors[asked], self.vectors, count)
        asked, rows = np.repeat(asked, rows.shape[1]), rows.ravel()
        distinct, places = np.unique(rows, return_inverse=True)
        both = pa.concat_arrays([readings, self.texts.take(distinct)])
        spellings = self.encoder.spellings(both)
        alike = products(spellings[asked], spellings[len(readings) + places])
        scores = (1 - spelling) * cosines.ravel() + spelling * alike
        scores = (scores + _GENERAL * self.generalities[self.nodes[rows]]).clip(0, _OTHER_WORDS)
        scores[alike > 0.9999] = _SAME_WORDS
        lower = pc.utf8_lower(pc.utf8_trim_whitespace(both))
        scores[np.asarray(pc.equal(lower.take(asked), lower.take(len(readings) + places)))] = 1
        scores = scores * self.weights[rows] * np.where(asked < len(texts), 1, _MENDED)
        queries = np.array([*range(len(texts)), *mends], np.int64)[asked]
        order = np.lexsort((rows, -scores, queries))
        pairs = queries[order] << 32 | self.nodes[rows[order]]
        order = order[np.sort(np.unique(pairs, return_index=True)[1])]
        ranks = Ragged.grouped(queries[order], len(texts)).places + 1
        order, ranks = order[ranks <= top], ranks[ranks <= top]
        found = {"query": first + queries[order], "node": self.nodes[rows[order]]}
        found |= {"name": self.texts.take(rows[order]), "rank": ranks.astype(np.int32)}
        return pa.table(found | {"score": scores[order].round(4)})
