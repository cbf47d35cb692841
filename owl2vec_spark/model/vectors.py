"""An entity's vectors, from Word2Vec's."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from owl2vec_spark.config import Settings
from owl2vec_spark.data import hierarchy, schemas
from owl2vec_spark.data.arrays import Floats, Ragged, contiguous, from_matrix, to_matrix, unit_rows
from owl2vec_spark.data.graph import OntologyGraph
from owl2vec_spark.data.terms import is_entity
from owl2vec_spark.progress import log
from owl2vec_spark.text.lexicon import Lexicon, node_tokens
from owl2vec_spark.text.weighting import centred, normalised, tf_idf

# The weights in a blend, beside 1 for the entity's own label.
_TEXT, _CHILDREN, _PARENTS_AND_SIBLINGS = 0.8, 1.0, 0.25
# A bare number is rare, and would outweigh the words, but is mostly a code or an amount.
_NUMBER = 0.1


def entity_vectors(graph: OntologyGraph, tokens: pa.Table, settings: Settings) -> pa.Table:
    """schemas.EMBEDDINGS, a row for each seed.

    Where the documents hold only an entity's IRI or only its words, that vector serves as both.
    """
    seeds, matrix = np.flatnonzero(graph.nodes["seed"]), to_matrix(tokens["vector"])
    lexicon = Lexicon.of(graph, settings.tokenizer)
    iris = _known(Ragged.singletons(np.arange(len(graph.nodes))), node_tokens(graph.nodes), tokens)
    words, texts = (_known(p, lexicon.words, tokens) for p in (lexicon.labels, lexicon.texts))
    if settings.documents == ("structure",) and not settings.pretrained:
        # Keywords such as `and` and `some` are the only words then.
        words, texts = (p.where(np.zeros(len(p.values), bool)) for p in (words, texts))
    iris, words = _or_else(iris, words), _or_else(words, iris)
    if missing := int((words.lengths[seeds] == 0).sum()):
        log.warning(
            "%d entities get zero vectors: the model has neither their IRI nor words.", missing
        )

    by_iri, by_words = (_means(lists.take(seeds), matrix) for lists in (iris, words))
    if settings.vector == "blend":
        matrix = unit_rows(matrix + to_matrix(tokens["context"]))
        matrix[np.array(pc.match_substring_regex(tokens["token"], r"^[\pN.]+$"))] *= _NUMBER
        chosen = [_blend(graph, words, texts, matrix)[seeds]]
    else:
        chosen = {"iri": [by_iri], "word": [by_words], "both": [by_iri, by_words]}[settings.vector]
    nodes = graph.nodes.select(["name", "kind", "label"]).take(seeds)
    vectors = (from_matrix(m) for m in (by_iri, by_words, np.hstack(chosen)))
    return pa.table([*nodes.columns, *vectors], schema=schemas.EMBEDDINGS)


def _blend(graph: OntologyGraph, labels: Ragged, texts: Ragged, tokens: Floats) -> Floats:
    """For each node: its label and text, rare words first, mixed with those of its relatives.

    A class comes to lie among its children, which is where a missing child will be.
    """
    size, entities = len(graph.nodes), is_entity(graph.nodes)
    bounds, rows = Ragged.grouped(np.array(graph.annotations["node"]), size)

    def direction(lists: Ragged) -> Floats:
        weights = tf_idf(lists.where(entities[lists.owners]))
        return centred(unit_rows(weights @ tokens[: weights.shape[1]]))

    own = unit_rows(direction(labels) + _TEXT * direction(Ragged(bounds, rows).expand(texts)))
    links = hierarchy.pairs(graph.links, *hierarchy.SUBSUMING, *hierarchy.TYPING)
    up = hierarchy.adjacency(links, size).astype(np.float32)
    children = normalised(up.T.tocsr(), 1) @ own
    blend = (_PARENTS_AND_SIBLINGS * normalised(up, 1)) @ (own + children)
    blend += own + _CHILDREN * children
    # Centring leaves nothing where all entities read alike, as a lone one does.
    void = np.flatnonzero(np.linalg.norm(blend, axis=1) < 1e-3)
    blend[void] = _means(labels.take(void), tokens)
    return unit_rows(blend)


def _or_else(lists: Ragged, others: Ragged) -> Ragged:
    """Each empty list replaced by its counterpart."""
    return Ragged.stack(lists, others).take(
        np.arange(lists.size) + lists.size * (lists.lengths == 0)
    )


def _known(lists: Ragged, names: pa.Array, tokens: pa.Table) -> Ragged:
    """Lists of positions in `names` as lists of rows of `tokens`, without those it lacks."""
    rows = np.array(pc.index_in(names, contiguous(tokens["token"])).fill_null(-1))[lists.values]
    return Ragged(lists.bounds, rows).where(rows >= 0)


def _means(lists: Ragged, matrix: Floats) -> Floats:
    weights = (1 / lists.lengths[lists.owners]).astype(np.float32)
    return (
        sparse.csr_matrix((weights, lists.values, lists.bounds), (lists.size, len(matrix))) @ matrix
    )
