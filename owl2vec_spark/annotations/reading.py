"""Annotations as rows of item, term and weight: from GAF, HPOA, or a table."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data import schemas
from owl2vec_spark.errors import InputError
from owl2vec_spark.progress import log
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Dataset
from owl2vec_spark.spark.session import is_frame
from owl2vec_spark.storage.lists import read_records, read_text
from owl2vec_spark.storage.location import Location
from owl2vec_spark.storage.sheets import is_parquet, unescaped

_GAF = {"item": 1, "qualifier": 3, "term": 4, "evidence": 6, "aspect": 8}
_HPOA = {"item": 0, "qualifier": 2, "term": 3, "evidence": 5, "frequency": 7, "aspect": 10}
_IS_GAF = re.compile(r'(?im)^"?!gaf-version|^([^\t\n]*\t){8}[PFC]\t([^\t\n]*\t){3}taxon:')
_IS_HPOA = re.compile(r"(?im)^#?database_?id\t|^([^\t\n]*\t){3}HP:\d+\t([^\t\n]*\t){6}[A-Z]\b")
# The middles of HPO's ranges, from obligate to excluded.
_FREQUENCIES = {f"HP:004028{n}": it for n, it in enumerate((1, 0.9, 0.55, 0.17, 0.025, 0))}
_UNSTATED = 0.5
_ASPECTS = {"bp": "P", "mf": "F", "cc": "C", "phenotype": "P"} | {
    "biological_process": "P",
    "molecular_function": "F",
    "cellular_component": "C",
}


@dataclass(frozen=True)
class Filters:
    """Which rows of a GAF or HPOA file count. None leaves it to the format's default."""

    aspects: str | Iterable[str] | None = None
    evidence: str | Iterable[str] | None = None
    exclude_evidence: str | Iterable[str] | None = None


def _codes(given: str | Iterable[str] | None) -> list[str]:
    items = (
        it.strip()
        for text in ([given] if isinstance(given, str) else given or ())
        for it in text.split(",")
    )
    return [_ASPECTS.get(it.lower(), it.upper()) for it in items if it]


def annotations_of(flow: Flow, source: Any, filters: Filters, lenient: bool = False) -> Dataset:
    """schemas.ANNOTATED, from a file or from a pandas, Arrow or Spark table.

    A table has nothing for the filters to go by, so it is refused with any, unless `lenient`.
    """
    if isinstance(source, str | os.PathLike | Location):
        source = Location.of(source, flow.spark)
        if not is_parquet(source):
            text = read_text(source)
            for pattern, columns in ((_IS_GAF, _GAF), (_IS_HPOA, _HPOA)):
                if pattern.search(text[:20_000]):
                    return Dataset.of(_filtered(_rows(text, columns, source), filters, source))
    if not lenient and any(map(_codes, vars(filters).values())):
        raise InputError("Aspects and evidence codes filter GAF and HPOA files, and this is none.")
    return table_of(flow, source, schemas.ANNOTATED, ("item", "term"))


def table_of(flow: Flow, source: Any, schema: pa.Schema, required: tuple[str, ...]) -> Dataset:
    """Some columns of a file or table, by name in any case. One that is not `required` is null."""
    if isinstance(source, str | os.PathLike | Location):
        source = _file(Location.of(source, flow.spark), schema, required)
    try:
        source = source if is_frame(source) else pa.table(source)
    except (TypeError, ValueError) as error:
        raise InputError(f"Give a file, or a pandas, Arrow or Spark table: {error}") from error
    given = {
        name.lower(): name for name in (source.columns if is_frame(source) else source.column_names)
    }
    if not set(required) <= set(given):
        raise InputError(f"The table needs the columns {', '.join(required)}, not {[*given]}.")
    if is_frame(source):
        cells = (f"`{given[name]}`" if name in given else "null" for name in schema.names)
        casts = (f"cast({c} as {it.type}) `{it.name}`" for c, it in zip(cells, schema, strict=True))
        return flow.from_frame(source.selectExpr(*casts), schema)
    try:
        columns = [
            source[given[it.name]].cast(it.type)
            if it.name in given
            else pa.nulls(len(source), it.type)
            for it in schema
        ]
    except pa.ArrowException as error:
        raise InputError(f"A column holds the wrong kind of value: {error}") from error
    return Dataset.of(pa.table(columns, schema=schema))


