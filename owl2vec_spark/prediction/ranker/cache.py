"""Fitted trees, kept in the user's cache folder. A run may be published or read-only."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from importlib import resources

from owl2vec_spark.prediction.ranker.boosting import Booster
from owl2vec_spark.progress import log
from owl2vec_spark.storage.location import Location


def remembered(key: str, fit: Callable[[], Booster]) -> Booster:
    """What `fit` gave before under this key, else what it gives now."""
    folder = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    if not os.path.isabs(folder):  # A container's user may have no home.
        return fit()
    place = Location.of(folder) / "owl2vec-spark/rankers" / f"{_with_code(key)}.json"
    # A missing or damaged file only costs the time to fit.
    with suppress(OSError, ValueError):
        booster = Booster.from_json(place.read_json())
        log.info("Using the ranker that was fitted before, from %s.", place)
        return booster
    booster = fit()
    with suppress(OSError):
        place.replace_bytes(booster.to_json().encode())
    return booster


def _with_code(key: str) -> str:
    """Trees mean nothing to other features than those that they were fitted on."""
    state = hashlib.sha256(key.encode())
    for file in sorted(resources.files(__package__).iterdir(), key=lambda file: file.name):
        if file.name.endswith(".py"):
            state.update(file.read_bytes())
    return state.hexdigest()
