"""The package as users get it, away from the checkout."""

import os
import subprocess
import sys

import pyarrow.parquet as pq
import pytest

from tests.conftest import ROOT

pytestmark = pytest.mark.slow


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done


def embed_with(path, example, folder):
    script = "import owl2vec_spark.cli as cli; print(cli.__file__); cli.main()"
    arguments = ["embed", "-i", example, "-o", "run"]
    done = run(
        sys.executable,
        "-c",
        script,
        *arguments,
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(path)},
    )
    assert done.stdout.startswith(str(path))
    assert "WARN" not in done.stderr
    assert pq.read_table(folder / "run/embeddings").num_rows == 69


def test_the_wheel_runs_straight_from_the_path(example, tmp_path):
    run("git", "clone", "--quiet", ROOT, tmp_path / "clone")
    run(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, tmp_path / "clone")
    embed_with(next(tmp_path.glob("*.whl")), example, tmp_path)


def test_an_install_from_a_git_url(example, tmp_path):
    run(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--target",
        tmp_path / "site",
        f"git+{ROOT.as_uri()}",
    )
    embed_with(tmp_path / "site", example, tmp_path)


def test_a_missing_java_gets_the_command_that_installs_it(example, tmp_path):
    without = os.environ | {"JAVA_HOME": str(tmp_path)}
    for command in (
        ["make", "-C", ROOT, "java"],
        [
            sys.executable,
            "-m",
            "owl2vec_spark",
            "embed",
            "-i",
            example,
            "-o",
            tmp_path,
            "--master=local",
        ],
    ):
        done = subprocess.run(command, capture_output=True, text=True, env=without)
        assert (
            done.returncode and "apt-get install" in done.stderr and "Traceback" not in done.stderr
        )


def test_similar_and_export_start_no_jvm(spark, example, tmp_path):
    from owl2vec_spark import embed

    embed(spark, example, tmp_path / "run")
    script = "import sys, owl2vec_spark.cli as cli; cli.main(); assert 'pyspark' not in sys.modules"
    for arguments in (["similar", "--term", "cod"], ["export", "-o", tmp_path / "v.bin"]):
        run(sys.executable, "-c", script, *arguments, "--model", tmp_path / "run")