def _file(place: Location, schema: pa.Schema, required: tuple[str, ...]) -> pa.Table:
    if is_parquet(place):
        return place.read_table()
    rows = read_records(place, required)
    if not rows:
        raise InputError(f"{place} has no rows below its header.")
    cells = {it.name: [row.get(it.name) or None for row in rows] for it in schema}
    columns = {name: unescaped(pa.array(own, pa.string())) for name, own in cells.items()}
    if "weight" in columns:  # A spreadsheet may write a decimal comma. 1,500 could be either.
        decimal = r"^(0|\d{4,}),(\d+)$|^(\d+),(\d{1,2}|\d{4,})$"
        columns["weight"] = pc.replace_substring_regex(columns["weight"], decimal, r"\1\3.\2\4")
    return pa.table(columns)


def _rows(text: str, columns: dict[str, int], place: Location) -> pa.Table:
    lines = pa.array(re.split("\r\n|\r|\n", text) if "\r" in text else text.split("\n"))
    is_row = pc.invert(pc.match_substring_regex(lines, r'(?i)^("?[!#]|database_?id\t|\s*$)'))
    cells = pc.split_pattern(lines.filter(is_row), "\t", max_splits=max(columns.values()) + 1)
    if len(short := np.flatnonzero(np.asarray(cells.value_lengths()) <= max(columns.values()))):
        line = np.flatnonzero(is_row)[short[0]] + 1
        raise InputError(f"{place}, line {line}: a row has too few tab-separated columns.")
    return pa.table(
        {n: pc.utf8_trim(pc.list_element(cells, at), ' "') for n, at in columns.items()}
    )


def _filtered(rows: pa.Table, filters: Filters, place: Location) -> pa.Table:
    is_hpoa = "frequency" in rows.column_names
    aspects, evidence = _codes(filters.aspects) or ["P"] * is_hpoa, _codes(filters.evidence)
    excluded = _codes(filters.exclude_evidence)
    kept = ~np.asarray(pc.match_substring_regex(rows["qualifier"], r"(?i)\bNOT\b"))
    kept &= ~np.asarray(pc.is_in(pc.utf8_upper(rows["evidence"]), pa.array(excluded, pa.string())))
    for name, codes in (("aspect", aspects), ("evidence", evidence)):
        found = pc.utf8_upper(rows[name])
        if codes:
            kept &= np.asarray(pc.is_in(found, pa.array(codes)))
        if absent := sorted(set(codes) - set(found.unique().to_pylist())):
            log.warning("%s has no row whose %s is %s.", place, name, ", ".join(absent))
    if not kept.any():
        raise InputError(f"{place} has no annotation that passes the filters.")
    log.info("%s: %s of %s rows count.", place.name, f"{kept.sum():,}", f"{len(rows):,}")
    rows, weights = rows.filter(kept), pa.nulls(kept.sum(), pa.float64())
    if is_hpoa:
        stated = rows["frequency"].combine_chunks().dictionary_encode()
        weights = pa.array(map(_frequency, stated.dictionary.to_pylist())).take(stated.indices)
    return pa.table([rows["item"], rows["term"], weights], schema=schemas.ANNOTATED)


def _frequency(text: str) -> float:
    """HPOA gives a term, a count such as 7/13, or a percentage."""
    if counts := re.fullmatch(r"(\d+)/(\d*[1-9]\d*)", text):
        return min(1.0, int(counts[1]) / int(counts[2]))
    if share := re.fullmatch(r"(\d+(\.\d+)?)\s*%", text):
        return float(share[1]) / 100
    return float(_FREQUENCIES.get(text, _UNSTATED))
