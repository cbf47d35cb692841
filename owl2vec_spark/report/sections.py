"""The parts of the page that need no script: metrics, the refresh, counts, timings, provenance."""

import posixpath
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

from owl2vec_spark.evaluation.metrics import Metrics
from owl2vec_spark.model import OWL2VecModel


def _section(name: str, title: str, *parts: str) -> str:
    return f'<section id="{name}" class="card"><h2>{title}</h2>{"".join(parts)}</section>'


def _note(text: str) -> str:
    return f'<p class="note">{escape(text)}</p>'


def _table(rows: Iterable[Sequence[object]], header: Sequence[str] = (), style: str = "") -> str:
    head = "".join(f'<th scope="col">{escape(name)}</th>' for name in header)
    body = "".join(
        f'<tr><th scope="row">{escape(str(name))}</th>'
        + "".join(f"<td>{escape(str(cell))}</td>" for cell in cells)
        + "</tr>"
        for name, *cells in rows
    )
    head = head and f"<thead><tr>{head}</tr></thead>"
    return f'<div class="scroll"><table class="{style}">{head}<tbody>{body}</tbody></table></div>'


def _numbers(counts: Mapping[str, Any]) -> str:
    return _table(
        (name.replace("_", " "), f"{count:,}")
        for name, count in counts.items()
        if type(count) is int
    )


def _folded(title: str, content: str) -> str:
    return f"<details><summary>{escape(title)}</summary>{content}</details>"


def metrics_headline(metrics: Metrics) -> str:
    scorers = {metrics["scorer"]: metrics} | metrics["baselines"]
    figures = " · ".join(f"{name} {it['mrr']:.3f}" for name, it in scorers.items() if it["mrr"])
    return f'<p id="headline">MRR on {escape(metrics["evaluated_on"])}: {escape(figures)}</p>'


def metrics_section(metrics: Metrics) -> str:
    header, *rows = metrics.rows()
    return _section(
        "metrics",
        "Metrics",
        _note(metrics.caption()),
        '<div id="metrics-chart" class="chart"></div>',
        _table(rows, header),
        _note(
            "The first row is the chosen scorer, and any others are baselines. Whiskers and ± give "
            "95% confidence intervals. The map shows the training ontology, without the held-out "
            "links."
        ),
    )


def refresh_section(model: OWL2VecModel) -> str:
    record = model.manifest["refresh"]
    median = record.get("median_drift")
    facts = {
        "previous version": record["parent"] or "none: this is the first",
        "training": record["training"],
        "vector space": model.manifest["vector_space"],
        "median drift of unchanged terms": None if median is None else f"{median:.4f}",
        "quality probe": record["quality"],
        "forced through": "; ".join(record["forced"]) or None,
    }
    return _section(
        "refresh",
        "Changes and drift",
        '<div class="halves"><div>',
        _table(((name, fact) for name, fact in facts.items() if fact is not None), style="words"),
        '<div id="drift"></div></div><div id="changes"></div></div>',
    )


def counts_section(manifest: dict[str, Any]) -> str:
    groups = manifest["counts"] | {"skipped": manifest["skipped"]}
    details = (
        _folded(name.replace("_", " "), _numbers(group))
        for name, group in groups.items()
        if isinstance(group, dict) and group
    )
    return _section("counts", "Counts", _numbers(manifest["counts"]), *details)


def timings_section(manifest: dict[str, Any]) -> str:
    rows = [
        (
            name + " (reused)" * stage.get("reused", False),
            f"{stage['seconds']:,.1f}",
            f"{stage['peak_memory_mb']:,}" if stage.get("peak_memory_mb") else "",
        )
        for name, stage in manifest["stages"].items()
    ]
    rows.append(("whole command", f"{manifest['seconds']:,.1f}", ""))
    is_any_reused = any(stage.get("reused") for stage in manifest["stages"].values())
    return _section(
        "timings",
        "Timings",
        _table(rows, ("stage", "seconds", "peak MB")),
        _note("A reused stage shows the time it took when it ran.") * is_any_reused,
    )


def provenance_section(model: OWL2VecModel) -> str:
    manifest = model.manifest
    facts = [
        *((name, manifest["ontology"][name]) for name in ("iri", "release")),
        *(
            ("input", f"{file_name(it)} (SHA-256 {it['sha256'][:12]}…)")
            for it in manifest["inputs"]
        ),
        ("created", manifest["created"]),
        ("owl2vec-spark", manifest["owl2vec_spark"]),
        ("Spark master", manifest["spark"]["master"]),
        ("settings", model.settings.describe() or "the defaults"),
    ]
    settings = (
        (name, ", ".join(map(str, value)) if isinstance(value, list) else value)
        for name, value in manifest["settings"].items()
        if value not in (None, [])
    )
    return _section(
        "provenance",
        "Provenance",
        _table((fact for fact in facts if fact[1]), style="words"),
        _folded("all settings", _table(settings, style="words")),
    )


def file_name(source: dict[str, Any]) -> str:
    """Without its folder or a URL's query, since a page gets passed around."""
    return posixpath.basename(source["path"].partition("?")[0])
