"""Reasons to hold a release back. An OBO file that is cut between stanzas parses cleanly."""

from typing import Any

import pyarrow as pa

from owl2vec_spark.data.namespaces import contract
from owl2vec_spark.refresh.changes import Changes
from owl2vec_spark.refresh.quality import Quality
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Dataset, Part

MOST_VANISHED = 0.01
MOST_AXIOMS_GONE = 0.10
LEAST_QUALITY, MOST_QUALITY_LOST = 0.55, 0.10


def check_release(flow: Flow, changes: Changes, prefixes: dict[str, str]) -> list[str]:
    def examples(terms: Dataset) -> str:
        return ", ".join(contract(iri, prefixes) for iri in first_iris(flow, terms, 3))

    counts, reasons = changes.counts, []
    if counts["vanished"] > MOST_VANISHED * counts["terms"]:
        reasons.append(
            f"{counts['vanished']:,} of {counts['terms']:,} terms vanished without being "
            f"obsoleted or merged, such as {examples(changes.vanished)}"
        )
    if counts["dangling"]:
        reasons.append(
            f"references to {counts['dangling']:,} terms newly dangle, "
            f"such as {examples(changes.dangling)}"
        )
    if counts["axioms_gone"] > MOST_AXIOMS_GONE * counts["axioms"]:
        reasons.append(f"{counts['axioms_gone']:,} of {counts['axioms']:,} axioms are gone")
    return reasons


def check_vectors(quality: Quality, earlier: float | None) -> list[str]:
    if not quality.finite:
        return ["some vectors are not finite"]
    least = LEAST_QUALITY if earlier is None else earlier - MOST_QUALITY_LOST
    if (score := quality.score) is not None and score < least:
        return [f"the vectors score {score:.2f} on the quality probe, and {least:.2f} is needed"]
    return []


def first_iris(flow: Flow, terms: Dataset, most: int) -> list[str]:
    """The IRIs that sort first. No more than these reach the driver."""
    some = flow.step(_first, {"terms": terms.select("iri")}, most=most)["terms"]
    first = flow.step(_first, {"terms": some}, parts=[0], most=most)["terms"]
    return flow.collect(first)["iri"].to_pylist()


def _first(part: Part, terms: pa.Table, most: int) -> dict[str, Any]:
    return {"terms": part.to(terms.sort_by("iri")[:most], 0)}
