"""An entity's vectors, from Word2Vec's. A partition asks for the tokens that it needs."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse
from threadpoolctl import threadpool_limits

from owl2vec_spark.config import Settings
from owl2vec_spark.data import schemas
from owl2vec_spark.data.arrays import (
    Floats,
    Ragged,
    contiguous,
    from_matrix,
    to_matrix,
    unit_rows,
    with_columns,
)
from owl2vec_spark.data.namespaces import contract_all
from owl2vec_spark.data.terms import is_entity
from owl2vec_spark.model.blend import blend, means_of
from owl2vec_spark.model.joined import join
from owl2vec_spark.progress import log
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Dataset, Part, Routed
from owl2vec_spark.storage.location import Location
from owl2vec_spark.text.lexicon import Lexicon, node_tokens
from owl2vec_spark.text.weighting import presence

# A bare number is rare, and would outweigh the words, but is mostly a code or an amount.
_NUMBER = 0.1
_TEXTS = ("label", "text")


def make_vectors(
    flow: Flow,
    into: Mapping[str, Location],
    starts: list[int],
    settings: Settings,
    tokens: Dataset,
    nodes: Dataset,
    annotations: Dataset,
    links: Dataset,
    prefixes: dict[str, str] | None = None,
    source: str | None = None,
    **joining: Any,
) -> dict[str, Any]:
    """A stage: `embeddings` (schemas.EMBEDDINGS), a row for each seed in its node's partition.

    For the joined vector, see `join` for `joining` and for the other tables that it makes.
    """
    step = partial(flow.step, through_files=True, settings=settings)
    asked = step(_ask, {"nodes": nodes, "annotations": annotations}, starts=starts)
    # Only names meet by key. The vectors go once, from where they lie to where they are needed.
    offered = step(_offer, {"tokens": tokens.select("token")})
    found = step(
        _find, {"wanted": asked["wanted"], **offered}, starts=starts, holders=tokens.partitions
    )
    answered = step(_answer, {"tokens": tokens.select("vector", "context"), **found}, starts=starts)
    flow.drop(asked["wanted"], *offered.values(), *found.values())
    inputs = {"nodes": nodes, "lists": asked["lists"]}
    about: dict[str, Any] = {"prefixes": prefixes or {}, "source": source}
    summed = step(_sum, inputs | answered, into={} if settings.mixes_relatives else into, **about)
    flow.drop(asked["lists"], *answered.values())
    if missing := sum(summed.pop("missing")):
        log.warning(
            "%d entities get zero vectors from Word2Vec, which has neither their IRI nor words.",
            missing,
        )
    if not settings.mixes_relatives:
        return {"embeddings": summed["embeddings"]}
    means = means_of(summed.pop("sums"))
    if settings.vector == "blend":
        return {"embeddings": blend(flow, into, starts, means, links, **summed)}
    joining |= {"links": links, "nodes": nodes, "annotations": annotations}
    # Spark's tasks have one thread each, and any other number rounds a product differently.
    with threadpool_limits(1, "blas"):
        return join(flow, into, starts, means, settings.sentence_model, **joining, **summed)


def _ask(
    part: Part, nodes: pa.Table, annotations: pa.Table, starts: list[int], settings: Settings
) -> dict[str, Any]:
    """Each node's tokens by local number, and how many labels and texts here hold each token."""
    lexicon, size = Lexicon.tokenized(nodes, annotations, settings.tokenizer), len(nodes)
    by_node = Ragged.grouped(np.asarray(annotations["node"]) - starts[part.number], size)
    wanted = is_entity(nodes)
    if settings.documents == ("structure",) and not settings.pretrained:
        # Keywords such as `and` and `some` are the only words then.
        wanted = np.zeros_like(wanted)
    names = pa.concat_arrays([lexicon.words, contiguous(node_tokens(nodes))])
    lists, asked = {}, {"token": names, "local": np.arange(len(names), dtype=np.int32)}
    for name, words in zip(_TEXTS, (lexicon.labels, by_node.expand(lexicon.texts)), strict=True):
        words = words.where(wanted[words.owners])
        lists[name] = words.to_arrow()
        asked[name] = np.bincount(presence(words).indices, minlength=len(names))
    lists["iri"] = Ragged.singletons(len(lexicon.words) + np.arange(size)).to_arrow()
    is_needed = np.concatenate([np.ones(len(lexicon.words), bool), is_entity(nodes)])
    table = with_columns(pa.table(asked), asker=np.full(len(names), part.number, np.int32))
    return {"lists": pa.table(lists), "wanted": part.by_key(table.filter(is_needed), "token")}


def _offer(part: Part, tokens: pa.Table, settings: Settings) -> dict[str, Any]:
    places = {"holder": np.full(len(tokens), part.number), "row": np.arange(len(tokens))}
    return {"tokens": part.by_key(with_columns(tokens, **places), "token")}


