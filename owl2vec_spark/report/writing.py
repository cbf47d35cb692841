"""One self-contained HTML page about a run, an evaluation or a store's version."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

import pyarrow as pa

from owl2vec_spark.storage.location import Location
from owl2vec_spark.storage.outputs import check_output, inputs_of, read_output, write_outputs

if TYPE_CHECKING:
    from owl2vec_spark.model import OWL2VecModel


def write_report(
    model: OWL2VecModel,
    output: str | os.PathLike[str],
    suggestions: str | os.PathLike[str] | pa.Table | None = None,
) -> None:
    """Write the page. `suggestions` is what `suggest` returned, or the file that it wrote."""
    place = Location.of(output, model.spark)
    check_output(place, "an earlier report", _is_report, [suggestions, *inputs_of(model.manifest)])
    # plotly and openTSNE take seconds to import.
    from owl2vec_spark.report.page import render
    from owl2vec_spark.report.suggested import read_suggestions

    page = render(model, None if suggestions is None else read_suggestions(model, suggestions))
    write_outputs((place, [page.encode()]))


def _is_report(place: Location) -> bool:
    head = read_output(place, 2**16)
    return head.startswith(b"<!doctype html>") and b" OWL2Vec* report</title>" in head
