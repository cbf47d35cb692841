"""`suggest` as a curator would use it."""

import random
from collections import defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from harness import SPARK, command, header, parts, real, row, work

from owl2vec_spark import embed, read_ontology, suggest
from owl2vec_spark.config import Settings
from owl2vec_spark.data import hierarchy
from owl2vec_spark.data.graph import OntologyGraph
from owl2vec_spark.pipeline.embedding import graph_of
from owl2vec_spark.spark.dataflow import Flow

TOP, MOST_TERMS = 50, 4000
Links = dict[str, set[str]]


def _graph(name: str) -> OntologyGraph:
    return graph_of(Flow(), read_ontology(SPARK, real(name)), Settings()).collect(Flow())


def _links(graph: OntologyGraph) -> tuple[Links, Links]:
    """The parents and the ancestors of each live term."""
    names, seeds = graph.nodes["name"].to_pylist(), np.flatnonzero(graph.nodes["seed"])
    parents = defaultdict(set)
    for child, parent in hierarchy.pairs(graph.links, "subclass"):
        parents[names[child]].add(names[parent])
    above = hierarchy.ancestors(graph, seeds).tolil().rows
    return parents, {names[s]: {names[a] for a in r} for s, r in zip(seeds, above, strict=True)}


def _score(title: str, table: pa.Table, answers: Links, ancestors: Links) -> None:
    """As `evaluate` ranks: other true ancestors are passed over. What is not listed is a miss."""
    lists = defaultdict(list)
    for line in table.to_pylist():
        lists[line["term"]].append(line)
    ranks, firsts = [], []
    for term, wanted in answers.items():
        listed = [line["suggestion"] for line in lists[term]]
        firsts.append((lists[term][0]["score"], listed[0] in wanted))
        for answer in wanted:
            rivals = [name for name in listed if name == answer or name not in ancestors[term]]
            ranks.append(rivals.index(answer) + 1 if answer in rivals else np.inf)
    found, (claimed, right) = np.array(ranks), np.array(firsts).T
    header("Trial", "Terms", "Pairs", "MRR", "Hits@1", "Hits@10")
    row(
        title, len(answers), len(found), (1 / found).mean(), *((found <= k).mean() for k in (1, 10))
    )
    header("Score of the first row", "Rows", "Mean score", "Share right")
    for low in np.arange(0, 1, 0.25):
        if (chosen := (claimed > low) & (claimed <= low + 0.25)).any():
            means = claimed[chosen].mean(), right[chosen].mean()
            row(f"{low} to {low + 0.25}", chosen.sum(), *means)


def removed(name: str = "go") -> None:
    """Delete 30% of an OBO file's is_a lines, and ask about a sample of the terms that lost one."""
    chance, thinned = random.Random(0), work(f"{name}-thinned.obo")
    lines = real(name).read_text().splitlines(keepends=True)
    thinned.write_text("".join(s for s in lines if s[:5] != "is_a:" or chance.random() >= 0.3))
    model = embed(SPARK, thinned, work(f"suggest/{name}-thinned"))
    (parents, ancestors), (_, left) = _links(_graph(name)), _links(model.graph)
    lost = [(term, gone) for term in sorted(left) if (gone := parents[term] - left[term])]
    answers = dict(chance.sample(lost, min(len(lost), MOST_TERMS)))
    _score(
        f"{name}, 30% removed",
        suggest(model, answers, top=TOP, lacks_parent=True),
        answers,
        ancestors,
    )


def future() -> None:
    """Fit on GO 2019, and place the terms that are new in 2021 from their label and definition."""
    model, later = embed(SPARK, real("go"), work("suggest/go")), _graph("go-2021")
    parents, ancestors = _links(later)
    old = set(model.graph.nodes["name"].to_pylist())
    live = set(model.table["iri"].to_pylist())
    texts = later.annotations.filter(pc.equal(later.annotations["role"], "definition"))
    definitions = dict(zip(texts["node"].to_pylist(), texts["text"].to_pylist(), strict=True))
    new = [
        (node["name"], node["label"], definitions.get(at, ""))
        for at, node in enumerate(later.nodes.to_pylist())
        if node["seed"] and node["name"] not in old
    ]
    answers = {label: known for iri, label, _ in new if (known := parents[iri] & live)}
    print(f"{len(new):,} terms are new, and {len(answers):,} have a parent that GO 2019 has.")
    table = suggest(model, new_terms=[term[1:] for term in new], top=TOP)
    _score("new in 2021", table, answers, {label: ancestors[iri] for iri, label, _ in new})


def everything(name: str = "go") -> None:
    """The command for every term, fitting included."""
    run = work(f"suggest/{name}")
    command("embed", "-i", real(name), "-o", run)
    seconds, peak = command("suggest", "--model", run, "-o", work(f"{name}-suggestions.csv"))
    header("Ontology", "Seconds", "Peak MB")
    row(name, f"{seconds:.0f}", peak)


if __name__ == "__main__":
    parts(__doc__, everything, removed, future)
