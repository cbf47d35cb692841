"""OWL2Vec* ontology embeddings on Spark."""

import lazy_loader

# Names load at first use, so that `--help` and executors import only what they need. They are
# not read from `__init__.pyi`, which cannot be opened in a zip that came with --py-files.
__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "annotations.compare": ["compare", "pool"],
        "errors": ["InputError", "OWL2VecError", "UnknownTermError"],
        "estimator": ["OWL2Vec"],
        "evaluation.ablation": ["ablate"],
        "evaluation.experiment": ["evaluate"],
        "matching.duplicates": ["duplicates"],
        "matching.match": ["match"],
        "matching.sssom": ["agreement", "write_sssom"],
        "model": ["OWL2VecModel"],
        "model.graphframe": ["graph_profile"],
        "model.model": ["search"],
        "ontology": ["Ontology", "read_ontology"],
        "pipeline.embedding": ["embed"],
        "pipeline.frames": ["documents", "project", "read_corpus", "train", "walk"],
        "refresh.job": ["HeldBackError", "refresh_store"],
        "report.writing": ["write_report"],
        "runs.store": ["Store"],
        "suggestions.sheets": ["write_sheet"],
        "suggestions.template": ["write_template"],
        "suggestions.suggest": ["suggest"],
        "version": ["__version__"],
    },
)
