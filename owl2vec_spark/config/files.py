"""Config files."""

import os
import tomllib
from typing import Any

from owl2vec_spark.config.reference import is_reference_config, read_reference_config
from owl2vec_spark.errors import InputError


def read_config(path: str | os.PathLike[str], spark: Any = None) -> dict[str, Any]:
    """The options in a TOML file, or in one of the reference implementation's INI files.

    Besides settings, the keys may be `preset`, `input` (a list) and `output`. A path that only
    Spark can reach is read through `spark`, or else through the active session.
    """
    # These load pyarrow, which `--help` does without.
    from owl2vec_spark.spark.session import LazySession
    from owl2vec_spark.storage.location import Location

    spark = spark or LazySession()
    would_be_local = isinstance(spark, LazySession) and not (spark.master or spark.is_running)
    try:
        text = Location.of(path, spark).read_bytes().decode("utf-8-sig")
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        values = None if is_reference_config(text) else tomllib.loads(text)
    except UnicodeDecodeError as error:
        raise InputError(f"The config file {path} is not UTF-8 text. Save it as UTF-8.") from error
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"Cannot read the config file {path}: {error}") from error
    if values is None:
        return read_reference_config(text, path)
    options = {name.lower().replace("-", "_"): value for name, value in values.items()}
    if len(options) < len(values):
        raise InputError(f"The config file {path} gives one setting under two spellings.")
    if "master" in options and would_be_local and spark.is_running:
        raise InputError(
            f"Spark had to start before {path} could be read, so the master in that file comes "
            "too late. Give it with --master, or take it out."
        )
    if isinstance(options.get("input"), str):
        options["input"] = [options["input"]]
    return options
