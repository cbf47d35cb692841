"""MRR on test, against every class."""

from harness import SPARK, header, parts, real, row, task_of, work

from owl2vec_spark import ablate, embed, evaluate
from owl2vec_spark.evaluation.metrics import Metrics

PAPERS = ("helis", "foodon", "go")
HITS = ("hits_at_1", "hits_at_5", "hits_at_10")


def _evaluate(name: str, **options: object) -> Metrics:
    run = work(f"accuracy/{name}-{options.get('preset', 'default')}")
    return evaluate(SPARK, real(name), run, task=task_of(name), **options)


def _seconds(metrics: Metrics) -> str:
    return f"{metrics['seconds']['fit']:.0f} + {metrics['seconds']['rank']:.0f}"


def paper(*names: str) -> None:
    """The paper's settings and forest."""
    header("Ontology", "paper MRR", "95%", *HITS, "MRR", "Test pairs", "Fit + rank, s")
    for name in names or PAPERS:
        m = _evaluate(name, preset=f"paper-{name}")
        interval = "{:.3f} to {:.3f}".format(*m["confidence_intervals"]["paper_mrr"])
        hits = (m[f"paper_{k}"] for k in HITS)
        row(name, m["paper_mrr"], interval, *hits, m["mrr"], m["pairs"]["test"], _seconds(m))


def ablation(*names: str) -> None:
    """One change at a time from the paper's settings. Pretraining is on GO."""
    words = work("go-tokens.bin")
    embed(SPARK, real("go"), work("suggest/go")).export(words, vector="tokens")
    for name in names or PAPERS[:2]:
        options = {"preset": "paper", "trees": 50, "pretrained": words}
        if name == "helis":
            options |= {"preset": "paper-helis", "reasoner": "hermit"}
        print(f"\n{name}\n{ablate(SPARK, real(name), work(f'ablation/{name}'), **options)}")


def _scored(names: tuple[str, ...], scorer: str, prefix: str) -> None:
    measure = f"{prefix}mrr"
    header("Ontology", f"{scorer} {measure}", "95%", *HITS, "lexical", "cosine", "Fit + rank, s")
    for name in names:
        m = _evaluate(name, scorer=scorer)
        interval = "{:.3f} to {:.3f}".format(*m["confidence_intervals"][measure])
        baselines = (m["baselines"][baseline][measure] for baseline in ("lexical", "cosine"))
        row(name, m[measure], interval, *(m[prefix + k] for k in HITS), *baselines, _seconds(m))


def ranker(*names: str) -> None:
    """Default settings."""
    _scored(names or (*PAPERS, "edam"), "ranker", "")


def forest(*names: str) -> None:
    """Default vectors under the paper's forest."""
    _scored(names or PAPERS, "forest", "paper_")


def unseen(*names: str) -> None:
    """Ontologies that had no part in choosing the ranker's settings for known terms."""
    _scored(names or ("doid", "om"), "ranker", "")


def features(*names: str) -> None:
    """Where the ranker's gain comes from."""
    header("Ontology", "Features", "MRR", *HITS)
    for name in names or PAPERS[1:]:
        for groups in ("graph,ids,text", "vector"):
            metrics = _evaluate(name, features=groups)
            row(name, groups, metrics["mrr"], *(metrics[k] for k in HITS))


if __name__ == "__main__":
    parts(__doc__, paper, ranker, forest, unseen, features, ablation)
