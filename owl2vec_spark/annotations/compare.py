"""Comparing annotated things, and giving each a vector."""

import os
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from threadpoolctl import threadpool_limits

from owl2vec_spark.annotations.profiles import Profiles, Vocabulary, report_unknown
from owl2vec_spark.annotations.reading import Filters, annotations_of, table_of
from owl2vec_spark.annotations.scoring import MEASURES, Scorer
from owl2vec_spark.data import schemas
from owl2vec_spark.data.arrays import from_matrix, with_columns
from owl2vec_spark.errors import InputError
from owl2vec_spark.model import OWL2VecModel
from owl2vec_spark.model.neighbours import check_top
from owl2vec_spark.prediction.steps import in_one_task, in_shares
from owl2vec_spark.progress import log
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Mapped, Part
from owl2vec_spark.spark.session import is_frame
from owl2vec_spark.storage.location import Location

Codes = str | Iterable[str] | None

# A query's few terms should all be found in an item. The item's many need not all be in the query.
_QUERY_SIDE = {"joined": 0.7, "cosine": 0.7, "resnik": 1.0}
_PAIRS = pa.schema({"left": pa.string(), "right": pa.string()})


def compare(
    model: OWL2VecModel,
    annotations: Any,
    *,
    pairs: Any = None,
    queries: Any = None,
    top: int = 10,
    measure: str = "joined",
    aspects: Codes = None,
    evidence: Codes = None,
    exclude_evidence: Codes = None,
) -> Any:
    """schemas.COMPARED for `pairs` of items, or else schemas.BEST_ITEMS for each of the `queries`.

    Without either, each item is a query. With both, a pair's left is a query. Each input is a
    file, or a pandas, Arrow or Spark table. The result is a Spark DataFrame, in no fixed order, if
    any input is one, and otherwise Arrow.
    """
    check_top(top)
    if measure not in MEASURES:
        raise InputError(f"measure is one of {', '.join(MEASURES)}, not {measure!r}.")
    flow, filters = _flow(annotations, pairs, queries), Filters(aspects, evidence, exclude_evidence)
    inputs = {}
    if pairs is not None:
        inputs["pairs"] = table_of(flow, _placed(model, pairs), _PAIRS, ("left", "right"))
    if queries is not None:
        inputs["queries"] = annotations_of(flow, _placed(model, queries), filters, lenient=True)
    scorer = _scorer(flow, model, annotations, filters, measure)
    lean = 0.5 if queries is None else _QUERY_SIDE[measure]
    routed = flow.step(_route, inputs, through_files=True) if inputs else {}
    with threadpool_limits(1, "blas"):
        out = flow.step(_compare, routed, through_files=True, scorer=scorer, lean=lean, top=top)
    if queries is not None:
        report_unknown("queries", sum(map(Counter, out["unknown"]), Counter()), sum(out["asking"]))
    if unscored := sum(out["unscored"]):
        log.warning("%s pairs have an item with no usable term, and no score.", f"{unscored:,}")
    schema = schemas.BEST_ITEMS if pairs is None else schemas.COMPARED
    if flow.on_spark:
        return flow.frame(out["rows"]).select(*schema.names)
    order = [(name, "ascending") for name in (("query", "rank") if pairs is None else ("row",))]
    return flow.collect(out["rows"]).sort_by(order).select(schema.names)


def pool(
    model: OWL2VecModel,
    annotations: Any,
    *,
    aspects: Codes = None,
    evidence: Codes = None,
    exclude_evidence: Codes = None,
) -> Any:
    """schemas.POOLED: the mean of each item's vectors, weighted as `compare` weighs its terms."""
    flow, filters = _flow(annotations), Filters(aspects, evidence, exclude_evidence)
    pooled = in_shares(flow, _pool, None, scorer=_scorer(flow, model, annotations, filters))["rows"]
    return flow.frame(pooled) if flow.on_spark else flow.collect(pooled)


def _flow(*inputs: Any) -> Flow:
    flow = Flow(next((it.sparkSession for it in inputs if is_frame(it)), None))
    flow.partitions = flow.slots
    return flow


def _placed(model: OWL2VecModel, source: Any) -> Any:
    return Location.of(source, model.spark) if isinstance(source, str | os.PathLike) else source


def _scorer(
    flow: Flow, model: OWL2VecModel, annotations: Any, filters: Filters, measure: str = "joined"
) -> Mapped:
    rows = {"rows": annotations_of(flow, _placed(model, annotations), filters)}
    vocabulary = flow.mapped(Vocabulary.of(model, with_parts=measure != "resnik"))
    return in_one_task(flow, _prepare, rows, vocabulary=vocabulary, measure=measure)["scorer"]


def _prepare(part: Part, rows: pa.Table, vocabulary: Vocabulary, measure: str) -> dict[str, Any]:
    known = Profiles.of(rows, vocabulary)
    report_unknown("annotations", known.unknown, len(known.items))
    return {"scorer": Mapped(Scorer(vocabulary, known, measure))}


def _route(part: Part, **tables: pa.Table) -> dict[str, Any]:
    """A query's rows, and the pairs that begin with it, meet in one partition."""
    if "pairs" in tables:
        tables["pairs"] = with_columns(tables["pairs"], row=np.arange(len(tables["pairs"])))
    return {name: part.by_key(table, table.column_names[0]) for name, table in tables.items()}


def _compare(
    part: Part,
    scorer: Scorer,
    lean: float,
    top: int,
    pairs: pa.Table | None = None,
    queries: pa.Table | None = None,
) -> dict[str, Any]:
    asking = scorer.known if queries is None else Profiles.of(queries, scorer.vocabulary)
    counts = {"unknown": asking.unknown, "asking": len(asking.items), "unscored": 0}
    if pairs is None:
        asking = _share(asking, part.number, part.partitions) if queries is None else asking
        blocks = scorer.best(asking, top, lean, but_itself=queries is None)
        return counts | {"rows": pa.concat_tables([schemas.BEST_ITEMS.empty_table(), *blocks])}
    sides = zip(_PAIRS.names, (asking, scorer.known), strict=True)
    ends = np.stack([pc.index_in(pairs[end], it.items).fill_null(-1) for end, it in sides], axis=1)
    known = (ends >= 0).all(axis=1)
    scored = scorer.pairs(asking, ends[known], lean).take(pa.array(known.cumsum() - 1, mask=~known))
    rows = with_columns(pairs, score=scored["score"], evidence=scored["evidence"])
    return counts | {"rows": rows, "unscored": int((~known).sum())}


def _share(profiles: Profiles, number: int, shares: int) -> Profiles:
    own = np.array_split(np.arange(len(profiles.items)), shares)[number]
    return profiles._replace(items=profiles.items.take(own), weights=profiles.weights[own])


def _pool(part: Part, shares: int, scorer: Scorer) -> dict[str, Any]:
    own, vocabulary = _share(scorer.known, part.number, shares), scorer.vocabulary
    vectors = scorer.weighted(own) @ vocabulary.vectors[vocabulary.ids.rows[own.terms]]
    columns = [own.items, from_matrix(vectors), own.weights.getnnz(axis=1).astype(np.int32)]
    return {"rows": pa.table(columns, schema=schemas.POOLED)}
