"""Steps for the tests of the dataflow. Executors import them from here."""

import numpy as np
import pyarrow as pa

from owl2vec_spark.errors import InputError
from owl2vec_spark.progress import log
from owl2vec_spark.spark.datasets import Mapped


def scatter(part, rows):
    return {"keyed": part.by_key(rows, "key"), "size": len(rows), "own": rows}


def total(part, keyed):
    sums = keyed.group_by("key").aggregate([("n", "sum")]).select(["key", "n_sum"])
    return {"sums": sums.sort_by("key"), "order": keyed["n"].to_pylist()}


def squares(part, size):
    return {"squares": Mapped({"array": np.arange(size) ** 2})}


def look_up(part, rows, squares):
    return {"found": pa.table({"square": squares["array"][np.array(rows["n"])]})}


def both(flow, into, rows):
    return flow.step(total, {"keyed": flow.step(scatter, {"rows": rows})["keyed"]}, into=into)


def refuse(part):
    log.warning("Said by every partition.")
    if part.number:
        raise InputError("Row 7 is at fault.")
    return {}
