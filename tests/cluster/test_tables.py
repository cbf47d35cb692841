"""`--table` where the command starts its own JVM."""

import subprocess
import sys

import pyarrow.parquet as pq
import pytest


@pytest.mark.slow
def test_a_table_outlasts_the_command_that_wrote_it(example, tmp_path):
    """A catalog that had forgotten it would refuse its folder the second time."""
    command = [sys.executable, "-m", "owl2vec_spark", "embed", "-i", example, "-o", "run"]
    for size in (8, 9):
        words = [*command, "--table=terms", "--epochs=1", f"--vector-size={size}"]
        subprocess.run(words, cwd=tmp_path, check=True)
        assert len(pq.read_table(tmp_path / "spark-warehouse/terms")["vector"][0]) == size
