"""Where an ontology is worked on: in this process or on Spark, and in how many partitions."""

import importlib
import importlib.util
from typing import Any

from owl2vec_spark.config import Settings
from owl2vec_spark.ontology import Ontology, estimate_triples, read_ontology
from owl2vec_spark.progress import log
from owl2vec_spark.runs.memory import free_memory
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Part
from owl2vec_spark.spark.session import LazySession, Session, cores, is_frame, master_of

# One process is quicker than local Spark for as long as the work fits. It takes any ontology up to
# the first size, and one up to the second where this much memory is free for each triple, at
# 100 dimensions.
TRIPLES_WITHOUT_SPARK, _MOST_WITHOUT_SPARK, _BYTES_A_TRIPLE = 2_000_000, 5_000_000, 5_000
_TRIPLES_IN_A_SECOND = 200_000  # of reading


def session_of(source: Any, settings: Settings) -> Session:
    """The session of an Ontology, DataFrame or GraphFrame, else the active one or a new one."""
    for item in source if isinstance(source, list | tuple) else [source]:
        if isinstance(item, Ontology):
            return item.spark
        frame = item if is_frame(item) else getattr(item, "edges", None)
        if spark := getattr(frame, "sparkSession", None):
            return spark
    return LazySession(settings.master)


def place_work(flow: Flow, source: Any, settings: Settings, warm_up: bool = False) -> Ontology:
    """Read an ontology, and set the flow up for it. `warm_up` starts Spark meanwhile."""
    spark = flow.spark
    assert spark is not None

    fitting = free_memory() / (_BYTES_A_TRIPLE * max(1, settings.vector_size / 100))
    most = max(TRIPLES_WITHOUT_SPARK, min(_MOST_WITHOUT_SPARK, fitting))

    def use_spark_for(triples: int) -> None:
        is_large = triples > most and importlib.util.find_spec("pyspark")
        if isinstance(spark, LazySession) and (is_large or settings.trainer == "distributed"):
            spark.master = spark.master if flow.on_spark else f"local[{cores()}]"

    if isinstance(spark, LazySession):
        use_spark_for(expected := estimate_triples(spark, source, settings.format))
        if warm_up and flow.on_spark:
            spark.start_in_background(_rehearse if expected > _TRIPLES_IN_A_SECOND else None)
    ontology = read_ontology(
        spark, source, format=settings.format, imports=settings.imports, flow=flow
    )
    use_spark_for(ontology.size)
    flow.size_for(ontology.size, settings.partitions)
    where = "on Spark" if flow.on_spark else "in this process, with no JVM"
    log.info("Working %s, in %d partition%s.", where, flow.partitions, "s" * (flow.partitions > 1))
    return ontology


def _rehearse(spark: Session) -> None:
    """A session's first job takes seconds longer, and a worker's first task imports our code."""
    if (master_of(spark) or "").startswith("local"):
        flow = Flow(spark)
        flow.step(_load, parts=range(flow.slots), through_files=True)


def _load(part: Part) -> dict[str, Any]:
    importlib.import_module("owl2vec_spark.pipeline.embedding")
    return {}
