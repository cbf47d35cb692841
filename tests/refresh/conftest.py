import pytest

from owl2vec_spark.spark import dataflow
from owl2vec_spark.spark.session import LazySession


@pytest.fixture(scope="module")
def in_process():
    """A session that never uses Spark, even if another test has started it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(dataflow, "uses_spark", lambda it: not isinstance(it, LazySession))
        yield LazySession()
