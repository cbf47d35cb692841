"""The whole `embed` command with default settings.

`reference` runs the shell command in OWL2VEC_REFERENCE, with {input} and {output} filled in.
"""

import os
import shlex
import sys

from harness import ROOT, command, header, manifest, parts, real, row, work

STAGES = ("read", "project", "corpus", "encoder", "train", "vectors")


def _embed(source: object) -> tuple[float, int, dict]:
    run = work("embed", fresh=True)
    return *command("embed", "-i", source, "-o", run), manifest(run)


def _compile_kernels() -> None:
    _embed(ROOT / "examples/kitchen.ttl")


def reference(name: str = "foodon") -> None:
    """Three runs of ours, and then one of the authors' code with its shipped settings."""
    if not (template := os.environ.get("OWL2VEC_REFERENCE")):
        sys.exit("Set OWL2VEC_REFERENCE to the command that runs the authors' code.")
    _compile_kernels()
    ours = sorted(_embed(real(name))[:2] for _ in range(3))
    places = {"input": real(name), "output": work("reference-vectors")}
    line = template.format(**{key: shlex.quote(str(path)) for key, path in places.items()})
    seconds, peak = command(line, before=("sh", "-c"))
    header("Program", "Seconds", "Peak MB", "Times the median of ours")
    row("owl2vec-spark", ", ".join(f"{s:.1f}" for s, _ in ours), ours[1][1], 1)
    row("reference", f"{seconds:.0f}", peak, f"{seconds / ours[1][0]:.1f}")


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
    parts(__doc__, stages, reference)
