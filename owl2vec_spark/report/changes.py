"""What a refresh changed, as the page's script reads it."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data.arrays import contiguous
from owl2vec_spark.data.namespaces import contract

MOST_OF_A_KIND = 5_000
GONE = ("removed", "obsoleted", "merged")
KINDS = ("added", *GONE, "relabelled", "moved", "edited", "unchanged")
_STEPS = (0, 0.0001, 0.001, 0.01, 0.1)


def change_data(table: pa.Table, shown: pa.Array, prefixes: dict[str, str]) -> dict[str, Any]:
    """`table` is schemas.CHANGES, and `shown` holds the IRIs on the map."""
    kinds = [table.filter(pc.equal(table["change"], kind)) for kind in KINDS]
    table = pa.concat_tables(kinds)
    on_map = table.take(pc.index_in(shown, contiguous(table["iri"])))
    return {
        "kinds": [_listed(*pair, prefixes) for pair in zip(KINDS, kinds, strict=True) if pair[1]],
        # A term may have changed in several ways.
        "termsOf": {
            kind: pc.index_in(rows["iri"], shown).drop_null().to_pylist()
            for kind, rows in zip(KINDS, kinds, strict=True)
        },
        "drift": _rounded(on_map["drift"]),
        "histogram": _histogram(table, on_map),
    }


def _rounded(drift: pa.ChunkedArray) -> list[float | None]:
    return pc.round(drift.cast(pa.float64()), 5).to_pylist()


def _listed(kind: str, table: pa.Table, prefixes: dict[str, str]) -> dict[str, Any]:
    most = table.take(pc.sort_indices(table, [("drift", "descending")])[:MOST_OF_A_KIND])
    rows = [
        {
            "iri": row["iri"],
            "curie": contract(row["iri"], prefixes),
            "label": row["label"],
            "oldLabel": row["old_label"],
            "replacedBy": row["replaced_by"] or [],
            "parents": row.get("new_parents") is not None
            and [row["old_parents"], row["new_parents"]],
            "drift": drift,
        }
        for row, drift in zip(most.to_pylist(), _rounded(most["drift"]), strict=True)
    ]
    return {"kind": kind, "count": len(table), "rows": rows}


def _histogram(table: pa.Table, on_map: pa.Table) -> dict[str, Any] | None:
    """Drift by order of magnitude, with each term once. None where the space is a new one."""
    table = table.filter(table["drift"].is_valid())
    if not table:
        return None
    table = table.take(pc.index_in(table["iri"].unique(), contiguous(table["iri"])))
    is_same = np.array(pc.equal(table["change"], "unchanged"))
    bins, shown = (np.digitize(it["drift"].fill_null(-1), _STEPS) - 1 for it in (table, on_map))
    return {
        "bins": [*(f"up to {step}" for step in _STEPS[1:]), f"above {_STEPS[-1]}"],
        "ofTerm": shown.tolist(),
        "unchanged": np.bincount(bins[is_same], minlength=len(_STEPS)).tolist(),
        "changed": np.bincount(bins[~is_same], minlength=len(_STEPS)).tolist(),
    }
