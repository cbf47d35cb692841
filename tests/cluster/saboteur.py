"""Kills an executor in the middle of a task. The tests install it in the executors' Python.

A file in the folder OWL2VEC_TRAPS is named after a function of ours. The first task to get
output from that function takes the file and kills the JVM that it runs under.
"""

import functools
import inspect
import os
import sys
from importlib.machinery import PathFinder
from pathlib import Path

import psutil

TRAPS = {
    "projection": ("owl2vec_spark.graph.numbering", "number_nodes"),
    "vectors": ("owl2vec_spark.model.families", "add_children"),
    "walks": ("owl2vec_spark.corpus.documents", "write_block"),
    "training": ("owl2vec_spark.training.rounds", "learn"),
    "ranking": ("owl2vec_spark.evaluation.ranking", "rank_block"),
}


def _spring(trap):
    try:
        trap.rename(trap.with_suffix(".sprung"))
    except FileNotFoundError:
        return
    executor = next(parent for parent in psutil.Process().parents() if parent.name() == "java")
    assert "org.apache.spark.executor.CoarseGrainedExecutorBackend" in executor.cmdline()
    executor.kill()
    os._exit(1)


def _trapped(function, trap):
    @functools.wraps(function)
    def run(*arguments, **keywords):
        output = function(*arguments, **keywords)
        output = list(output) if inspect.isgenerator(output) else output
        _spring(trap)
        return output

    return run


class _Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        for trap, (module, function) in TRAPS.items():
            if name == module:
                return _with_trap(PathFinder.find_spec(name, path), function, trap)
        return None


def _with_trap(spec, function, trap):
    execute = spec.loader.exec_module

    def execute_and_wrap(module):
        execute(module)
        file = Path(os.environ["OWL2VEC_TRAPS"], trap)
        setattr(module, function, _trapped(getattr(module, function), file))

    spec.loader.exec_module = execute_and_wrap
    return spec


def install():
    sys.meta_path.insert(0, _Finder)
