"""The trainers on one corpus, with the same settings and threads, and their MRR on test."""

import os
import subprocess
import sys

import numpy as np
from harness import ROOT, SPARK, header, manifest, parts, real, row, task_of, timed, work
from pyarrow import csv

from owl2vec_spark import embed, evaluate, read_ontology
from owl2vec_spark.config import Settings
from owl2vec_spark.data.arrays import with_columns
from owl2vec_spark.kernels import skipgram
from owl2vec_spark.runs.run import Run
from owl2vec_spark.spark.session import LazySession, Session, cores
from owl2vec_spark.training.fast import keep_chances
from owl2vec_spark.training.stream import CorpusStream
from owl2vec_spark.training.weights import Weights

JUDGES = [("cosine", "word"), ("cosine", "blend"), ("forest", "blend")]
# The forest takes minutes, so it judges one ontology.
JUDGED_BY_FOREST = "foodon"
ON_SPARK = LazySession(f"local[{cores()}]")


def _train(
    spark: Session, name: str, judges: list[tuple[str, str]], **options: object
) -> tuple[float, list[float]]:
    """Seconds of training, and the MRR of each scorer on its vector."""
    run, options = work(f"training/{name}"), options | {"task": task_of(name)}
    ontology = read_ontology(spark, real(name))
    scores = [
        evaluate(spark, ontology, run, scorer=scorer, vector=vector, **options)["mrr"]
        for scorer, vector in judges
    ]
    return manifest(run)["stages"]["train"]["seconds"], scores


def _compared(scores: list[float], base: list[float]) -> list[str]:
    return [f"{own:.3f} ({own / other:.2f})" for own, other in zip(scores, base, strict=True)]


def _operations(name: str) -> float:
    """Those of the kernel's three products in one training, without padding, from one epoch."""
    run, settings, random = Run(work(f"training/{name}")), Settings(), np.random.default_rng(0)
    corpus = CorpusStream.of((run / "corpus").read_table())
    size = len(vocabulary := (run / "vocabulary").read_table())
    vocabulary = with_columns(vocabulary, id=np.arange(size), count=corpus.counts(size))
    weights = Weights.initial(vocabulary, settings)
    keep, outputs = keep_chances(weights.counts, settings.sample), 0
    rows = weights.rows_by("id", size)
    for (bounds, tokens), order, _ in corpus.epoch(random):
        text = skipgram.lay_out(
            tokens, bounds, order, rows, keep[rows], settings.window, np.uint64(1)
        )
        places, steps = np.arange(len(text)), np.arange(0, len(text), skipgram.BLOCK)
        lowest = np.minimum.reduceat(places - text[:, 1], steps)
        highest = np.maximum.reduceat(places + text[:, 2], steps)
        outputs += (highest - lowest + 1 + skipgram.negatives_in_a_step(settings.negative)).sum()
    epochs = run.manifest()["counts"]["epochs"]
    return 3 * 2 * skipgram.BLOCK * settings.vector_size * epochs * float(outputs)


def gensim(*names: str) -> None:
    square = np.random.default_rng(0).random((3000, 3000), np.float32)
    rate = 2 * len(square) ** 3 / min(timed(lambda: square @ square) for _ in range(5))
    print(f"BLAS multiplies large matrices at {rate / 1e9:.0f} GFLOP/s.")
    header("Ontology", "Trainer", "Seconds", "Word cosine", "Blend cosine", "Forest", "Speed")
    for name in names or ("edam", "doid", "foodon", "go"):
        judges = JUDGES if name == JUDGED_BY_FOREST else JUDGES[:2]
        unjudged = [""] * (len(JUDGES) - len(judges))
        slow, base = _train(SPARK, name, judges, trainer="gensim")
        row(name, "gensim", f"{slow:.1f}", *_compared(base, base), *unjudged, "")
        seconds, scores = _train(SPARK, name, judges, trainer="fast")
        speed = f"{slow / seconds:.1f}x; {_operations(name) / seconds / rate:.0%} of BLAS"
        row(name, "fast", f"{seconds:.1f}", *_compared(scores, base), *unjudged, speed)


def ensmallen(name: str = "go") -> None:
    """Walks and skip-gram on the training graph, with as many tokens, before ours are thinned.

    OWL2VEC_ENSMALLEN is a Python that has ensmallen. Our evaluation scores its vectors too.
    """
    python, run = os.environ.get("OWL2VEC_ENSMALLEN", sys.executable), work(f"training/{name}")
    judges = [("cosine", "iri"), ("forest", "iri")]
    options = {"documents": "structure", "axiom_sentences": False, "walk_depth": 20}
    options |= {"max_walks": 4, "trees": 30, "evaluate_on": "valid"}
    _, scores = _train(SPARK, name, judges, **options, epochs=5)
    record, settings = manifest(run), Settings()
    seconds = sum(record["stages"][stage]["seconds"] for stage in ("corpus", "train"))
    edges = (Run(run) / "edges").read_table().select(["subject", "object"])
    csv.write_csv(
        edges, listed := work("training/edges.csv"), csv.WriteOptions(quoting_style="none")
    )
    tokens, vectors = record["counts"]["tokens"], work("training/ensmallen.txt")
    given = listed, vectors, tokens, 5, 21, settings.window, settings.negative
    line = [python, ROOT / "benchmarks/run_ensmallen.py", *map(str, given)]
    theirs, their_tokens = map(float, subprocess.check_output(line).split())
    _, base = _train(SPARK, name, judges, **options, epochs=0, pretrained=vectors)
    header("Program", "Tokens an epoch", "Seconds", "Times", "Cosine MRR", "Forest MRR")
    row("ensmallen", f"{their_tokens:,.0f}", f"{theirs:.1f}", "", *_compared(base, base))
    row(
        "ours", f"{tokens:,}", f"{seconds:.1f}", f"{theirs / seconds:.1f}", *_compared(scores, base)
    )


def distributed(*names: str) -> None:
    """The paper's settings on local Spark. Its forest has 50 trees here."""
    judges, options = [("cosine", "word"), ("forest", "word")], {"preset": "paper", "trees": 50}
    for trainer in ("fast", "distributed"):  # This compiles the kernels and starts the workers.
        embed(ON_SPARK, ROOT / "examples/toy.obo", work("warm", True), trainer=trainer, epochs=1)
    header("Ontology", "Trainer", "Seconds", "Times fast's", "Cosine MRR", "Forest MRR")
    for name in names or ("go",):
        fast, base = _train(ON_SPARK, name, judges, trainer="fast", **options)
        row(name, "fast", f"{fast:.1f}", "1.00", *_compared(base, base))
        for shards in (2, 8, 32):
            own = options | {"trainer": "distributed", "shards": shards}
            seconds, scores = _train(ON_SPARK, name, judges, **own)
            times = f"{seconds:.1f}", f"{seconds / fast:.2f}"
            row(name, f"{shards} shards", *times, *_compared(scores, base))


if __name__ == "__main__":
    parts(__doc__, gensim, ensmallen, distributed)
