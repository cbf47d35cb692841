"""The benchmarks take too long to run here, so this only sees that they still import."""

import runpy

import pytest

from tests.conftest import ROOT

SCRIPTS = [it for it in sorted(ROOT.glob("benchmarks/*.py")) if "__main__" in it.read_text()]


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda it: it.stem)
def test_a_benchmark_imports(script, monkeypatch):
    monkeypatch.syspath_prepend(script.parent)
    assert runpy.run_path(str(script))["__doc__"]
