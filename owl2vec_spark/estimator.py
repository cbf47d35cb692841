"""OWL2Vec: settings in, a model out."""

import os
import shutil
import tempfile
import weakref
from typing import Any

from owl2vec_spark.config import Settings
from owl2vec_spark.model import OWL2VecModel
from owl2vec_spark.pipeline.embedding import Place, run_until
from owl2vec_spark.pipeline.placement import session_of
from owl2vec_spark.spark.session import Session, uses_spark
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
        return OWL2VecModel(run_until("embed", spark, ontology, output, self.settings), spark)

    def __repr__(self) -> str:
        return f"OWL2Vec({self.settings.describe()})"


def _fit_aside(spark: Session, ontology: Any, settings: Settings) -> OWL2VecModel:
    folder, shared = tempfile.mkdtemp(prefix="owl2vec-"), not uses_spark(spark) or is_local(spark)
    try:
        run = run_until("embed", spark, ontology, folder, settings, shared=shared)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    model = OWL2VecModel(run, spark)
    model.temporary = True
    weakref.finalize(model, shutil.rmtree, folder, ignore_errors=True)
    return model
