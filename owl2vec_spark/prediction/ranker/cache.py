"""Fitted rankers, kept in the user's cache folder. A run may be published or read-only."""

import os
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import joblib
import numpy as np
import scipy

from owl2vec_spark.prediction.ranker.ranker import Ranker
from owl2vec_spark.progress import log
from owl2vec_spark.runs.keys import code_digest

# Beyond this, the rankers that were used longest ago are deleted. The newest always stays.
MOST_BYTES = 2 * 2**30


def cached(key: str, fit: Callable[[], Ranker]) -> Ranker:
    """What `fit` gave before under this key and with this code, else what it gives now."""
    if not (folder := _folder()):
        return fit()
    code = code_digest("encoder", "model", "prediction", "suggestions")
    file = folder / f"{code}-{key[:32]}-{np.__version__}-{scipy.__version__}.ranker"
    # A missing or damaged file only costs the time to fit.
    with suppress(Exception):
        ranker = joblib.load(file, mmap_mode="c")
        file.touch()
        log.info("Using the ranker that was fitted before, from %s.", file)
        return ranker
    ranker = fit()
    draft = folder / uuid.uuid4().hex
    with suppress(OSError):
        try:
            draft.touch(0o600)
            joblib.dump(ranker, draft)
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)
    _prune(folder)
    return ranker


def _folder() -> Path | None:
    """A ranker is a pickle, which runs code, so its folder must be one that only we can write."""
    home = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
    with suppress(OSError, AttributeError):
        if home.is_absolute():  # A container's user may have no home.
            (folder := home / "owl2vec-spark/rankers").mkdir(0o700, parents=True, exist_ok=True)
            if folder.stat().st_uid == os.getuid() and not folder.stat().st_mode & 0o022:
                return folder
    return None


def _prune(folder: Path) -> None:
    with suppress(OSError):
        files, total = sorted(folder.iterdir(), key=lambda it: -it.stat().st_mtime), 0
        for number, file in enumerate(files):
            total += file.stat().st_size
            if number and total > MOST_BYTES:
                file.unlink()
