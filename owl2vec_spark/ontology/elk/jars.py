"""Finding ELK's jars. They are never downloaded unasked, and only the known bytes are run."""

import hashlib
import os
import shlex
from importlib import resources
from pathlib import Path

from owl2vec_spark.errors import InputError

FILES = resources.files(__package__)


def elk_jars() -> list[Path]:
    """The jars that pom.xml fetches, each checked against its digest in jars.sha256."""
    folder = Path(os.environ.get("OWL2VEC_ELK_JARS") or "~/.local/share/owl2vec-spark/elk")
    jars = []
    for line in (FILES / "jars.sha256").read_text().splitlines():
        digest, name = line.split()
        jars.append(jar := folder.expanduser().absolute() / name)
        if not jar.is_file() or hashlib.sha256(jar.read_bytes()).hexdigest() != digest:
            fault = "is not the published file. Delete it" if jar.exists() else "is missing"
            raise InputError(
                f"ELK needs its jars, and {jar} {fault}. To fetch them (11 MB), run\n"
                f"  mvn --quiet --file {shlex.quote(str(FILES / 'pom.xml'))}\n"
                "OWL2VEC_ELK_JARS names another folder for them."
            )
    return jars
