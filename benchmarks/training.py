"""The trainers on one corpus, with the same settings and threads, and their MRR on test."""

import numpy as np
from harness import SPARK, header, manifest, parts, real, row, task_of, timed, work

from owl2vec_spark import evaluate
from owl2vec_spark.config import Settings
from owl2vec_spark.kernels import skipgram
from owl2vec_spark.runs.run import Run
from owl2vec_spark.training.fast import TOKENS_IN_A_BATCH, SkipGram
from owl2vec_spark.training.stream import CorpusStream
from owl2vec_spark.training.weights import Weights

# The forest takes minutes, so it judges one ontology.
JUDGED_BY_FOREST = "foodon"


def _train(name: str, **options: object) -> tuple[float, list[float]]:
    """Seconds of training, and the MRR of word cosine, blend cosine and perhaps the forest."""
    run = work(f"training/{name}")
    judges = [("cosine", "word"), ("cosine", "blend"), ("forest", "blend")]
    scores = [
        evaluate(SPARK, real(name), run, task=task_of(name), scorer=s, vector=v, **options)["mrr"]
        for s, v in judges[: 3 if name == JUDGED_BY_FOREST else 2]
    ]
    return manifest(run)["stages"]["train"]["seconds"], scores


def _compared(scores: list[float], base: list[float]) -> list[str]:
    cells = [f"{own:.3f} ({own / other:.2f})" for own, other in zip(scores, base, strict=True)]
    return [*cells, ""][:3]


def _operations(name: str) -> float:
    """Those of the kernel's three products in one training, without padding, from one epoch."""
    run, settings, random = Run(work(f"training/{name}")), Settings(), np.random.default_rng(0)
    corpus, vocabulary = CorpusStream(run / "corpus"), (run / "vocabulary").read_table()
    weights = Weights.initial(vocabulary, corpus.counts(len(vocabulary)), settings)
    keep, outputs = SkipGram.of(weights, settings).keep, 0
    for (bounds, tokens), order, _ in corpus.epoch(weights.rows, random, TOKENS_IN_A_BATCH):
        text = skipgram.lay_out(tokens, bounds, order, keep, settings.window, np.uint64(1))
        places, steps = np.arange(len(text)), np.arange(0, len(text), skipgram.BLOCK)
        lowest = np.minimum.reduceat(places - text[:, 1], steps)
        highest = np.maximum.reduceat(places + text[:, 2], steps)
        outputs += (highest - lowest + 1 + skipgram.negatives_in_a_step(settings.negative)).sum()
    return 3 * 2 * skipgram.BLOCK * settings.vector_size * corpus.epochs(settings) * float(outputs)


def gensim(*names: str) -> None:
    square = np.random.default_rng(0).random((3000, 3000), np.float32)
    rate = 2 * len(square) ** 3 / min(timed(lambda: square @ square) for _ in range(5))
    print(f"BLAS multiplies large matrices at {rate / 1e9:.0f} GFLOP/s.")
    header("Ontology", "Trainer", "Seconds", "Word cosine", "Blend cosine", "Forest", "Speed")
    for name in names or ("edam", "doid", "foodon", "go"):
        slow, base = _train(name, trainer="gensim")
        row(name, "gensim", f"{slow:.1f}", *_compared(base, base), "")
        seconds, scores = _train(name)
        speed = f"{slow / seconds:.1f}x; {_operations(name) / seconds / rate:.0%} of BLAS"
        row(name, "fast", f"{seconds:.1f}", *_compared(scores, base), speed)


def distributed(*names: str) -> None:
    header("Ontology", "Shards", "Seconds", "Word cosine", "Blend cosine", "Forest")
    for name in names or ("foodon", "go"):
        seconds, base = _train(name)
        row(name, "fast", f"{seconds:.1f}", *_compared(base, base))
        for shards in (2, 8, 32):
            seconds, scores = _train(name, trainer="distributed", shards=shards)
            row(name, shards, f"{seconds:.1f}", *_compared(scores, base))


if __name__ == "__main__":
    parts(__doc__, gensim, distributed)
