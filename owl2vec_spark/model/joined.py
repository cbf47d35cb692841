"""The joined vector: the encoder's and skip-gram's vectors of an entity, and of its relatives."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data import schemas
from owl2vec_spark.data.arrays import Floats, from_matrix, hash_rows, to_matrix, with_columns
from owl2vec_spark.data.quantised import Quantised
from owl2vec_spark.data.terms import is_live
from owl2vec_spark.encoder.encoder import Encoder
from owl2vec_spark.encoder.entities import encode_entities
from owl2vec_spark.model.blend import own_blends
from owl2vec_spark.model.families import add_children, matrix_of, of_parents, to_parents
from owl2vec_spark.model.space import Layout, Space
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Dataset, Mapped, Part, Routed
from owl2vec_spark.storage.location import Location

# The weight of skip-gram, beside 1 for the encoder.
_SKIP_GRAM = 0.5
# In a meaning, the mean of n children weighs 0.5 × √n, beside 1 for the term itself.
_CHILDREN: dict[str, Any] = {"weight": 0.5, "growth": 0.5}
# A context adds this much of the parents' meanings.
_PARENTS = 0.35
_SAMPLE = 10_000


def join(
    flow: Flow,
    into: Mapping[str, Location],
    starts: list[int],
    means: Floats,
    sentence_model: str | None,
    *,
    encoder: Dataset,
    entities: int,
    earlier: Space | None,
    keeps_space: bool,
    embeddings: Dataset,
    directions: Dataset,
    links: Dataset,
    **texts: Dataset,
) -> dict[str, Dataset]:
    """`embeddings` with its `vector`, and the tables `names` and `space`.

    The space is fitted anew, as near to an `earlier` one as can be, unless `keeps_space`.
    """

    def step(function: Any, inputs: Any, output: str = "", **options: Any) -> dict[str, Any]:
        place = {output: into[output]} if output in into else {}
        return flow.step(function, inputs, into=place, through_files=True, **options)

    kept = earlier if keeps_space else None
    means, layout = kept.means if kept else means, Layout.of(means.shape[1])
    options = step(_load, {"encoder": encoder}, parts=[0], sentence_model=sentence_model)
    options |= {"means": means, "share": _SAMPLE / max(1, entities)}
    read = step(_read, texts | {"directions": directions}, "names", starts=starts, **options)
    flow.drop(directions)
    fit = partial(step, _fit, {"sample": read["sample"]}, "space", parts=[0])
    fitted = fit(means=means, earlier=earlier, kept=kept)
    inputs = {"own": read["own"], "links": links}
    sent = step(_to_parents, inputs, space=fitted["fitted"][0], starts=starts)
    flow.drop(read["own"], read["sample"])
    families = step(add_children, sent, starts=starts, size=layout.meaning, **_CHILDREN)
    flow.drop(*sent.values())
    inputs = {"embeddings": embeddings, "links": links, "nodes": texts["nodes"].select("seed")}
    made = step(_finish, families | inputs, "embeddings", starts=starts, layout=layout)
    flow.drop(*families.values(), embeddings)
    return made | {"names": read["names"], "space": fitted["space"]}


def _load(part: Part, encoder: pa.Table, sentence_model: str | None) -> dict[str, Any]:
    return {"encoder": Mapped(Encoder.from_table(encoder, sentence_model))}


def _read(
    part: Part,
    nodes: pa.Table,
    annotations: pa.Table,
    directions: pa.Table,
    starts: list[int],
    encoder: Encoder,
    means: Floats,
    share: float,
) -> dict[str, Any]:
    first = starts[part.number]
    encoded = encode_entities(encoder, nodes, annotations, first)
    own = np.hstack([encoded.entities, _SKIP_GRAM * own_blends(directions, means)])
    table = pa.table({"vector": from_matrix(own), "hash": hash_rows(nodes.select(["name"]))})
    is_drawn = is_live(nodes) & (np.asarray(table["hash"]) < share * 2.0**64)
    is_found = np.asarray(nodes["seed"])[np.asarray(encoded.names["node"]) - first]
    names = with_columns(encoded.names, **Quantised.of(encoded.vectors).columns())
    return {
        "own": table.select(["vector"]),
        "sample": Routed(table.filter(is_drawn), 0, 1),
        "names": names.filter(is_found).cast(schemas.NAMES),
    }


def _fit(
    part: Part, sample: pa.Table, means: Floats, earlier: Space | None, kept: Space | None
) -> dict[str, Any]:
    rows = sample["vector"].take(pc.sort_indices(sample["hash"]))
    space = kept or Space.fit(to_matrix(rows), means, earlier)
    return {"space": space.table(), "fitted": space}


def _to_parents(
    part: Part, own: pa.Table, links: pa.Table, space: Space, starts: list[int]
) -> dict[str, Any]:
    meanings = space.of_entities(matrix_of(own["vector"], len(space.from_entity) - 1))
    return to_parents(part, meanings, links, starts)


def _finish(
    part: Part,
    families: pa.Table,
    parents: pa.Table,
    links: pa.Table,
    nodes: pa.Table,
    embeddings: pa.Table,
    starts: list[int],
    layout: Layout,
) -> dict[str, Any]:
    seeds = np.flatnonzero(nodes["seed"])
    meanings = matrix_of(families["vector"], layout.meaning)[seeds]
    contexts = meanings + _PARENTS * of_parents(part, parents, links, starts, layout.meaning)[seeds]
    keys, children = hash_rows(embeddings.select(["iri"])), np.asarray(families["children"])[seeds]
    vectors = layout.vectors(meanings, contexts, keys, children)
    return {"embeddings": with_columns(embeddings, vector=from_matrix(vectors))}
