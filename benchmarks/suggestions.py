"""`suggest` as a curator would use it."""

import random
from collections import Counter, defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from harness import SPARK, command, header, parts, real, row, work

from owl2vec_spark import OWL2VecModel, embed, read_ontology, suggest
from owl2vec_spark.config import Settings
from owl2vec_spark.data import hierarchy
from owl2vec_spark.data.graph import OntologyGraph
from owl2vec_spark.data.terms import definitions_of
from owl2vec_spark.pipeline.embedding import graph_of
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.suggestions.sheets import EXISTS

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


def _by_term(table: pa.Table) -> dict[str, list[dict]]:
    lists = defaultdict(list)
    for line in table.select(["term", "suggestion", "score"]).to_pylist():
        lists[line["term"]].append(line)
    return lists


def _calibration(title: str, lists: dict[str, list[dict]], answers: Links) -> None:
    """The first rows, in four bins of their scores. A row is right if it is a direct parent."""
    firsts = [
        (it[0]["score"], it[0]["suggestion"] in answers.get(t, ())) for t, it in lists.items()
    ]
    (claimed, right), gap = np.array(firsts).T, 0.0
    header(f"{title}: first rows scored", "Rows", "Mean score", "Share right")
    for low in np.arange(0, 1, 0.25):
        if (chosen := np.minimum(claimed // 0.25, 3) == low * 4).any():
            means = claimed[chosen].mean(), right[chosen].mean()
            gap += abs(means[0] - means[1]) * chosen.mean()
            row(f"{low} to {low + 0.25}", chosen.sum(), *means)
    print(f"\nThe gap, weighted by count, is {gap:.3f}.")


def _score(title: str, table: pa.Table, answers: Links, ancestors: Links) -> None:
    """As `evaluate` ranks: other true ancestors are passed over. What is not listed is a miss."""
    lists, ranks = _by_term(table), []
    for term, wanted in answers.items():
        listed = [line["suggestion"] for line in lists[term]]
        for answer in wanted:
            rivals = [name for name in listed if name == answer or name not in ancestors[term]]
            ranks.append(rivals.index(answer) + 1 if answer in rivals else np.inf)
    found = np.array(ranks)
    header("Trial", "Terms", "Pairs", "MRR", "Hits@1", "Hits@10")
    hits = ((found <= k).mean() for k in (1, 10))
    row(title, len(answers), len(found), (1 / found).mean(), *hits)
    _calibration(title, {term: lists[term] for term in answers}, answers)


def _model(name: str) -> OWL2VecModel:
    return embed(SPARK, real(name), work(f"suggest/{name}"))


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

    every = dict(chance.sample([(t, parents[t] - left[t]) for t in sorted(left)], len(answers)))
    _calibration("Any term, not said to lack one", _by_term(suggest(model, every, top=1)), every)


def future(old: str = "go", new: str = "go-2021", between: str = "") -> None:
    """Place a later release's new terms from their label and definition. With a release `between`,
    those that it lacks are also scored on their own."""
    model, later = _model(old), _graph(new)
    (parents, ancestors), live = _links(later), set(model.table["iri"].to_pylist())
    nodes = np.flatnonzero(later.nodes["seed"])
    columns = (
        *later.nodes.take(nodes).select(["name", "label"]).columns,
        definitions_of(later, nodes),
    )
    terms, table = list(zip(*(it.to_pylist() for it in columns), strict=True)), None
    for since in filter(None, (old, between)):
        names = set(_graph(since).nodes["name"].to_pylist())
        terms = [term for term in terms if term[0] not in names]
        answers = {label: known for iri, label, _ in terms if (known := parents[iri] & live)}
        print(f"\n{len(terms):,} terms are new, and {len(answers):,} have a parent in {old}.")
        table = table or suggest(model, new_terms=[term[1:] for term in terms], top=TOP)
        placed = table.filter(pc.not_equal(table["relation"], EXISTS))
        _score(
            f"new since {since}", placed, answers, {term[1]: ancestors[term[0]] for term in terms}
        )


def nonsense(*names: str) -> None:
    """Made-up words, and words from other fields, before an ontology's commonest last words."""
    strays = "Zxqv", "Pizza topping", "Blorpish", "Umbrella", "Sofa cushion", "Tuesday wombat"
    header("Ontology", "Labels", "Median score", "Highest", "Its label")
    for name in names or ("edam", "go", "doid"):
        model = _model(name)
        nouns = Counter(label.split()[-1] for label in model.table["label"].to_pylist())
        labels = [f"{stray} {noun}" for stray in strays for noun, _ in nouns.most_common(12)]
        rows = suggest(model, new_terms=labels, top=1, min_score=0)
        row(name, len(labels), np.median(rows["score"]), rows["score"][0].as_py(), rows["term"][0])


def added(old: str = "go", new: str = "go-2021") -> None:
    """How many of the best rows overall a later release has."""
    (parents, ancestors), table = _links(_graph(new)), suggest(_model(old), top=3)
    best = table.sort_by([("score", "descending")])[:100].to_pylist()
    found = (
        sum(r["suggestion"] in it.get(r["term"], ()) for r in best) for it in (parents, ancestors)
    )
    header("Rows", "Mean score", "Direct parents later", "Ancestors later")
    row(len(best), np.mean([line["score"] for line in best]), *found)
    _calibration("Every term", _by_term(table), parents)


def speed(name: str = "go-owl") -> None:
    """Whole commands."""
    run, terms = work(f"suggest/{name}"), work("terms.txt")
    terms.write_text("\n".join(_model(name).table["iri"].to_pylist()[1000:1010]))
    header("`suggest`", "Seconds", "Peak MB")
    for title, flags in {
        "Ten terms, the first time": ("--terms", terms),
        "Ten terms, later": ("--terms", terms),
        "Every term, later": (),
        "A new term, the first time": ("--label", "turnip binding"),
        "A new term, later": ("--label", "carrot transport"),
    }.items():
        seconds, peak = command("suggest", "--model", run, "-o", work("suggestions.csv"), *flags)
        row(title, f"{seconds:.1f}", peak)


if __name__ == "__main__":
    parts(__doc__, speed, removed, future, nonsense, added)
