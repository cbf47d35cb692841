"""The suggestions that the page shows beside each term."""

import math
import os
from collections import defaultdict
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.errors import InputError
from owl2vec_spark.model import OWL2VecModel
from owl2vec_spark.storage.location import Location
from owl2vec_spark.suggestions.sheets import read_sheet

MOST_FOR_A_TERM = 10
_REQUIRED = ("term", "suggestion", "score")
_OPTIONAL = ("relation", "evidence")


class Suggestion(NamedTuple):
    iri: str
    score: float
    relation: str
    evidence: str


Suggestions = dict[str, list[Suggestion]]


def read_suggestions(model: OWL2VecModel, source: str | os.PathLike[str] | pa.Table) -> Suggestions:
    """The best few for each IRI or new label, whatever order a spreadsheet left them in."""
    if isinstance(source, pa.Table):
        wanted = [name for name in (*_REQUIRED, *_OPTIONAL) if name in source.column_names]
        origin = "The table of suggestions"
        rows = (
            row for batch in source.select(wanted).to_batches(2**14) for row in batch.to_pylist()
        )
    else:
        place = Location.of(source, model.spark)
        origin, rows = str(place), (row for row in read_sheet(place))

    found: Suggestions = defaultdict(list)
    for row in rows:
        if missing := [name for name in _REQUIRED if row.get(name) in (None, "")]:
            raise InputError(f"{origin} has a row with no {' or '.join(missing)}.")
        notes = (row.get(name) or "" for name in _OPTIONAL)
        found[row["term"]].append(Suggestion(row["suggestion"], _score(row, origin), *notes))

    named = pa.array({it.iri for its in found.values() for it in its}, pa.string())
    if found and not pc.any(pc.is_in(model.graph.nodes["name"], named)).as_py():
        raise InputError(f"{origin} is for another ontology: it suggests no term of this run.")
    return {
        term: sorted(its, key=lambda it: -it.score)[:MOST_FOR_A_TERM] for term, its in found.items()
    }


def _score(row: dict[str, str], origin: str) -> float:
    try:
        # Spreadsheets in many languages save a decimal comma.
        score = float(str(row["score"]).replace(",", "."))
    except ValueError:
        score = math.nan
    if not math.isfinite(score):
        raise InputError(f"{origin}: the score {row['score']!r} of {row['term']} is not a number.")
    return score
