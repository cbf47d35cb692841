"""A version's `changes/`: a row for each change, with how far the term's vector moved."""

from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data import schemas
from owl2vec_spark.data.arrays import Floats, contiguous, to_matrix
from owl2vec_spark.refresh.changes import Changes
from owl2vec_spark.refresh.neighbourhood import CHANGE_FLAGS
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Dataset, Part
from owl2vec_spark.storage.location import Location
from owl2vec_spark.text.weighting import centred

_KINDS = ("removed", "obsoleted", "merged", *CHANGE_FLAGS, "unchanged")
_DETAILS = {"relabelled": ["old_label"], "moved": ["old_parents", "new_parents"]}


def write_changes(
    flow: Flow, changes: Changes, embeddings: Dataset, mean: Floats | None, folder: Location
) -> dict[str, Any]:
    """Write schemas.CHANGES, and return its summary for the manifest.

    `mean` is that of the new vectors, or None if they are not in the space of the old ones.
    """
    inputs = {"present": changes.present, "lost": changes.lost}
    inputs["embeddings"] = embeddings.select("iri", "vector")
    means = None if mean is None else (changes.old_mean, mean)
    out = flow.step(_changes, inputs, into={"changes": folder}, through_files=True, means=means)
    kinds: Counter[str] = sum(out["kinds"], Counter())
    drifts: Counter[float] = sum(out["drifts"], Counter())
    return {
        "changes": {kind: kinds[kind] for kind in _KINDS if kinds[kind]},
        "median_drift": _median(drifts) if drifts else None,
    }


def _changes(
    part: Part,
    present: pa.Table,
    lost: pa.Table,
    embeddings: pa.Table,
    means: tuple[Floats, Floats] | None,
) -> dict[str, Any]:
    present = present.take(pc.index_in(embeddings["iri"], contiguous(present["iri"])))
    flags = {kind: np.array(present[kind], bool) for kind in CHANGE_FLAGS}
    flags["unchanged"] = ~np.any(list(flags.values()), axis=0)
    kept, drift = ~flags["added"], np.full(len(present), np.nan, np.float32)
    if means and kept.any():
        old = to_matrix(present["old_vector"].filter(kept))
        new = to_matrix(embeddings["vector"].filter(kept))
        distance = ((centred(old, means[0]) - centred(new, means[1])) ** 2).sum(axis=1) / 2
        # The mean shifts with every new term, and that is no drift of a vector that stayed.
        drift[kept] = np.where((old == new).all(axis=1), 0, distance)
    present = present.append_column("drift", pa.array(drift, from_pandas=True))
    tables = [schemas.CHANGES.empty_table(), lost]
    for kind, rows in flags.items():
        table = present.select(["iri", "label", "drift", *_DETAILS.get(kind, [])]).filter(rows)
        tables.append(table.append_column("change", pa.repeat(kind, len(table))))
    table = pa.concat_tables(tables, promote_options="default").select(schemas.CHANGES.names)
    # With three digits there are few distinct values, however many terms there are.
    drifts = drift[flags["unchanged"] & ~np.isnan(drift)].tolist()
    return {
        "changes": table,
        "kinds": Counter(table["change"].to_pylist()),
        "drifts": Counter(round(float(f"{value:.3g}"), 6) for value in drifts),
    }


def _median(counts: Counter[float]) -> float:
    values = sorted(counts)
    reached = np.cumsum([counts[value] for value in values])
    return values[np.searchsorted(reached, reached[-1] / 2)]
