"""One self-contained HTML page about a run, an evaluation or a store's version."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

import pyarrow as pa

from owl2vec_spark.errors import InputError
from owl2vec_spark.storage.location import Location

if TYPE_CHECKING:
    from owl2vec_spark.model import OWL2VecModel


def write_report(
    model: OWL2VecModel,
    output: str | os.PathLike[str],
    suggestions: str | os.PathLike[str] | pa.Table | None = None,
) -> None:
    """Write the page. `suggestions` is what `suggest` returned, or the file that it wrote."""
    # plotly and openTSNE take seconds to import.
    from owl2vec_spark.report.page import render
    from owl2vec_spark.report.suggested import read_suggestions

    place = Location.of(output, model.spark)
    _check_output(place)
    page = render(model, None if suggestions is None else read_suggestions(model, suggestions))
    try:
        place.write_bytes(page.encode())
    except OSError as error:
        raise InputError(f"Cannot write {place}: {error}") from error


def _check_output(place: Location) -> None:
    if place.is_folder():
        raise InputError(f"{place} is a folder. Give the name of a file, such as report.html.")
    if not place.name.lower().endswith((".html", ".htm")) and place.size():
        with place.open() as source:
            if source.read(14).lower() != b"<!doctype html":
                raise InputError(f"{place} exists and is not a web page, so it is left alone.")
