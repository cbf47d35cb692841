"""The stages in a Pipeline. tests/deployments/test_ml.py has them on Spark 3.5, and with MLflow."""

import shutil

import numpy as np
import pytest
from pyspark.ml import Pipeline, PipelineModel
from pyspark.ml.feature import Normalizer

from owl2vec_spark import InputError, read_ontology
from owl2vec_spark.ml import OWL2VecEstimator, OWL2VecTransformer
from tests.cluster.runs import KITCHEN, QUICK


def terms(spark):
    return spark.createDataFrame([("Carrot",), ("Lemon",)], "term string")


def check_unit_vectors(fitted, spark, model):
    for row in fitted.transform(terms(spark)).collect():
        assert np.allclose(row.unit.toArray(), model[row.term] / np.linalg.norm(model[row.term]))


def pipeline():
    embedder = OWL2VecEstimator(ontology=KITCHEN, inputCol="term", settings=QUICK)
    return Pipeline(stages=[embedder, Normalizer(inputCol="features", outputCol="unit")])


def test_a_pipeline_is_saved_fitted_and_saved_over_its_own_folder(spark, tmp_path):
    unfitted, saved = str(tmp_path / "unfitted"), str(tmp_path / "saved")
    pipeline().save(unfitted)
    fitted = Pipeline.load(unfitted).fit(terms(spark))
    model = fitted.stages[0].model
    assert model.vectors.shape[1] == QUICK["vector_size"]
    fitted.save(saved)
    PipelineModel.load(saved).write().overwrite().save(saved)
    loaded = PipelineModel.load(saved)
    shutil.rmtree(saved)
    check_unit_vectors(loaded, spark, model)


def test_with_no_ontology_the_dataframe_is_one(spark, tmp_path):
    estimator = OWL2VecEstimator(output=tmp_path, inputCol="terms", mlVectors=False)
    given = {estimator.settings: QUICK | {"vector_size": 6}, estimator.unknown: "null"}
    stage = estimator.fit(read_ontology(spark, KITCHEN).triples, given)
    frame = spark.createDataFrame([(["Carrot", "nonsense"],)], "terms array<string>")
    assert stage.transform(frame).first().features == pytest.approx(stage.model["Carrot"].tolist())
    assert stage.model.vectors.shape[1] == 6 and (tmp_path / "manifest.json").exists()


def test_mistakes_are_named_before_any_work():
    with pytest.raises(InputError, match=r"takes .*settings.*, not vector_size"):
        OWL2VecEstimator(vector_size=8)
    with pytest.raises(InputError, match="Did you mean vector_size"):
        OWL2VecEstimator(settings={"vectorSize": 8})
    with pytest.raises(InputError, match="needs a model"):
        OWL2VecTransformer().transform(None)
