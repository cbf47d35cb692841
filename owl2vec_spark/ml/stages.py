"""`OWL2Vec` and its model as an Estimator and a Transformer that save, load and log to MLflow."""

from __future__ import annotations

import json
import os
import shutil
import tempfile
import weakref
from typing import Any

from pyspark.ml import Estimator, Model
from pyspark.ml.param import Param, Params, TypeConverters
from pyspark.ml.param.shared import HasInputCol, HasOutputCol
from pyspark.ml.util import (
    DefaultParamsReadable,
    DefaultParamsReader,
    DefaultParamsWritable,
    DefaultParamsWriter,
)
from pyspark.sql import DataFrame

from owl2vec_spark.errors import InputError
from owl2vec_spark.estimator import OWL2Vec
from owl2vec_spark.model import OWL2VecModel
from owl2vec_spark.ontology import read_ontology
from owl2vec_spark.storage.hadoop import qualified
from owl2vec_spark.storage.location import Location


def _param(name: str, meaning: str, convert: Any = TypeConverters.toString) -> Param[Any]:
    return Param(Params._dummy(), name, meaning, convert)


def _paths(value: Any) -> list[str]:
    return [os.fspath(path) for path in (value if isinstance(value, list | tuple) else [value])]


def _settings(value: dict[str, Any]) -> dict[str, Any]:
    """Checked now, and held as JSON would give them back."""
    OWL2Vec(**value)
    return json.loads(json.dumps(value, default=os.fspath))


class _Stage(HasInputCol, HasOutputCol, DefaultParamsWritable, DefaultParamsReadable):
    pooling = _param("pooling", 'how an array of terms is pooled: "mean" or "ic"')
    unknown = _param("unknown", 'what a term with no vector gives: "error" or "null"')
    mlVectors = _param("mlVectors", "give ML vectors, not arrays", TypeConverters.toBoolean)

    def __init__(self, **params: Any) -> None:
        super().__init__()
        self._setDefault(
            inputCol="iri", outputCol="features", pooling="mean", unknown="error", mlVectors=True
        )
        self.setParams(**params)

    def setParams(self, **params: Any) -> Any:
        if unknown := [name for name in params if not self.hasParam(name)]:
            known = ", ".join(param.name for param in self.params)
            raise InputError(f"{type(self).__name__} takes {known}, not {unknown[0]}.")
        return self._set(**{name: value for name, value in params.items() if value is not None})


class OWL2VecEstimator(_Stage, Estimator):
    """Embeds `ontology`, or with none, the DataFrame of triples that it is fitted on."""

    ontology = _param("ontology", "the ontology's files or URLs", _paths)
    settings = _param("settings", "a dict of the keywords that OWL2Vec takes", _settings)
    output = _param("output", "a folder for the run, whose finished stages are reused", os.fspath)

    def _fit(self, dataset: DataFrame) -> OWL2VecTransformer:
        given = {param.name: value for param, value in self.extractParamMap().items()}
        estimator = OWL2Vec(**given.get("settings", {}))
        source: Any = dataset
        if "ontology" in given:
            spark, settings = dataset.sparkSession, estimator.settings
            source = read_ontology(
                spark, given["ontology"], format=settings.format, imports=settings.imports
            )
        return self._copyValues(OWL2VecTransformer(estimator.fit(source, given.get("output"))))


class OWL2VecTransformer(_Stage, Model):
    """Adds the vector of each row's term, or of its array of terms. `model` is the OWL2VecModel."""

    def __init__(self, model: OWL2VecModel | None = None, **params: Any) -> None:
        super().__init__(**params)
        self.model = model

    def _transform(self, dataset: DataFrame) -> DataFrame:
        if self.model is None:
            raise InputError("OWL2VecTransformer needs a model, such as OWL2VecModel.load(RUN).")
        return self.model.transform(
            dataset,
            self.getInputCol(),
            self.getOutputCol(),
            pooling=self.getOrDefault(self.pooling),
            unknown=self.getOrDefault(self.unknown),
            ml_vectors=self.getOrDefault(self.mlVectors),
        )

    def write(self) -> _Writer:
        return _Writer(self)

    @classmethod
    def read(cls) -> _Reader:
        return _Reader(cls)


class _Writer(DefaultParamsWriter):
    instance: Any

    def saveImpl(self, path: str) -> None:
        super().saveImpl(path)
        run = Location.of(qualified(self.sparkSession, path), self.sparkSession) / "run"
        self.instance.model.save(run)


class _Reader(DefaultParamsReader):
    def load(self, path: str) -> OWL2VecTransformer:
        stage, spark = super().load(path), self.sparkSession
        # Like Spark's own models, this one must outlast its folder, which `overwrite` deletes.
        folder = tempfile.mkdtemp(prefix="owl2vec-")
        OWL2VecModel.load(f"{qualified(spark, path)}/run", spark).save(folder)
        stage.model = OWL2VecModel.load(folder, spark)
        stage.model.temporary = True
        weakref.finalize(stage.model, shutil.rmtree, folder, ignore_errors=True)
        return stage
