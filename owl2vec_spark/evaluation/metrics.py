"""MRR and Hits@k, with confidence intervals."""

import html
from typing import Any

import numpy as np

from owl2vec_spark.data.arrays import Ints

_MEASURES = ("mrr", "hits_at_1", "hits_at_5", "hits_at_10")


def summarise(paper_ranks: np.ndarray, ranks: np.ndarray, heads: Ints) -> dict[str, Any]:
    """Both sets of figures for one scorer. A rank of NaN does not count."""
    figures: dict[str, Any] = {}
    intervals = {}
    for prefix, given in (("", ranks), ("paper_", paper_ranks)):
        counts = ~np.isnan(given)
        own = given[counts]
        for measure, values in zip(
            _MEASURES, (1 / own, own <= 1, own <= 5, own <= 10), strict=True
        ):
            figures[prefix + measure] = float(values.mean()) if len(own) else None
            intervals[prefix + measure] = _interval(values.astype(float), heads[counts])
    return figures | {"confidence_intervals": intervals}


def _interval(values: np.ndarray, heads: Ints) -> list[float] | None:
    """95%, by the normal approximation. The units are heads, whose pairs are correlated."""
    groups = np.unique(heads, return_inverse=True)[1]
    if (size := len(np.unique(groups))) < 2:
        return None
    residuals = np.bincount(groups, values - values.mean())
    margin = 1.96 * np.sqrt((residuals**2).sum() * size / (size - 1)) / len(values)
    return [float(max(0, values.mean() - margin)), float(min(1, values.mean() + margin))]


class Metrics(dict[str, Any]):
    """The content of metrics.json, which prints as a table."""

    def rows(self) -> list[list[str]]:
        measures = [*_MEASURES, "paper_mrr"]
        rows = [["scorer", "MRR", "Hits@1", "Hits@5", "Hits@10", "paper MRR"]]
        for name, figures in ({self["scorer"]: self} | self["baselines"]).items():
            rows.append([name, *(_shown(figures, measure) for measure in measures)])
        return rows

    def caption(self) -> str:
        pairs = self["pairs"]
        unknown = f", {pairs['unknown']:,} with unknown terms" if pairs["unknown"] else ""
        return (
            f"{self['task']}: {pairs['ranked']:,} {self['evaluated_on']} pairs "
            f"({pairs['counted']:,} count for MRR{unknown}), {self['candidates']:,} candidates"
        )

    def __str__(self) -> str:
        return f"{self.caption()}\n{aligned(self.rows())}"

    def _repr_html_(self) -> str:
        rows = "".join(
            "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in row) + "</tr>"
            for tag, row in zip(["th", *["td"] * len(self.rows())], self.rows(), strict=False)
        )
        return f"<table><caption>{html.escape(self.caption())}</caption>{rows}</table>"


def _shown(figures: dict[str, Any], measure: str) -> str:
    if figures[measure] is None:
        return "-"
    interval = figures["confidence_intervals"][measure]
    margin = f" ±{(interval[1] - interval[0]) / 2:.3f}" if interval else ""
    return f"{figures[measure]:.3f}{margin}"


def aligned(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
