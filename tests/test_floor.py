"""That `make test-floor` runs its tests on the floor: installing moved none of its pins."""

import os
import re
from importlib.metadata import version
from pathlib import Path

import pyarrow as pa
import pytest

from owl2vec_spark.text.tokenizers import split_at_spaces

FLOOR = os.environ.get("OWL2VEC_FLOOR")


@pytest.mark.skipif(not FLOOR, reason="runs in the venv of `make test-floor`")
def test_installing_the_project_left_the_runtime_alone():
    pins = dict(re.findall(r"(?m)^([\w-]+)==(.*)", Path(FLOOR).read_text()))
    assert len(pins) > 5 and {name: version(name) for name in pins} == pins


def test_words_do_not_depend_on_the_bytes_after_the_last_text():
    bounds, data = pa.array([0, 2], pa.int32()).buffers()[1], pa.py_buffer(b"a \xff\xff\xff\xff")
    texts = pa.Array.from_buffers(pa.string(), 1, [None, bounds, data])
    assert split_at_spaces(texts).to_pylist() == [["a", ""]]
