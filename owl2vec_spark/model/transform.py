"""Adding vectors to a DataFrame's terms."""

from __future__ import annotations

import hashlib
import os
import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as sql
from pyspark.sql.types import ArrayType, FloatType, StringType

from owl2vec_spark.data.arrays import Ints, contiguous
from owl2vec_spark.errors import InputError, OWL2VecError
from owl2vec_spark.model.lookup import BETWEEN_TERMS, CHANGED, Ids, Lookup, check_request
from owl2vec_spark.progress import log
from owl2vec_spark.runs.run import MANIFEST
from owl2vec_spark.spark import packing
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.shipping import collect, explaining, spark_schema, to_dataframe
from owl2vec_spark.storage.hadoop import is_connect
from owl2vec_spark.storage.location import Location

if TYPE_CHECKING:
    from owl2vec_spark.model.model import OWL2VecModel

# Up to this many distinct terms are looked up on the driver, which spares a pass over the rows.
SAMPLE = 100_000
# Executors read a model of more bytes than this from its run, if they can.
LARGEST_SENT = 256 * 2**20
# Spark Connect refuses a plan of over 128 MB, so a larger Lookup is uploaded beside it.
LARGEST_IN_A_PLAN = 48 * 2**20
_LARGEST_BROADCAST = 200 * 2**20
_SHOWN = 10

_KEY, _VECTOR, _SEEN = "_owl2vec_key", "_owl2vec_vector", "_owl2vec_seen"
_KEYED = pa.schema({_KEY: pa.string(), _VECTOR: pa.list_(pa.float32()), _SEEN: pa.bool_()})
_COUNTED = pa.schema({_KEY: pa.string(), "count": pa.int64()})
_TALLIES = pa.schema(
    dict.fromkeys(("terms", "unknown", "unknown_uses"), pa.int64())
    | {"examples": pa.list_(pa.string())}
)
_PASSED_OVER = "%s of %s distinct terms have no vector, and are passed over in %s places: %s"

# What a task calls to get the Lookup.
Source = Callable[[], Lookup]


def transform(
    model: OWL2VecModel,
    frame: DataFrame,
    input_col: str,
    output_col: str,
    pooling: str,
    unknown: str,
    ml_vectors: bool,
) -> DataFrame:
    """See OWL2VecModel.transform."""
    are_sets = _check(frame, input_col, output_col, pooling, unknown)
    spark, given, strict = frame.sparkSession, sql.col(_quoted(input_col)), unknown == "error"
    keyed = frame.withColumn(_KEY, sql.concat_ws(BETWEEN_TERMS, given) if are_sets else given)
    pooling = pooling if are_sets else "mean"
    if frame.isStreaming:
        # A stream can neither be searched for its distinct terms nor joined with itself.
        source = _stored(model, spark, pooling) or _sent(spark, Lookup.of(model, pooling))
        look_up = partial(_column, source, are_sets, strict)
        column = cast(Any, sql.pandas_udf)(lambda keys: look_up(keys), ArrayType(FloatType()))
        rows, vector = keyed.withColumn(_VECTOR, column(_KEY)), _typed(ml_vectors)
    else:
        terms = frame.select((sql.explode(given) if are_sets else given).alias(_KEY)).dropna()
        sets = keyed.select(_KEY).distinct() if are_sets else None
        vectors = _vectors(model, terms.groupBy(_KEY).count(), sets, pooling, strict)
        rows = keyed.join(vectors.withColumn(_VECTOR, _typed(ml_vectors)), _KEY, "left")
        is_new = sql.col(_KEY).isNotNull() & sql.col(_SEEN).isNull()
        vector = sql.when(is_new, sql.raise_error(CHANGED)).otherwise(sql.col(_VECTOR))
    own = [sql.col(_quoted(name)) for name in frame.columns]
    return rows.select(*own, vector.alias(output_col, metadata=_origin(model)))


def _vectors(
    model: OWL2VecModel, terms: DataFrame, sets: DataFrame | None, pooling: str, strict: bool
) -> DataFrame:
    """A row of _KEYED for each distinct term, or for each of the `sets`."""
    spark, source = terms.sparkSession, _stored(model, terms.sparkSession, pooling)
    sample = collect(terms.limit(SAMPLE + 1), _COUNTED)
    if source or len(sample) > SAMPLE:
        source = source or _sent(spark, Lookup.of(model, pooling))
        terms = terms if len(sample) > SAMPLE else to_dataframe(spark, sample)
        tally = _tally_in_tasks(terms, source)
    else:
        lookup, names = Lookup.of(model, pooling), contiguous(sample[_KEY])
        found = lookup.find(names)
        tally, lookup = _Tally.of(sample, found), lookup.narrowed(names, found)
    if tally.unknown and strict:
        raise Ids.of(model).refusal(tally.examples, tally.unknown)
    if tally.unknown:
        counts = (f"{n:,}" for n in (tally.unknown, tally.terms, tally.unknown_uses))
        log.warning(_PASSED_OVER, *counts, ", ".join(map(repr, tally.examples)))

    if sets is not None:
        return _in_tasks(sets, partial(_keyed, True), source or _sent(spark, lookup), _KEYED)
    if source:
        vectors = _in_tasks(terms, partial(_keyed, False), source, _KEYED)
    else:
        vectors = to_dataframe(spark, _keyed(False, lookup, sample))
    width = model.settings.vector_size * (2 if model.settings.vector == "both" else 1)
    return vectors.hint("broadcast") if tally.terms * 4 * width < _LARGEST_BROADCAST else vectors


