"""The page put together from its template, styles, scripts and data."""

import base64
import gzip
import json
from html import escape
from importlib import resources
from string import Template
from typing import Any

from plotly.offline import get_plotlyjs

from owl2vec_spark.errors import InputError
from owl2vec_spark.evaluation.metrics import Metrics
from owl2vec_spark.model import OWL2VecModel
from owl2vec_spark.report import sections
from owl2vec_spark.report.atlas import Atlas
from owl2vec_spark.report.changes import GONE, change_data
from owl2vec_spark.report.suggested import Suggestions

_SCRIPTS = (
    "dom.js",
    "colourings.js",
    "map.js",
    "search.js",
    "term.js",
    "charts.js",
    "changes.js",
    "suggestions.js",
)


def render(model: OWL2VecModel, suggestions: Suggestions | None) -> str:
    manifest, metrics = model.manifest, _metrics(model)
    atlas = Atlas(model, suggestions or {})
    changes = None
    if "changes" in manifest["stages"]:
        changes = change_data(model.read("changes"), atlas.iris, model.graph.prefixes)
    listed = [kind for kind in changes["kinds"] if kind["kind"] in GONE] if changes else []
    former = {row["iri"]: row["label"] for kind in listed for row in kind["rows"]}
    data = atlas.data(former) | {
        "total": len(model),
        "hasSuggestions": suggestions is not None,
        "metrics": metrics,
        "changes": changes,
    }
    return Template(_asset("page.html")).substitute(
        title=escape(_title(manifest)),
        summary=escape(_summary(model)),
        sample=_sample_notice(len(atlas.iris), len(model), bool(suggestions)),
        headline=sections.metrics_headline(metrics) if metrics else "",
        metrics=sections.metrics_section(metrics) if metrics else "",
        refresh=sections.refresh_section(model) if "refresh" in manifest else "",
        counts=sections.counts_section(manifest),
        timings=sections.timings_section(manifest),
        provenance=sections.provenance_section(model),
        style=_asset("page.css"),
        plotly=get_plotlyjs(),
        script="\n".join(map(_asset, (*_SCRIPTS, "main.js"))),
        data=_packed(data),
    )


def _asset(name: str) -> str:
    return (resources.files("owl2vec_spark.report") / name).read_text(encoding="utf-8")


def _metrics(model: OWL2VecModel) -> Metrics | None:
    if "evaluate" not in model.manifest["stages"]:
        return None
    place = model.run / "metrics.json"
    try:
        return Metrics(place.read_json())
    except (OSError, ValueError) as error:
        raise InputError(f"{place} is missing or damaged: {error}") from error


def _title(manifest: dict[str, Any]) -> str:
    names = [sections.file_name(it) for it in manifest["inputs"] if not it.get("imported")]
    if not names:
        return manifest["ontology"]["iri"] or "Unnamed ontology"
    return names[0] + (f" and {len(names) - 1} more" if len(names) > 1 else "")


def _summary(model: OWL2VecModel) -> str:
    terms = f"{len(model):,} term{'s' * (len(model) != 1)}"
    parts = [
        f"OWL2Vec* vectors of {terms} in {len(model.table['vector'][0])} dimensions",
        f"version {model.run.place.name}" if "refresh" in model.manifest else None,
        model.manifest["ontology"]["release"],
    ]
    return " · ".join(filter(None, parts))


def _sample_notice(shown: int, total: int, has_suggestions: bool) -> str:
    if shown == total:
        return ""
    first = ", those with suggestions first" if has_suggestions else ""
    return (
        f'<p id="sample">The map, the search and the neighbours cover a random sample of {shown:,} '
        f"of the {total:,} terms{first}. <code>owl2vec-spark similar</code> searches them all.</p>"
    )


def _packed(data: dict[str, Any]) -> str:
    """Compressed, which also keeps all of the ontology's text away from the HTML parser."""
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(gzip.compress(text.encode(), compresslevel=4, mtime=0)).decode()
