"""OWL2Vec: settings in, a model out."""

import os
import shutil
import tempfile
import weakref
from typing import Any

from owl2vec_spark.config import Settings
from owl2vec_spark.model import OWL2VecModel
from owl2vec_spark.ontology import Ontology
from owl2vec_spark.pipeline.embedding import Pipeline, Place, session_of
from owl2vec_spark.progress import quietly
from owl2vec_spark.spark.session import Session, resolve
from owl2vec_spark.spark.shipping import is_local


class OWL2Vec:
    """Takes any setting as a keyword, and `preset` and `config` as the command line does."""

    def __init__(
        self,
        preset: str | None = None,
        config: str | os.PathLike[str] | None = None,
        **options: Any,
    ) -> None:
        self.settings = Settings.of(preset, config, **options)

    def fit(self, ontology: Any, output: Place | None = None) -> OWL2VecModel:
        """Embed an Ontology, or anything that read_ontology takes.

        With `output`, the run is kept there and its finished stages are reused. Without, it
        lives on the driver's disk for as long as the model does.
        """
        spark = session_of(ontology, self.settings)
        if output is None:
            return _fit_aside(spark, ontology, self.settings)
        return _fit(Pipeline(spark, output, self.settings), ontology)

    def __repr__(self) -> str:
        return f"OWL2Vec({self.settings.describe()})"


def _fit(pipeline: Pipeline, ontology: Any) -> OWL2VecModel:
    pipeline.embed(pipeline.read(ontology))
    pipeline.finish()
    pipeline.publish_table()
    return OWL2VecModel.load(pipeline.run.place, resolve(pipeline.spark))


def _fit_aside(spark: Session, ontology: Any, settings: Settings) -> OWL2VecModel:
    folder = tempfile.mkdtemp(prefix="owl2vec-")
    try:
        model = _fit(Pipeline(spark, folder, settings, shared=is_local(spark)), ontology)
    except BaseException:
        shutil.rmtree(folder)
        raise
    model.temporary = True
    weakref.finalize(model, shutil.rmtree, folder, ignore_errors=True)
    return model


def embed_aside(ontology: Ontology, settings: Settings) -> OWL2VecModel:
    """A throwaway model, for work that needs vectors of a changed ontology."""
    trainer = "fast" if settings.trainer == "distributed" else settings.trainer
    with quietly():
        return _fit_aside(ontology.spark, ontology, settings.replace(table=None, trainer=trainer))