def _find(
    part: Part,
    wanted: pa.Table,
    tokens: pa.Table,
    starts: list[int],
    holders: int,
    settings: Settings,
) -> dict[str, Any]:
    """Each token's row, and its inverse document frequency among all labels and all texts."""
    rows = pc.index_in(wanted["token"], contiguous(tokens["token"]))
    wanted, rows = wanted.filter(rows.is_valid()), np.asarray(rows.drop_null())
    columns = {"row": tokens["row"].take(rows)}
    columns["is_number"] = pc.match_substring_regex(wanted["token"], r"^[\pN.]+$")
    for name in _TEXTS:
        having = np.bincount(rows, wanted[name])[rows]
        columns[name] = (1 + np.log((1 + starts[-1]) / (1 + having))).astype(np.float32)
    found = with_columns(wanted.drop_columns("token"), **columns)
    return {"wanted": Routed(found, np.asarray(tokens["holder"])[rows], holders)}


def _answer(
    part: Part, wanted: pa.Table, tokens: pa.Table, starts: list[int], settings: Settings
) -> dict[str, Any]:
    """In a blend, a token stands for the direction of its input and context vectors together."""
    wanted = wanted.sort_by([("asker", "ascending"), ("local", "ascending")])
    rows = np.asarray(wanted["row"])
    columns = {"vector": to_matrix(tokens["vector"], False)[rows]}
    if settings.mixes_relatives:
        both = unit_rows(columns["vector"] + to_matrix(tokens["context"], False)[rows])
        both[np.asarray(wanted["is_number"])] *= _NUMBER
        columns["direction"] = both
    answer = with_columns(wanted, **{name: from_matrix(it) for name, it in columns.items()})
    return {"tokens": Routed(answer, np.asarray(wanted["asker"]), len(starts) - 1)}


def _sum(
    part: Part,
    nodes: pa.Table,
    lists: pa.Table,
    tokens: pa.Table,
    settings: Settings,
    prefixes: dict[str, str],
    source: str | None,
) -> dict[str, Any]:
    """Where the documents hold only an entity's IRI or only its words, that serves as both."""
    iris, words, texts = (_known(lists[name], tokens["local"]) for name in ("iri", *_TEXTS))
    iris, words = _or_else(iris, words), _or_else(words, iris)
    seeds, size = np.flatnonzero(nodes["seed"]), settings.vector_size
    matrix = to_matrix(tokens["vector"], False).reshape(-1, size)
    by_iri, by_words = (_means(some.take(seeds), matrix) for some in (iris, words))
    columns = [
        *nodes.select(["name", "kind", "label"]).take(seeds),
        *map(from_matrix, (by_iri, by_words, by_iri[:, :0])),
        contract_all(nodes["name"].take(seeds), prefixes),
        pa.repeat(pa.scalar(source, pa.string()), len(seeds)),
    ]
    embeddings = pa.table(columns, schema=schemas.EMBEDDINGS)
    made: dict[str, Any] = {"missing": int((words.lengths[seeds] == 0).sum())}
    if not settings.mixes_relatives:
        chosen = {"iri": [by_iri], "word": [by_words], "both": [by_iri, by_words]}[settings.vector]
        return made | {
            "embeddings": with_columns(embeddings, vector=from_matrix(np.hstack(chosen)))
        }

    matrix, directions = to_matrix(tokens["direction"], False).reshape(-1, size), {}
    for name, some in zip(_TEXTS, (words, texts), strict=True):
        weights = presence(some, len(matrix))[:, : len(matrix)]
        weights.data = np.asarray(tokens[name])[weights.indices]
        directions[name] = unit_rows(weights @ matrix)
    sums = {
        n: (m.sum(axis=0, dtype=float), int(m.any(axis=1).sum())) for n, m in directions.items()
    }
    own = {name: from_matrix(rows) for name, rows in directions.items()}
    directions_table = pa.table(own | {"seed": nodes["seed"]})
    return made | {"embeddings": embeddings, "directions": directions_table, "sums": sums}


def _or_else(lists: Ragged, others: Ragged) -> Ragged:
    """Each empty list replaced by its counterpart."""
    return Ragged.stack(lists, others).take(
        np.arange(lists.size) + lists.size * (lists.lengths == 0)
    )


def _known(lists: pa.ChunkedArray, answered: pa.ChunkedArray) -> Ragged:
    """Lists of local numbers as lists of rows of the answer, without those that it lacks."""
    bounds, numbers = Ragged.from_arrow(lists)
    rows = np.asarray(pc.index_in(numbers, contiguous(answered)).fill_null(-1))
    return Ragged(bounds, rows).where(rows >= 0)


def _means(lists: Ragged, matrix: Floats) -> Floats:
    weights = (1 / lists.lengths[lists.owners]).astype(np.float32)
    return (
        sparse.csr_matrix((weights, lists.values, lists.bounds), (lists.size, len(matrix))) @ matrix
    )
