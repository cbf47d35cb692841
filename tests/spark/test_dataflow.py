"""Every way of running a step gives the same tables. These also run on Connect and the floor."""

import numpy as np
import pyarrow as pa
import pytest
from pyspark.sql import functions as sql

from owl2vec_spark.errors import InputError
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Dataset
from owl2vec_spark.spark.shipping import collect, in_tasks
from owl2vec_spark.storage.location import Location
from tests.spark import steps

ROWS = pa.table({"key": [f"k{n % 7}" if n % 10 else None for n in range(60)], "n": range(60)})
SUMS = ROWS.group_by("key").aggregate([("n", "sum")]).select(["key", "n_sum"]).sort_by("key")
DATASET = Dataset.of(ROWS[:25], ROWS[:0], ROWS[25:])


@pytest.fixture(params=["plain calls", "files", "Spark's readers", "no shared storage"])
def flow(request, tmp_path):
    if request.param == "plain calls":
        return Flow(partitions=4)
    made = Flow(request.getfixturevalue("spark"), Location.of(tmp_path / "scratch [1]"), 4)
    if request.param != "files":
        made.jobs._has_files = False
    if request.param == "no shared storage":
        made.jobs.scratch = None
    return made


@pytest.mark.parametrize("through_files", [False, True])
def test_rows_with_one_key_meet_in_the_order_that_they_were_sent(flow, through_files, tmp_path):
    first = flow.step(steps.scatter, {"rows": DATASET}, through_files=through_files)
    assert first["size"] == [25, 0, 35] and flow.collect(first["own"]) == ROWS
    folder = Location.of(tmp_path / "sums")
    second = flow.step(steps.total, {"keyed": first["keyed"]}, into={"sums": folder})
    assert len(second["order"]) == 4 and all(ns == sorted(ns) for ns in second["order"])
    stored = Dataset.stored(folder, SUMS.schema)
    assert flow.collect(stored).sort_by("key") == SUMS
    plain = Flow(partitions=4)
    expected = steps.both(plain, {}, DATASET)["sums"]
    assert flow.collect(flow.step(steps.scatter, {"rows": stored})["own"]) == plain.collect(
        expected
    )


def test_a_large_object_reaches_every_partition(flow):
    made = flow.step(steps.squares, parts=[0], size=10**6)["squares"]
    for squares in made, flow.mapped({"array": np.arange(60) ** 2}):
        found = flow.step(steps.look_up, {"rows": DATASET}, squares=squares)["found"]
        assert flow.collect(found)["square"].to_pylist() == [n * n for n in range(60)]


def test_a_stage_of_one_partition_gives_what_its_steps_give(flow, tmp_path):
    flow.partitions, folder = 1, Location.of(tmp_path / "sums")
    out = flow.stage(steps.both, {"rows": Dataset.of(ROWS)}, into={"sums": folder})
    assert out["order"] == [list(range(60))]
    assert flow.collect(out["sums"]) == SUMS == folder.read_table()


def test_errors_and_log_lines_reach_the_driver(flow, caplog):
    with pytest.raises(InputError, match=r"^Row 7 is at fault\.$"):
        flow.step(steps.refuse)
    assert "Said by every partition." in caplog.messages


def test_a_dataset_is_a_dataframe_and_back(flow, spark):
    flow = flow if flow.on_spark else Flow(spark)
    frame = flow.frame(DATASET)
    assert collect(frame, ROWS.schema).sort_by("n") == ROWS
    assert flow.collect(flow.from_frame(frame, ROWS.schema)).sort_by("n") == ROWS


def test_a_union_keeps_each_partitions_rows_in_order(flow):
    both = flow.step(steps.scatter, {"rows": DATASET})["own"] + Dataset.of(ROWS[:2])
    assert flow.step(steps.total, {"keyed": both})["order"][0] == [*range(25), 0, 1]


@pytest.mark.parametrize("tasks", [1, 7, 64])
def test_each_task_gets_a_partition_of_its_own(spark, tasks):
    frame = in_tasks(spark.range(tasks).withColumn("task", sql.col("id").cast("int")), tasks)
    assert all(n == at for n, at in frame.select("id", sql.spark_partition_id()).collect())
