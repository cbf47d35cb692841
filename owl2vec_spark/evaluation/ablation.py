"""The paper's ablation: one evaluation for each change of a single setting."""

from typing import Any

from owl2vec_spark.config import Settings
from owl2vec_spark.errors import InputError, OWL2VecError
from owl2vec_spark.evaluation.experiment import evaluate_with
from owl2vec_spark.evaluation.metrics import aligned
from owl2vec_spark.ontology import read_ontology
from owl2vec_spark.pipeline.embedding import Place
from owl2vec_spark.progress import log
from owl2vec_spark.runs.run import Run
from owl2vec_spark.spark.session import Session
from owl2vec_spark.storage.location import Location

SUMMARY = "ablation.json"
_BOTH = ("structure", "lexical")
_FIGURES = ("paper_mrr", "paper_hits_at_1", "paper_hits_at_5", "paper_hits_at_10", "mrr")


def variants(given: Settings) -> dict[str, Settings]:
    """The base has no reasoner or pretrained model: the given ones are variants of it."""
    base = given.replace(reasoner="none", pretrained=None, epochs=given.epochs or None)
    changes: dict[str, dict[str, Any]] = {
        "base": {},
        "structure-iri": {"documents": ["structure"], "vector": "iri"},
        **{f"lexical-{v}": {"documents": _BOTH, "vector": v} for v in ("iri", "word", "both")},
        **{
            f"combined-{way}": {"documents": (*_BOTH, "combined"), "combined": way}
            for way in ("random", "all")
        },
        **{f"walker-{walker}": {"walker": walker} for walker in ("random", "wl")},
        **{f"depth-{depth}": {"walk_depth": depth} for depth in (2, 3, 4)},
        **{f"graph-{graph}": {"graph": graph} for graph in ("projection", "mapping")},
        "no-axiom-sentences": {"axiom_sentences": False},
        f"reasoner-{given.reasoner}": {"reasoner": given.reasoner},
        "pretrained": {"pretrained": given.pretrained, "epochs": given.epochs},
    }
    distinct: dict[Settings, str] = {}
    for name, change in changes.items():
        distinct.setdefault(base.replace(**change), name)
    return {name: settings for settings, name in distinct.items()}


class Ablation(dict[str, dict[str, Any]]):
    """Each variant's figures, or its `error`."""

    def __str__(self) -> str:
        rows = [["variant", "paper MRR", "Hits@1", "Hits@5", "Hits@10", "MRR"]]
        for name, figures in self.items():
            cells = ["-" if figures.get(key) is None else f"{figures[key]:.3f}" for key in _FIGURES]
            rows.append([name, *cells])
        errors = [
            f"{name}: {figures['error']}" for name, figures in self.items() if "error" in figures
        ]
        return "\n".join([aligned(rows), *errors])


def ablate(spark: Session, source: Any, output: Place, **options: Any) -> Ablation:
    """Evaluate each variant in a run of its own below `output`. Runs share what stages they can."""
    return ablate_with(spark, source, output, Settings.of(**options))


def ablate_with(spark: Session, source: Any, output: Place, settings: Settings) -> Ablation:
    folder = Location.of(output, spark)
    if not folder.is_free() and not (folder / SUMMARY).exists():
        raise InputError(f"{folder} exists and does not hold an ablation, so it is left alone.")
    ontology = read_ontology(spark, source, format=settings.format, imports=settings.imports)
    results = Ablation()
    runs: list[Run] = []
    (folder / SUMMARY).write_json(results)
    for name, variant in variants(settings.replace(table=None)).items():
        log.info("Variant %s", name)
        try:
            metrics = evaluate_with(spark, ontology, folder / name, variant, runs)
            results[name] = {key: metrics[key] for key in (*_FIGURES, "confidence_intervals")}
            runs.append(Run(folder / name))
        except OWL2VecError as error:
            if variant.reasoner == "none":
                raise
            # A reasoner that runs out of time is a result too, and hours of others depend on it.
            results[name] = {"error": str(error)}
        (folder / SUMMARY).write_json(results)
    return results
