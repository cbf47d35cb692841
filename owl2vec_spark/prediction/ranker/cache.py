"""Fitted trees, kept in the user's cache folder. A run may be published or read-only."""

import os
from collections.abc import Callable
from contextlib import suppress

from owl2vec_spark.prediction.ranker.boosting import Booster
from owl2vec_spark.progress import log
from owl2vec_spark.runs.keys import code_digest
from owl2vec_spark.storage.location import Location

# Fitting embeds the ontology again, so the trees depend on every stage's code.
_CODE = (
    "corpus",
    "encoder",
    "estimator",
    "graph",
    "model",
    "ontology",
    "pipeline",
    "prediction",
    "suggestions",
    "training",
)


def cached(key: str, fit: Callable[[], Booster]) -> Booster:
    """What `fit` gave before under this key and with this code, else what it gives now."""
    folder = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    if not os.path.isabs(folder):  # A container's user may have no home.
        return fit()
    place = Location.of(folder) / "owl2vec-spark/rankers" / f"{code_digest(*_CODE)}-{key}.json"
    # A missing or damaged file only costs the time to fit.
    with suppress(OSError, ValueError):
        booster = Booster.from_json(place.read_json())
        log.info("Using the ranker that was fitted before, from %s.", place)
        return booster
    booster = fit()
    with suppress(OSError):
        place.replace_bytes(booster.to_json().encode())
    return booster
