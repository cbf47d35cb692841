"""The command line. Results go to stdout, and progress to stderr."""

import atexit
import gc
import io
import logging
import os
import sys
from collections.abc import Sequence

from owl2vec_spark.cli.arguments import build_parser
from owl2vec_spark.errors import OWL2VecError
from owl2vec_spark.progress import log

_FOR_TERMINAL = "%(asctime)s %(message)s", "%H:%M:%S"
_FOR_FILE = "%(asctime)s %(levelname)s %(message)s", "%Y-%m-%dT%H:%M:%S%z"
# Imports and parsers make many objects and little garbage.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def main(argv: Sequence[str] | None = None) -> None:
    """Return on success, since a Databricks wheel task takes even sys.exit(0) for a failure."""
    words = [_dashed(word) for word in (sys.argv[1:] if argv is None else argv)]
    arguments = build_parser().parse_args(words)
    # Python would spend half a second on collecting numba's and pandas' objects as it exits.
    atexit.register(gc.freeze)
    thresholds = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    from owl2vec_spark.cli import commands

    if isinstance(sys.stdout, io.TextIOWrapper):
        # A label may hold letters that the locale lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter(*(_FOR_TERMINAL if sys.stderr.isatty() else _FOR_FILE)))
    level = log.level
    log.addHandler(handler)
    log.setLevel(logging.WARNING if arguments.quiet else logging.INFO)
    try:
        commands.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has all that it wants.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (OWL2VecError, OSError) as error:
        _report(f"owl2vec-spark: error: {error}")
        raise SystemExit(getattr(error, "exit_code", 1)) from None
    except KeyboardInterrupt:
        _report("owl2vec-spark: interrupted")
        raise SystemExit(130) from None
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
        gc.set_threshold(*thresholds)


def _report(failure: str) -> None:
    if sys.stderr.isatty():
        print(failure, file=sys.stderr)
    else:
        log.error("%s", failure)


def _dashed(word: str) -> str:
    """`--vector_size` is `--vector-size`, so that a setting can be written one way everywhere."""
    flag, equals, value = word.partition("=")
    return flag.replace("_", "-") + equals + value if word.startswith("--") else word
