"""The two steps of a round of distributed training. See `cells` for who holds which rows."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.config import Settings
from owl2vec_spark.data.arrays import (
    contiguous,
    from_matrix,
    matrix_chunks,
    to_matrix,
    with_columns,
)
from owl2vec_spark.data.sentences import Sentences
from owl2vec_spark.kernels.merging import add_changes, apply_changes
from owl2vec_spark.spark.datasets import Part, Routed
from owl2vec_spark.training.cells import to_keepers
from owl2vec_spark.training.fast import train_fast
from owl2vec_spark.training.stream import batches, narrowed
from owl2vec_spark.training.weights import Weights, check_finite

_ABOUT_A_ROW = ["id", "count", "frozen", "local", "seen"]
_MATRICES = ("vector", "context")


class Round(NamedTuple):
    tour: int  # A tour visits each cell once.
    cells: list[int]
    settings: Settings  # with the round's own `epochs`, rates and seed


def exchange(
    part: Part,
    shared: pa.Table,
    uses: pa.Table,
    cells: list[int],
    changes: pa.Table | None = None,
) -> dict[str, Any]:
    """A keeper merges the last round's changes, and sends the next cells the rows they need."""
    if changes is not None and len(changes):
        rows = np.asarray(pc.index_in(changes["id"], contiguous(shared["id"])))
        for name in _MATRICES:
            matrix = to_matrix(shared[name])
            total, squares = np.zeros_like(matrix), np.zeros(len(matrix), np.float32)
            for some, chunk in matrix_chunks(changes[name]):
                add_changes(total, squares, rows[some], chunk)
            apply_changes(matrix, total, squares)
            shared = with_columns(shared, **{name: from_matrix(matrix)})
    uses = uses.filter(pc.is_in(uses["cell"], pa.array(cells, pa.int32())))
    rows, to = np.asarray(uses["row"]), np.asarray(uses["cell"])
    columns = {name: shared[name].take(rows) for name in ("count", "frozen")}
    columns |= {name: from_matrix(to_matrix(shared[name], copy=False)[rows]) for name in _MATRICES}
    return {
        "shared": shared,
        "borrowed": Routed(with_columns(uses, **columns), to, max(cells, default=0) + 1),
    }


def learn(
    part: Part,
    text: pa.Table,
    own: pa.Table,
    borrowed: pa.Table,
    settings: Settings,
    corpus_tokens: int,
    keepers: int,
    is_continued: bool,
) -> dict[str, Any]:
    """Train on a cell. It keeps its own rows, and sends back how it changed the others."""
    sentences = Sentences.unpack(text)
    tokens = pa.concat_tables(table.select(_ABOUT_A_ROW) for table in (own, borrowed))
    weights = Weights.empty(tokens, settings.vector_size)
    rows = weights.rows_by("local", int(sentences.tokens.max(initial=0)) + 1)
    own_rows, borrowed_rows = (rows[np.asarray(table["local"])] for table in (own, borrowed))
    weights.fill(own_rows, own)
    weights.fill(borrowed_rows, borrowed)

    sentences = narrowed(sentences, rows >= weights.frozen) if is_continued else sentences
    random = np.random.default_rng([settings.seed, part.number])
    settings = settings.replace(workers=1, seed=random.integers(2**32))
    if len(tokens) and sentences.size:
        seen, epochs = np.asarray(weights.tokens["seen"]), settings.epochs or 0
        shuffled = (batch for _ in range(epochs) for batch in batches(sentences, random))
        train_fast(weights, rows, shuffled, epochs * sentences.size, settings, seen, corpus_tokens)
    check_finite(weights.vectors, settings)

    changes = {"id": borrowed["id"]}
    for name, matrix in weights.matrices.items():
        moved = matrix[borrowed_rows]
        for some, before in matrix_chunks(borrowed[name]):
            moved[some] -= before
        changes[name] = from_matrix(moved)
    return {
        "own": with_columns(own, **weights.columns(own_rows)),
        "changes": to_keepers(pa.table(changes), keepers),
    }
