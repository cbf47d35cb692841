"""The jobs on MinIO: through S3A, through pyarrow alone, and through pyarrow on executors."""

import json
import re
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
from pyarrow import fs

from owl2vec_spark import OWL2VecModel, embed
from owl2vec_spark.cli import main
from owl2vec_spark.storage.location import Location
from tests.cluster.runs import KITCHEN, QUICK, ROOT, flags, manifest, next_release, published, rows
from tests.cluster.servers import running
from tests.deployments import services
from tests.deployments.services import LOCAL, SUBMIT, conf, jars

ODD = "größe 100% %20 [1] #?a=b"


class Bucket:
    """A new bucket, an awkward folder in it, and the ways to run a command against them."""

    def __init__(self, scheme, port, folder, capsys):
        self.scheme, self.port, self.folder, self.capsys = scheme, port, folder, capsys
        self.client = services.s3_client(port)
        self.client.create_dir(name := uuid.uuid4().hex)
        self.path, self.uri = f"{name}/{ODD}", f"{scheme}://{name}/{ODD}"

    def put(self, name, data):
        with self.client.open_output_stream(f"{self.path}/{name}", compression=None) as sink:
            sink.write(data)
        return f"{self.uri}/{name}"

    def get(self, name):
        """A copy of a folder on the disk, made without the code under test."""
        top, copy = f"{self.path}/{name}", self.folder / uuid.uuid4().hex
        for info in self.client.get_file_info(fs.FileSelector(top, recursive=True)):
            if info.is_file:
                (file := copy / info.path.removeprefix(top + "/")).parent.mkdir(0o777, True, True)
                file.write_bytes(self.client.open_input_file(info.path).read())
        return copy

    @contextmanager
    def start(self, name, *words, port=None):
        """A job in a process of its own: under spark-submit for S3A, else with no Java at all."""
        port = port or self.port
        env = services.job_environment(**services.s3_environment(port))
        if self.scheme == "s3a":
            settings = LOCAL | services.s3a_settings(port)
            command = [SUBMIT, *conf(settings), "--driver-class-path", jars("s3a")]
            command += [ROOT / "jobs" / f"{name}.py"]
        else:
            command = [sys.executable, "-m", "owl2vec_spark", name]
            env["JAVA_HOME"] = str(self.folder / "none")
        with running([*command, *words], self.folder / f"{uuid.uuid4().hex}.log", env) as job:
            yield job

    def run(self, *words):
        """What a command prints. For S3A it runs in the tests' session, which spares a JVM."""
        if self.scheme == "s3a":
            main(words)
            return self.capsys.readouterr().out
        with self.start(*words) as job:
            return job.finish()


@pytest.fixture(params=["s3a", "s3"])
def bucket(request, spark, s3_port, tmp_path, capsys):
    return Bucket(request.param, s3_port, tmp_path, capsys)


def test_embed_similar_and_export(bucket, model):
    settings = "".join(f"{name} = {value}\n" for name, value in QUICK.items())
    source, run = bucket.put("kitchen.ttl", KITCHEN.read_bytes()), f"{bucket.uri}/run"
    bucket.run(
        "embed", "-i", source, "-o", run, "--config", bucket.put("a.toml", settings.encode())
    )
    assert np.array_equal(OWL2VecModel.load(bucket.get("run")).vectors, model.vectors)

    lines = bucket.run("similar", "--model", run, "--term", "carrot").splitlines()
    assert [line.split("\t")[-1] for line in lines] == [it.iri for it in model.similar("carrot")]

    tokens = f"{bucket.uri}/out/tokens.txt"
    bucket.run("export", "--model", run, "-o", tokens, "--vector", "tokens")
    options = flags(**QUICK | {"epochs": 0, "pretrained": tokens})
    bucket.run("embed", "-i", source, "-o", f"{bucket.uri}/again", *options)
    assert np.allclose(
        OWL2VecModel.load(bucket.get("again")).tokens["carrot"], model.tokens["carrot"]
    )


def test_evaluate(bucket):
    options = flags(scorer="cosine", **QUICK)
    bucket.run("evaluate", "-i", str(KITCHEN), "-o", f"{bucket.uri}/run", *options)
    run = bucket.get("run")
    metrics = json.loads((run / "metrics.json").read_text())
    assert len(rows(run / "ranks")) == metrics["pairs"]["test"] and metrics["mrr"] > 0


def test_two_refreshes_at_once_a_kill_while_publishing_and_the_next(bucket, tmp_path, model):
    store = f"{bucket.uri}/store"

    def refresh(source):
        return "refresh", "-i", str(source), "-o", store, *flags(**QUICK)

    with bucket.start(*refresh(KITCHEN)) as first, bucket.start(*refresh(KITCHEN)) as second:
        said = first.finish() + second.finish()
    assert said.count("Published") == said.count("Nothing changed") == 1
    assert len(list((bucket.get("store") / "versions").iterdir())) == 1

    release, moves_latest = next_release(tmp_path), re.compile(rb"(PUT|POST) \S*/LATEST[ ?]")
    with (
        services.relay(bucket.port, moves_latest) as (port, reached),
        bucket.start(*refresh(release), port=port) as doomed,
    ):
        doomed.wait_until(reached.is_set)
    copy = bucket.get("store")
    assert len(list((copy / "versions").iterdir())) == 2 and any((copy / "locks").iterdir())
    assert len(OWL2VecModel.load(published(copy))) == len(model)
    assert "Leek" not in bucket.run("similar", "--model", store, "--term", "carrot", "--top", "99")

    assert "Published" in bucket.run(*refresh(release), "--keep=1")
    copy = bucket.get("store")
    assert list((copy / "versions").iterdir()) == [published(copy)]
    assert manifest(published(copy))["refresh"]["training"] == "incremental"
    assert "Leek" in bucket.run("similar", "--model", store, "--term", "carrot", "--top", "99")


def test_a_file_is_read_whole_while_it_is_replaced(bucket, spark):
    place = Location.of(bucket.put("LATEST", b"\n"), spark)

    def replace():
        for length in range(1, 100):
            bucket.put("LATEST", b"x" * length + b"\n")

    with ThreadPoolExecutor() as threads:
        writer = threads.submit(replace)
        while not writer.done():
            assert place.read_bytes().endswith(b"\n")
        writer.result()


def test_distributed_training_on_spark(bucket, spark, tmp_path):
    """Spark has no connector for s3://, so there its executors must use pyarrow."""
    options = QUICK | {"trainer": "distributed", "shards": 2}
    remote = embed(spark, KITCHEN, f"{bucket.uri}/run", **options)
    assert np.array_equal(
        remote.vectors, embed(spark, KITCHEN, tmp_path / "run", **options).vectors
    )
    assert remote.embeddings.count() == len(remote)
    terms = spark.createDataFrame([("Carrot",)], "iri string")
    assert remote.transform(terms).first().vector == remote["Carrot"].tolist()


def test_an_output_that_cannot_be_written_is_refused_before_any_work(bucket, capsys):
    words = ["embed", "-i", str(KITCHEN), "-o", f"{bucket.scheme}://no-such-bucket/run"]
    with pytest.raises(SystemExit) as stopped:
        main(words)
    (message,) = capsys.readouterr().err.splitlines()
    assert stopped.value.code == 2 and "no-such-bucket" in message
