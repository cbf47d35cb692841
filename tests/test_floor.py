"""That `.ci/floor` runs its tests on the floor: installing the project moved no library."""

import os
import re
from importlib.metadata import version
from pathlib import Path

import pytest

FLOOR = os.environ.get("OWL2VEC_FLOOR")


@pytest.mark.skipif(not FLOOR, reason="runs in the venv that .ci/floor makes")
def test_installing_the_project_left_the_runtime_alone():
    pins = dict(re.findall(r"(?m)^([\w-]+)==(.*)", Path(FLOOR).read_text()))
    assert len(pins) > 5 and {name: version(name) for name in pins} == pins
