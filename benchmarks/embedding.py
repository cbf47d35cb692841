"""The whole `embed` command with default settings.

`reference` runs the shell command in OWL2VEC_REFERENCE, with {input} and {output} filled in.
`earlier` runs the checkout in OWL2VEC_EARLIER.
"""

import math
import os
import shlex
import sys
from collections.abc import Iterable
from statistics import median, median_low
from typing import Any

from harness import ROOT, ROUNDS, command, header, manifest, ontologies, parts, real, row, work

STAGES = ("read", "project", "corpus", "encoder", "train", "vectors")
# The authors' defaults make this many tokens of FoodOn, and train for ten epochs.
THEIR_TOKENS = 9_700_000
AS_THEIRS = ("--negative", 25, "--alpha", 0.025, "--sample", 0.001)


def _embed(source: object, *flags: object, **options: Any) -> tuple[float, int, dict]:
    run = work("embed", fresh=True)
    return *command("embed", "-i", source, "-o", run, *flags, **options), manifest(run)


def _compile_kernels() -> None:
    _embed(ROOT / "examples/kitchen.ttl")


def reference() -> None:
    """The authors' code on FoodOn with its shipped settings, and ours twice before it and after."""
    if not (template := os.environ.get("OWL2VEC_REFERENCE")):
        sys.exit("Set OWL2VEC_REFERENCE to the command that runs the authors' code.")
    source = real("foodon")
    tokens = _embed(source)[2]["counts"]["tokens"]
    equal = (*AS_THEIRS, "--epochs", math.ceil(10 * THEIR_TOKENS / tokens))

    def ours() -> list[list[tuple]]:
        return [[_embed(source, *flags)[:2] for flags in ((), equal)] for _ in range(2)]

    runs, places = ours(), {"input": source, "output": work("reference-vectors")}
    line = template.format(**{key: shlex.quote(str(path)) for key, path in places.items()})
    theirs, peak = command(line, before=("sh", "-c"))
    header("Program", "Seconds", "Peak MB", "Theirs as a multiple of the median")
    row("reference", f"{theirs:.0f}", peak, 1)
    titles = "default settings", " ".join(map(str, equal))
    for title, own in zip(titles, zip(*runs, *ours(), strict=True), strict=True):
        seconds, peaks = zip(*own, strict=True)
        row(title, _listed(seconds), max(peaks), f"{theirs / median(seconds):.0f}")


def earlier(*names: str) -> None:
    """This release and an earlier one in turn."""
    checkout = os.environ.get("OWL2VEC_EARLIER") or sys.exit("Set OWL2VEC_EARLIER to a checkout.")
    old = ("env", "-C", checkout, f"PYTHONPATH={checkout}", sys.executable, "-m", "owl2vec_spark")
    for before in ((), old):
        _embed(ROOT / "examples/kitchen.ttl", before=before)
    header("Ontology", "Seconds", "The earlier release", "Ratio of the medians", "Peak MB", *STAGES)
    for name in names or ("pizza", "doid", "foodon", "go-owl"):
        source = ontologies() / "wild/pizza.owl" if name == "pizza" else real(name)
        runs = [(_embed(source), _embed(source, before=old)[0]) for _ in range(ROUNDS)]
        own, theirs = [it[0] for it, _ in runs], [it for _, it in runs]
        _, peak, record = runs[own.index(median_low(own))][0]
        stages = (f"{record['stages'][stage]['seconds']:.1f}" for stage in STAGES)
        row(
            name,
            _listed(own),
            _listed(theirs),
            f"{median(theirs) / median(own):.2f}",
            peak,
            *stages,
        )


def _listed(seconds: Iterable[float]) -> str:
    return ", ".join(f"{it:.1f}" for it in seconds)


def _stage_header() -> None:
    header("Ontology", "Entities", "Tokens", "Seconds", "Peak MB", *STAGES)


def _stage_row(title: str, seconds: float, peak: int, record: dict) -> None:
    stages = [record["stages"][stage] for stage in STAGES]
    cells = [
        f"{s['seconds']:.1f} s" + (f", {mb:,} MB" if (mb := s.get("peak_memory_mb")) else "")
        for s in stages
    ]
    sizes = (f"{record['counts'][count]:,}" for count in ("entities", "tokens"))
    row(title, *sizes, f"{seconds:.1f}", f"{peak:,}", *cells)


def stages(*names: str) -> None:
    _compile_kernels()
    _stage_header()
    for name in names or ("helis", "foodon", "doid", "go", "go-owl"):
        _stage_row(name, *_embed(real(name)))


if __name__ == "__main__":
    parts(__doc__, stages, earlier, reference)
