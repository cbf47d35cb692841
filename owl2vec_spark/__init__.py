"""OWL2Vec* ontology embeddings on Spark."""

import importlib
from typing import TYPE_CHECKING, Any

from owl2vec_spark.version import __version__

if TYPE_CHECKING:
    from owl2vec_spark.ablation import ablate
    from owl2vec_spark.curation import suggest
    from owl2vec_spark.errors import InputError, OWL2VecError, UnknownTermError
    from owl2vec_spark.estimator import OWL2Vec
    from owl2vec_spark.experiment import evaluate
    from owl2vec_spark.frames import documents, project, read_corpus, train, walk
    from owl2vec_spark.model import OWL2VecModel
    from owl2vec_spark.model.graphframe import graph_profile
    from owl2vec_spark.ontology import Ontology, read_ontology
    from owl2vec_spark.pipeline import embed
    from owl2vec_spark.refresh import HeldBackError, refresh_store
    from owl2vec_spark.report import write_report
    from owl2vec_spark.store import Store
    from owl2vec_spark.terms.sheets import write_sheet, write_template

# Names load at first use, so that `--help` and executors import only what they need.
_HOMES = {
    "ablation": ("ablate",),
    "curation": ("suggest",),
    "errors": ("InputError", "OWL2VecError", "UnknownTermError"),
    "estimator": ("OWL2Vec",),
    "experiment": ("evaluate",),
    "frames": ("documents", "project", "read_corpus", "train", "walk"),
    "model": ("OWL2VecModel",),
    "model.graphframe": ("graph_profile",),
    "ontology": ("Ontology", "read_ontology"),
    "pipeline": ("embed",),
    "refresh": ("HeldBackError", "refresh_store"),
    "report": ("write_report",),
    "terms.sheets": ("write_sheet", "write_template"),
    "store": ("Store",),
}

__all__ = [
    "HeldBackError",
    "InputError",
    "OWL2Vec",
    "OWL2VecError",
    "OWL2VecModel",
    "Ontology",
    "Store",
    "UnknownTermError",
    "__version__",
    "ablate",
    "documents",
    "embed",
    "evaluate",
    "graph_profile",
    "project",
    "read_corpus",
    "read_ontology",
    "refresh_store",
    "suggest",
    "train",
    "walk",
    "write_report",
    "write_sheet",
    "write_template",
]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
