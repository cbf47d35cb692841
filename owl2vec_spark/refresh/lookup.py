"""Reading columns of nodes that other partitions hold. A hub is asked once by each partition."""

from typing import Any

import numpy as np
import pyarrow as pa

from owl2vec_spark.data.arrays import Ints
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Dataset, Part, Routed


def ask(part: Part, nodes: Ints, starts: list[int]) -> Routed:
    """A step's output that asks about some nodes."""
    nodes = np.unique(nodes).astype(np.int64)
    questions = pa.table({"node": nodes, "asker": np.full(len(nodes), part.number)})
    return part.by_range(questions, "node", starts)


def answer(flow: Flow, questions: Dataset, facts: Dataset, starts: list[int]) -> Dataset:
    """For each partition, the rows that it asked for. `facts` has a row for each node."""
    return flow.step(_answer, {"questions": questions, "facts": facts}, starts=starts)["answers"]


def _answer(part: Part, questions: pa.Table, facts: pa.Table, starts: list[int]) -> dict[str, Any]:
    rows = facts.take(np.array(questions["node"]) - starts[part.number])
    answers = rows.append_column("node", questions["node"])
    return {"answers": Routed(answers, np.array(questions["asker"]), len(starts) - 1)}


def places_in(answers: pa.Table, nodes: Ints) -> Ints:
    """The row of the answers for each of some nodes. Answers come in the order of their nodes."""
    return np.searchsorted(np.array(answers["node"]), nodes)
