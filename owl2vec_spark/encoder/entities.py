"""The encoder's vectors of entities, and of each of their names."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from owl2vec_spark.data.arrays import Floats, contiguous, unit_rows, with_columns
from owl2vec_spark.encoder.encoder import Encoder

# The weight of an entity's synonyms and definitions together, beside 1 for its label.
_TEXTS = 0.4
# The weight of the whole entity in the vector of one of its names.
_ENTITY = 0.4
_NAMED = ("class", "individual", "property")


class Encoded(NamedTuple):
    entities: Floats  # a row for each node, of zeros where it is no entity or property
    names: pa.Table  # `node`, `text` and `exact`: the labels, and then the synonyms
    vectors: Floats  # of those


def encode_entities(
    encoder: Encoder, nodes: pa.Table, annotations: pa.Table, first: int = 0
) -> Encoded:
    """`first` is the id of the first of these nodes."""
    is_named = np.asarray(pc.is_in(nodes["kind"], pa.array(_NAMED)))
    named = np.flatnonzero(is_named)
    annotations = annotations.filter(is_named[np.asarray(annotations["node"]) - first])
    ids, exact = pa.array(named + first, pa.int32()), pa.repeat(True, len(named))
    labels = pa.table({"node": ids, "text": nodes["label"].take(named), "exact": exact})
    synonyms, definitions = (
        annotations.filter(pc.equal(annotations["role"], role)).select(labels.column_names)
        for role in ("synonym", "definition")
    )
    texts = pa.concat_tables([labels, synonyms, definitions])
    texts = with_columns(texts, exact=texts["exact"].fill_null(False))  # Runs of 0.1 do not say.
    vectors = encoder.encode(contiguous(texts["text"]))

    owners = np.asarray(texts["node"])[len(named) :] - first
    columns, shape = len(named) + np.arange(len(owners)), (len(nodes), len(texts))
    others = sparse.csr_matrix((np.ones(len(owners), np.float32), (owners, columns)), shape)
    entities = _TEXTS * unit_rows(others @ vectors)
    entities[named] += vectors[: len(named)]
    entities, names = unit_rows(entities), texts.slice(0, len(labels) + len(synonyms))
    own = vectors[: len(names)] + _ENTITY * entities[np.asarray(names["node"]) - first]
    return Encoded(entities, names, unit_rows(own))
