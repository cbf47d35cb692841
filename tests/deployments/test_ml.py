"""The stages on Spark 3.5: on another file system, in MLflow, and on a stream."""

import mlflow
import pandas as pd
import pytest
from pyspark.ml import Pipeline, PipelineModel
from pyspark.ml.classification import LogisticRegression

from owl2vec_spark.ml import OWL2VecTransformer
from tests.deployments.services import s3_client
from tests.ml.test_stages import check_unit_vectors, pipeline, terms


@pytest.fixture(scope="module")
def fitted(spark):
    return pipeline().fit(terms(spark))


def test_a_path_with_no_scheme_is_on_spark_s_default_file_system(spark, fitted, model, s3_port):
    s3_client(s3_port).create_dir("pipelines")
    hadoop = spark._jsc.hadoopConfiguration()
    hadoop.set("fs.defaultFS", "s3a://pipelines")
    try:
        fitted.save("/owl2vec/a b")
    finally:
        hadoop.set("fs.defaultFS", "file:///")
    check_unit_vectors(PipelineModel.load("s3a://pipelines/owl2vec/a b"), spark, model)


def test_mlflow_logs_loads_and_serves_a_pipeline(spark, model, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_ALLOW_FILE_STORE", "true")
    monkeypatch.setenv("MLFLOW_DFS_TMP", str(tmp_path / "staging"))
    mlflow.set_tracking_uri((tmp_path / "runs").as_uri())
    mlflow.set_experiment("kitchen")
    labelled = spark.createDataFrame([("Carrot", 0), ("Lemon", 1)], "term string, label int")
    stages = pipeline().getStages()
    fitted = Pipeline(stages=[*stages, LogisticRegression(maxIter=5)]).fit(labelled)
    with mlflow.start_run():
        logged = mlflow.spark.log_model(fitted, "model", pip_requirements=["pyspark"])
    check_unit_vectors(mlflow.spark.load_model(logged.model_uri), spark, model)
    served = mlflow.pyfunc.load_model(logged.model_uri)
    assert served.predict(pd.DataFrame({"term": ["Lemon", "Carrot"]})) == [1, 0]


def test_a_stream_gets_vectors_that_name_their_space(spark, model, tmp_path):
    terms(spark).write.parquet(source := str(tmp_path / "terms"))
    stage = OWL2VecTransformer(model, inputCol="term", unknown="null", mlVectors=False)
    stream = stage.transform(spark.readStream.schema("term string").parquet(source))
    assert stream.schema["features"].metadata["created"] == model.manifest["created"]
    assert len(stream.schema["features"].metadata["vector_space"]) == 12
    sink = stream.writeStream.option("checkpointLocation", str(tmp_path / "offsets"))
    sink.trigger(availableNow=True).start(str(tmp_path / "out")).awaitTermination()
    found = dict(spark.read.parquet(str(tmp_path / "out")).collect())
    assert found == {term: model[term].tolist() for term in ("Carrot", "Lemon")}
