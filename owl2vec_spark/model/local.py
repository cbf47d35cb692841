"""Adding vectors to the terms of a pandas or Arrow table, with no Spark."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data.arrays import contiguous
from owl2vec_spark.errors import InputError
from owl2vec_spark.model.lookup import BETWEEN_TERMS, Ids, Lookup, check_request
from owl2vec_spark.progress import log

if TYPE_CHECKING:
    from owl2vec_spark.model.model import OWL2VecModel

_SHOWN = 10


def transform_here(
    model: OWL2VecModel, frame: Any, input_col: str, output_col: str, pooling: str, unknown: str
) -> Any:
    """See OWL2VecModel.transform."""
    is_arrow = isinstance(frame, pa.Table)
    if not is_arrow and not hasattr(frame, "assign"):
        raise InputError(f"transform takes a Spark, pandas or Arrow table, not {type(frame)}.")
    names = frame.column_names if is_arrow else list(map(str, frame.columns))
    check_request(names, input_col, output_col, pooling, unknown)
    try:
        terms = contiguous(frame[input_col] if is_arrow else pa.array(frame[input_col]))
        are_sets = pa.types.is_list(terms.type) or pa.types.is_large_list(terms.type)
        terms = terms.cast(pa.list_(pa.string()) if are_sets else pa.string())
    except pa.ArrowException as error:
        raise InputError(f"{input_col} must hold strings or lists of them: {error}") from error
    if are_sets:
        filled = pa.ListArray.from_arrays(terms.offsets, terms.values.fill_null(""))
        terms = pc.binary_join(filled, BETWEEN_TERMS)
    vectors, missing = Lookup.of(model, pooling if are_sets else "mean").pooled(terms, are_sets)
    if examples := sorted(missing.to_pylist())[:_SHOWN]:
        if unknown == "error":
            raise Ids.of(model).refusal(examples, len(missing))
        log.warning("%s distinct terms have no vector: %s", f"{len(missing):,}", examples)
    if is_arrow:
        return frame.append_column(output_col, vectors)
    return frame.assign(**{output_col: vectors.to_numpy()})
