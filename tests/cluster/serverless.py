"""What Databricks serverless forbids. An ordinary Connect server allows some of it."""

import ast
from contextlib import contextmanager

import pytest

_ON_FRAMES = ("cache", "persist", "unpersist", "checkpoint", "localCheckpoint")
_ON_FRAMES += ("createGlobalTempView", "createOrReplaceGlobalTempView")
_ON_CATALOGS = ("cacheTable", "uncacheTable", "clearCache", "refreshTable", "refreshByPath")
_JVM = {"_jvm", "_jsc", "_jdf", "_sc", "_jsparkSession", "_gateway"}
_NAMES = {*_ON_FRAMES, *_ON_CATALOGS, *_JVM, "rdd", "sparkContext", "SparkContext", "SQLContext"}
_NAMES |= {"broadcast", "accumulator", "parallelize", "setCheckpointDir", "addPyFile", "addFile"}


def forbidden_in(source):
    found = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Attribute):
            name = ast.unparse(node)
            if name.endswith((".conf.set", ".conf.unset")):
                found.add("conf.set")
            elif name != "functools.cache":
                found.add(node.attr)
        elif isinstance(node, ast.ImportFrom) and (node.module or "").startswith("pyspark"):
            found.update(alias.name for alias in node.names)
    return found & {*_NAMES, "conf.set"}


@contextmanager
def restricted():
    """Fail on any forbidden call through Spark Connect, even one whose error is swallowed."""
    from pyspark.sql.connect.catalog import Catalog
    from pyspark.sql.connect.conf import RuntimeConf
    from pyspark.sql.connect.dataframe import DataFrame

    calls, get = [], RuntimeConf.get

    def refusal(name):
        def refuse(*_, **__):
            calls.append(name)
            raise RuntimeError(f"{name} is not supported on serverless")

        return refuse

    def get_unless_hidden(self, key, *default):
        if not key.startswith(("spark.sql.", "spark.python.", "spark.databricks.")):
            raise RuntimeError(f"Configuration {key} is not available")
        return get(self, key, *default)

    with pytest.MonkeyPatch.context() as patch:
        for owner, names in (
            (DataFrame, _ON_FRAMES),
            (Catalog, _ON_CATALOGS),
            (RuntimeConf, ["set"]),
        ):
            for name in names:
                patch.setattr(owner, name, refusal(name))
        patch.setattr(RuntimeConf, "get", get_unless_hidden)
        yield
    assert not calls
