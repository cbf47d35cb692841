"""What a refresh costs, and what it keeps, beside training the new release from nothing."""

import dataclasses
import random
import re
from pathlib import Path

import numpy as np
from harness import SPARK, command, header, parts, real, row, work

from owl2vec_spark import OWL2VecModel, embed, refresh_store
from owl2vec_spark.config import Settings
from owl2vec_spark.data import hierarchy
from owl2vec_spark.data.arrays import to_matrix
from owl2vec_spark.data.graph import same_nodes
from owl2vec_spark.evaluation.ranking import Training, rank_all
from owl2vec_spark.evaluation.split import make_split
from owl2vec_spark.evaluation.truth import Truth
from owl2vec_spark.prediction.problem import Fitting, Problem
from owl2vec_spark.prediction.scorers.forest import fit_forest
from owl2vec_spark.prediction.tasks import TASKS, positives, without
from owl2vec_spark.refresh.changes import compare
from owl2vec_spark.refresh.neighbourhood import CHANGE_FLAGS
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Mapped
from owl2vec_spark.text.weighting import centred

COLUMNS = ("vector", "word_vector", "iri_vector")


class Downstream:
    """A store's first version, and a 50-tree forest that is fitted on it once."""

    def __init__(self, store: Path) -> None:
        self.old = OWL2VecModel.load(f"{store}@1")
        graph, settings = self.old.graph, Settings(trees=50)
        self.settings, self.task = settings, TASKS["subsumption"]
        self.split = make_split(graph, settings, {})
        truth = Truth.of(graph, self.split, settings)
        examples = truth.candidates, self.split.train, truth.negatives(0)
        problem = Problem(settings, graph, self._by_node(self.old), *examples)
        self.forest = fit_forest(Fitting(Flow(), settings, Mapped(problem))).value

    def _by_node(self, model: OWL2VecModel) -> np.ndarray:
        """A model's vector for each node of the first version, or zeros."""
        rows = np.append(model.rows, -1)[same_nodes(self.old.graph, model.graph)]
        return model.vectors[rows] * (rows >= 0)[:, None]

    def mrr(self, new: OWL2VecModel) -> str:
        """With the old vectors and the new, on test pairs that both releases assert."""
        graph, test = self.old.graph, self.split.test
        asserted = same_nodes(new.graph, graph)[positives(new.graph, self.task)]
        split = dataclasses.replace(self.split, test=without(test, without(test, asserted)))
        truth = Mapped(Truth.of(graph, split, self.settings))
        unlinked = dataclasses.replace(graph, links=graph.links[:0])
        training = Mapped(Training.of(unlinked, np.arange(len(graph.nodes)), self.task))

        def by(vectors: np.ndarray) -> float:
            forest = {"forest": Mapped(dataclasses.replace(self.forest, vectors=vectors))}
            ranks = Flow().collect(rank_all(Flow(), truth, training, forest, None)["together"])
            return (1 / np.array(ranks["rank"])).mean()

        before, after = by(self.forest.vectors), by(self._by_node(new))
        return f"{after:.3f} / {before:.3f} = {after / before:.2f}"

    def compare(self, title: str, store: Path, release: Path) -> None:
        new, fresh = OWL2VecModel.load(store), embed(SPARK, release, work("fresh", fresh=True))
        changes = compare(Flow(), self.old.parts, self.old.dataset("embeddings"), new.parts)
        terms = Flow().collect(changes.present)
        nodes, flags = np.array(terms["node"]), {it: np.array(terms[it]) for it in CHANGE_FLAGS}
        unchanged, added = nodes[~np.any(list(flags.values()), axis=0)], nodes[flags["added"]]
        old_rows = self.old.rows[same_nodes(new.graph, self.old.graph)[unchanged]]
        rows = new.rows[unchanged]
        cosines, placed = [], []
        for column in COLUMNS:
            before, after, rival = (
                centred(to_matrix(model.table[column])) for model in (self.old, new, fresh)
            )
            products = before[old_rows] * after[rows]
            cosines.append(f"{np.median(products.sum(axis=1)):.4f}")
            own, full = (_parent_mrr(new, added, vectors) for vectors in (after, rival))
            placed.append(f"{own:.3f} / {full:.3f} = {own / full:.2f}")
        seconds, slow = (model.manifest["stages"]["train"]["seconds"] for model in (new, fresh))
        row(
            title,
            f"{changes.share:.1%}, {len(added):,} new",
            f"{new.manifest['refresh']['training']}, {seconds:.1f} s against {slow:.1f} s",
            ", ".join(cosines),
            self.mrr(new),
            "; ".join(placed),
        )