class _Tally(NamedTuple):
    """How many distinct terms there are, and of those with no vector: how many, and how often."""

    terms: int
    unknown: int
    unknown_uses: int
    examples: list[str]

    @classmethod
    def of(cls, counted: pa.Table, rows: Ints) -> _Tally:
        unknown = counted.filter(pa.array(rows < 0)).sort_by(_KEY)
        uses = int(np.array(unknown["count"]).sum())
        return cls(len(counted), len(unknown), uses, unknown[_KEY][:_SHOWN].to_pylist())


def _tally_in_tasks(terms: DataFrame, source: Source) -> _Tally:
    def tally(lookup: Lookup, counted: pa.Table) -> pa.Table:
        own = _Tally.of(counted, lookup.find(counted[_KEY]))
        return pa.Table.from_pylist([own._asdict()], _TALLIES)

    sums = (sql.coalesce(sql.sum(name), sql.lit(0)) for name in _Tally._fields[:3])
    first = sql.slice(sql.sort_array(sql.flatten(sql.collect_list("examples"))), 1, _SHOWN)
    with explaining():
        return _Tally(*_in_tasks(terms, tally, source, _TALLIES).agg(*sums, first).collect()[0])


def _in_tasks(
    frame: DataFrame,
    work: Callable[[Lookup, pa.Table], pa.Table],
    source: Source,
    schema: pa.Schema,
) -> DataFrame:
    def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            yield from work(source(), pa.Table.from_batches([batch])).to_batches()

    return frame.mapInArrow(run, spark_schema(schema))


def _keyed(are_sets: bool, lookup: Lookup, keys: pa.Table) -> pa.Table:
    vectors, _ = lookup.pooled(contiguous(keys[_KEY]), are_sets)
    return pa.table([keys[_KEY], vectors, pa.repeat(True, len(keys))], schema=_KEYED)


def _column(source: Source, are_sets: bool, strict: bool, keys: Any) -> Any:
    """The vectors of a stream's batch, from one pandas Series to another."""
    lookup = source()
    vectors, unknown = lookup.pooled(pa.array(keys, pa.string()), are_sets)
    if examples := sorted(unknown.to_pylist())[:_SHOWN]:
        if strict:
            raise cast(Ids, lookup.find).refusal(examples, len(unknown))
        log.warning("%d distinct terms of a batch have no vector: %s", len(unknown), examples)
    return vectors.to_pandas()


def _stored(model: OWL2VecModel, spark: SparkSession, pooling: str) -> Source | None:
    """The run as the tasks' source, if it is large, and lasts, and they can open it."""
    if model.temporary or (model.run / "embeddings").size() <= LARGEST_SENT:
        return None
    if not Flow(spark).opens(model.run / MANIFEST):
        return None
    return partial(_loaded, model.run.place.uri, _training(model), pooling)


@lru_cache(1)
def _loaded(uri: str, training: str, pooling: str) -> Lookup:
    from owl2vec_spark.model.model import OWL2VecModel

    if _training(model := OWL2VecModel.load(uri)) != training:
        raise OWL2VecError(f"{uri} has changed since `transform` was called with its model.")
    return Lookup.of(model, pooling)


def _sent(spark: SparkSession, lookup: Lookup) -> Source:
    """A source that Spark keeps, so that it outlives the model and needs no shared storage."""
    layout, runs = packing.lay_out(lookup)
    if not is_connect(spark) or sum(layout.sizes) <= LARGEST_IN_A_PLAN:
        return lambda: lookup
    with tempfile.TemporaryDirectory() as folder:
        with open(path := os.path.join(folder, name := uuid.uuid4().hex), "wb") as file:
            file.writelines(runs)
        spark.addArtifact(path, file=True)
    return partial(_uploaded, name, tuple(layout.sizes), layout.sha256)


@lru_cache(1)
def _uploaded(name: str, sizes: tuple[int, ...], sha256: str) -> Lookup:
    from pyspark import SparkFiles

    memory = packing.map_file(Location.of(SparkFiles.get(name)))
    return packing.load(packing.Layout(list(sizes), sha256), memory)


def _typed(ml_vectors: bool) -> Column:
    if not ml_vectors:
        return sql.col(_VECTOR)
    from pyspark.ml.functions import array_to_vector

    return sql.when(sql.col(_VECTOR).isNotNull(), array_to_vector(sql.col(_VECTOR)))


def _origin(model: OWL2VecModel) -> dict[str, str]:
    """The column's metadata. A run outside a store is a vector space of its own."""
    manifest, place = model.manifest, model.run.place
    is_version = "refresh" in manifest and place.parent.name == "versions"
    origin = {
        "version": place.name if is_version else None,
        "vector_space": manifest.get("vector_space") or _training(model),
        "release": manifest["ontology"]["release"],
        "created": manifest["created"],
    }
    return {name: value for name, value in origin.items() if value}


def _training(model: OWL2VecModel) -> str:
    """An id of a model's vectors. Training on threads never repeats, so its duration counts too."""
    records = [model.manifest["stages"][name] for name in ("train", "vectors")]
    return hashlib.sha256(
        repr([(it["key"], it["seconds"]) for it in records]).encode()
    ).hexdigest()[:12]


def _quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def _check(frame: DataFrame, input_col: str, output_col: str, pooling: str, unknown: str) -> bool:
    """Whether the input column holds arrays."""
    check_request(frame.columns, input_col, output_col, pooling, unknown)
    kind = frame.schema[input_col].dataType
    if not isinstance(kind.elementType if isinstance(kind, ArrayType) else kind, StringType):
        raise InputError(f"{input_col} holds {kind.simpleString()}, not strings or arrays of them.")
    return isinstance(kind, ArrayType)
