"""gensim on Python 3.14 and later, for which it publishes no wheel.

Its source release holds C files that no longer compile. `python -m owl2vec_spark.gensim_build`
has Cython make them anew, and installs the result. That takes a C++ compiler and about a minute.
"""

import importlib.util
import re
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from owl2vec_spark.errors import OWL2VecError

_PIP = (sys.executable, "-m", "pip", "--quiet")


def require_gensim(purpose: str) -> None:
    if importlib.util.find_spec("gensim") is None:
        raise OWL2VecError(
            f"{purpose} needs gensim, which has no wheel for this Python. To build it, run: "
            f"{sys.executable} -m owl2vec_spark.gensim_build"
        )


def install() -> None:
    wheel = [*_PIP, "install", "--only-binary", "gensim", "gensim>=4.3.2"]
    if subprocess.run(wheel, capture_output=True).returncode == 0:
        return
    print("Building gensim, which takes about a minute.", file=sys.stderr)
    with tempfile.TemporaryDirectory() as folder:
        download = ["download", "--no-deps", "--no-binary", "gensim", "--dest", folder]
        subprocess.run([*_PIP, *download, "gensim==4.4.0"], check=True)
        with tarfile.open(next(Path(folder).glob("*.tar.gz"))) as archive:
            archive.extractall(folder, filter="data")
        root = Path(folder, "gensim-4.4.0")
        for source in root.rglob("*.pyx"):
            for suffix in (".c", ".cpp"):
                source.with_suffix(suffix).unlink(missing_ok=True)
        # The release lacks the source of one extension, which only its Levenshtein index uses.
        for name, word in (("setup.py", "fastss"), ("gensim/similarities/__init__.py", "Levensh")):
            (root / name).write_text(re.sub(f".*{word}.*\n", "", (root / name).read_text()))
        subprocess.run([*_PIP, "install", str(root)], check=True)


if __name__ == "__main__":
    try:
        install()
    except subprocess.CalledProcessError:
        sys.exit("gensim was not built. It needs a C++ compiler and Python's headers.")