def _parent_mrr(model: OWL2VecModel, added: np.ndarray, vectors: np.ndarray) -> float:
    """How near, by cosine, the new terms lie to their parents."""
    pairs = hierarchy.pairs(model.graph.links, "subclass")
    pairs = model.rows[pairs[np.isin(pairs[:, 0], added)]]
    heads, tails = pairs[(pairs >= 0).all(axis=1)].T
    scores, at = vectors[heads] @ vectors.T, np.arange(len(heads))
    scores[at, heads] = -1
    return float((1 / (scores >= scores[at, tails][:, None]).sum(axis=1)).mean())


def _header() -> None:
    each = f" ({', '.join(COLUMNS)})"
    header("Refresh", "Changed", "Training", "Cosine" + each, "Old forest", "New terms" + each)


def releases() -> None:
    _header()
    for old, new in (("edam-1.24", "edam"), ("go", "go-2021")):
        store = work(f"stores/{old}", fresh=True)
        refresh_store(SPARK, real(old), store)
        refresh_store(SPARK, real(new), store, force=True)
        Downstream(store).compare(f"{old} to {new}", store, real(new))
        print("Gates:", OWL2VecModel.load(store).manifest["refresh"]["forced"] or "passed")
    seconds, _ = command("refresh", "-i", real(new), "-o", store)
    print(f"With nothing changed, the command takes {seconds:.1f} s.")


def _made_releases(count: int) -> list[Path]:
    """GO, changed by 1% each time: 0.5% of it is added, 0.25% relabelled and 0.25% moved.

    The added terms are real leaves, which the earlier releases go without.
    """
    text, chance = real("go").read_text(), random.Random(0)
    head, *stanzas = re.split(r"(?=^\[(?:Term|Typedef)\])", text, flags=re.M)
    terms = {re.search(r"^id: (\S+)", stanza, re.M)[1]: stanza for stanza in stanzas}
    live = [name for name, stanza in terms.items() if "\nis_a: GO:" in stanza]
    cited = set(re.findall(r"^(?!id:|def:|synonym:|comment:)\w+: .*?(GO:\d+)", text, re.M))
    step = len(live) // 400
    waiting = chance.sample([name for name in live if name not in cited], 2 * step * count)
    editable, paths = sorted(set(live) - set(waiting)), []
    for number in range(count + 1):
        absent = set(waiting[2 * step * number :])
        paths.append(work(f"releases/{number}.obo"))
        paths[-1].write_text(head + "".join(s for name, s in terms.items() if name not in absent))
        for at, name in enumerate(chance.sample(editable, 2 * step)):
            parent = re.search(r"^is_a: (\S+).*", terms[name], re.M)
            if at % 2 and (above := re.search(r"^is_a: .*", terms[parent[1]], re.M)):
                terms[name] = terms[name].replace(parent[0], above[0])
            else:
                terms[name] = terms[name].replace("\nname: ", "\nname: cellular ")
    return paths


def series() -> None:
    """One small refresh, and twelve in a row, each compared with the first version."""
    first, *later = _made_releases(12)
    store = work("stores/series", fresh=True)
    refresh_store(SPARK, first, store)
    downstream = Downstream(store)
    _header()
    for number, release in enumerate(later, 1):
        refresh_store(SPARK, release, store)
        if number in (1, 12):
            downstream.compare(f"GO, {number} x 1%", store, release)


if __name__ == "__main__":
    parts(__doc__, releases, series)
