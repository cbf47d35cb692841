"""The command line's Spark session, which starts only when a stage needs it."""

from __future__ import annotations

import importlib.util
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, TypeAlias, Union

from owl2vec_spark.errors import OWL2VecError

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

Session: TypeAlias = Union["SparkSession", "LazySession"]


class LazySession:
    """A SparkSession that starts at first use, or in the background while the driver parses.

    With `keeps_tables`, a JVM of our own has a catalog that outlasts it.
    """

    def __init__(self, master: str | None = None, keeps_tables: bool = False) -> None:
        self.master, self.keeps_tables = master, keeps_tables
        self.spark: SparkSession | None = None
        self._lock = threading.Lock()
        self._wanted = False

    @property
    def is_running(self) -> bool:
        return self.spark is not None or _is_provided()

    def get(self) -> SparkSession:
        self._wanted = True
        return self._started()

    def _started(self) -> SparkSession:
        with self._lock:
            if self.spark is None:
                self.spark = start_spark(self.master, self.keeps_tables)
            return self.spark

    def start_in_background(self, if_early: Callable[[SparkSession], None] | None = None) -> None:
        """`if_early` fills the time, if the session is up before anything else asks for it."""
        self._wanted = False

        def start() -> None:
            # get() meets the same failure again, in a thread that can report it.
            with suppress(Exception):
                spark = self._started()
                if if_early and not self._wanted:
                    if_early(spark)

        threading.Thread(target=start, daemon=True).start()


def resolve(session: Session) -> SparkSession:
    return session.get() if isinstance(session, LazySession) else session


def is_frame(value: object) -> bool:
    """Whether this is a Spark DataFrame, which is told without importing pyspark."""
    return hasattr(type(value), "sparkSession")


def uses_spark(session: Session) -> bool:
    """False only where nobody has named a master or set Spark up, and the work is small."""
    if not isinstance(session, LazySession):
        return True
    return bool(session.master) or session.is_running or _has_active_session()


def _has_active_session() -> bool:
    loaded = sys.modules.get("pyspark.sql.session")
    return bool(loaded and loaded.SparkSession.getActiveSession())


def _is_provided() -> bool:
    """Whether spark-submit, Spark Connect or Databricks has set Spark up already."""
    marks = {"PYSPARK_GATEWAY_PORT", "SPARK_REMOTE", "DATABRICKS_RUNTIME_VERSION"}
    return not marks.isdisjoint(os.environ)


def master_of(session: Session) -> str | None:
    """Where a session runs, or None if it never had to start."""
    spark = session.spark if isinstance(session, LazySession) else session
    if spark is None:
        return None
    try:
        return spark.conf.get("spark.master")
    except Exception:  # Serverless hides its configuration, under an error class of its own.
        return "connect"


def cores() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def start_spark(master: str | None = None, keeps_tables: bool = False) -> SparkSession:
    """The session that spark-submit or a notebook set up, else a new one: local unless told."""
    if importlib.util.find_spec("pyspark") is None:
        raise OWL2VecError('This needs Spark. In the project\'s folder: pip install ".[spark]"')
    from pyspark.sql import SparkSession

    builder = SparkSession.builder
    if master and master.startswith("sc://"):
        return builder.remote(master).getOrCreate()
    if _is_provided() or SparkSession.getActiveSession():
        return (builder.master(master) if master else builder).getOrCreate()

    from owl2vec_spark.spark.launcher import launch

    return launch(master or f"local[{cores()}]", cores(), keeps_tables)
