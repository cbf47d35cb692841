"""The joined vector beside its controls, and `search`. MiniLM needs the `sentences` extra."""

import csv
import dataclasses
import importlib.util
import os
from unittest import mock

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from harness import (
    SPARK,
    command,
    header,
    manifest,
    ontologies,
    parts,
    real,
    row,
    task_of,
    timed,
    work,
)
from sklearn.feature_extraction.text import TfidfVectorizer

from owl2vec_spark import OWL2VecModel, embed, evaluate
from owl2vec_spark.encoder import examples
from owl2vec_spark.encoder.sentences import sentence_vectors
from owl2vec_spark.encoder.training import learn
from owl2vec_spark.model import joined, space
from owl2vec_spark.prediction.problem import Problem
from owl2vec_spark.prediction.scorers.baselines import Cosine

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
HAS_EXTRA = bool(importlib.util.find_spec("sentence_transformers"))
NAMES = ("helis", "foodon", "go", "doid")
UNTRAINED = {"alpha": 1e-7, "min_alpha": 1e-8, "epochs": 1}


def _cosine(name: str, *patches: object, folder: str = "", **options: object) -> float:
    """A patched stage is not known by its key, so the stages after training are made anew."""
    run = work(f"vectors/{name}{folder}")
    for stage in ("encoder", "embeddings", "ranks"):
        for file in (run / stage).glob("*"):
            os.remove(file)
    for patch in patches:
        patch.start()
    try:
        return evaluate(SPARK, real(name), run, task=task_of(name), scorer="cosine", **options)[
            "mrr"
        ]
    finally:
        mock.patch.stopall()


def _of_labels(encode: object) -> object:
    """Makes the cosine scorer use other vectors, of the labels alone."""
    original = Cosine.__init__

    def init(self: Cosine, problem: Problem) -> None:
        seeds = np.flatnonzero(problem.graph.nodes["seed"])
        own = encode(problem.graph.nodes["label"].take(seeds))
        if isinstance(own, np.ndarray):
            (vectors := np.zeros((len(problem.graph.nodes), own.shape[1]), "f4"))[seeds] = own
            return original(
                self, dataclasses.replace(problem, vectors=problem.vectors._replace(vector=vectors))
            )
        offered = own[np.searchsorted(seeds, problem.candidates)].T.tocsr()
        self.scores = lambda heads: (own[np.searchsorted(seeds, heads)] @ offered).toarray()

    return mock.patch.object(Cosine, "__init__", init)


def _tf_idf(texts: pa.ChunkedArray) -> object:
    return TfidfVectorizer(dtype=np.float32).fit_transform(texts.to_pylist())


def controls(*names: str) -> None:
    """Cosine MRR on test."""
    names = names or NAMES

    def no_encoder() -> object:
        return mock.patch.object(examples, "learn", lambda pairs, seed, *_: learn(pairs, seed, 0))

    variants = {
        "Both parts trained (the default)": lambda n: _cosine(n),
        "Without the identity": lambda n: _cosine(n, mock.patch.object(space, "_IDENTITY", 0)),
        "Contrastive alone": lambda n: _cosine(n, mock.patch.object(joined, "_SKIP_GRAM", 0)),
        "Skip-gram trained, encoder untrained": lambda n: _cosine(n, no_encoder()),
        "Neither trained": lambda n: _cosine(n, no_encoder(), folder="-untrained", **UNTRAINED),
        "Skip-gram alone (`blend`)": lambda n: _cosine(n, vector="blend"),
        "TF-IDF of labels": lambda n: _cosine(n, _of_labels(_tf_idf), vector="blend"),
    }
    if HAS_EXTRA:
        labels = lambda texts: sentence_vectors(MINILM, texts)  # noqa: E731
        variants["MiniLM of labels"] = lambda n: _cosine(n, _of_labels(labels), vector="blend")
    header("Vector", *names)
    for variant, measure in variants.items():
        row(variant, *map(measure, names))


def sentences(*names: str) -> None:
    """Cosine MRR on test with MiniLM joined in."""
    header("Ontology", "Default", "With MiniLM", "Seconds for its vectors")
    for name in names or ("doid",):
        scores = _cosine(name), _cosine(name, sentence_model=MINILM)
        row(
            name,
            *scores,
            f"{manifest(work(f'vectors/{name}'))['stages']['vectors']['seconds']:.0f}",
        )


def mentions() -> None:
    """The share of disease mentions whose term is first, and in the first ten."""
    model = embed(SPARK, real("doid"), work("vectors/doid-whole"))
    with open(ontologies() / "uses/diseases/mentions.tsv") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    texts, answers = [it["text"] for it in rows], [model.terms.resolve(it["term"]) for it in rows]
    is_test, names = np.array([it["part"] == "test" for it in rows]), model.names

    def by_names(scores: np.ndarray) -> np.ndarray:
        best = np.zeros((len(model.rows), len(texts)))
        np.maximum.at(best, names.nodes, scores.T)
        return (best >= best[answers, np.arange(len(texts))]).sum(axis=0)

    def by_search(own: OWL2VecModel) -> np.ndarray:
        found = (own.names.search(pa.array([text]), 10)["node"] for text in texts)
        return np.array(
            [pc.index(it, n).as_py() % 99 + 1 for it, n in zip(found, answers, strict=True)]
        )

    spelt = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3)).fit(
        listed := names.texts.to_pylist()
    )
    ranks = {"`search`": by_search(model)}
    ranks["Character TF-IDF"] = by_names(
        (spelt.transform(texts) @ spelt.transform(listed).T).toarray()
    )
    with mock.patch.object(examples, "learn", lambda pairs, seed, *_: learn(pairs, seed, 0)):
        ranks["Untrained encoder"] = by_search(
            embed(SPARK, real("doid"), work("vectors/doid-raw"), epochs=1)
        )
    if HAS_EXTRA:
        asked, offered = (sentence_vectors(MINILM, it) for it in (pa.array(texts), names.texts))
        ranks["MiniLM"] = by_names(asked @ offered.T)
        both = embed(SPARK, real("doid"), work("vectors/doid-minilm"), sentence_model=MINILM)
        ranks["`search` with MiniLM"] = by_search(both)
    header("Method", "Test: first", "In ten", "All: first", "In ten")
    for method, own in ranks.items():
        row(method, *((own[part] <= k).mean() for part in (is_test, slice(None)) for k in (1, 10)))


def speed(*names: str) -> None:
    header("Ontology", "Encoder, s", "A query as a command, s", "500, s", "On a loaded model, ms")
    for name in names or ("foodon", "go"):
        model = embed(SPARK, real(name), run := work(f"vectors/{name}-whole"))
        texts = [
            f"{it[:-1]} kind" for it in model.table["label"].to_pylist()[:: len(model) // 500]
        ][:500]
        (asked := work("vectors/texts.txt")).write_text("\n".join(texts))
        one, many = (
            min(command("search", "--model", run, *words)[0] for _ in range(3))
            for words in (("--text", texts[9]), ("--texts", asked))
        )
        loaded = np.median([timed(lambda t=it, m=model: m.search(t)) for it in texts[:50]])
        stage = manifest(run)["stages"]["encoder"]["seconds"]
        row(name, f"{stage:.1f}", f"{one:.2f}", f"{many:.1f}", f"{1000 * loaded:.0f}")


if __name__ == "__main__":
    parts(__doc__, controls, sentences, mentions, speed)
