"""The parent of local Spark's Python workers, which `launcher` names in place of Spark's own.

It is Spark's, less two costs that outweigh a short task.
"""

import gc
import sys
from importlib.machinery import PathFinder


def _prefer_installed_pyspark() -> None:
    """Spark puts its zipped sources first on the path, and each worker compiles them anew."""
    unpacked = [entry for entry in sys.path if not entry.endswith((".zip", ".jar"))]
    if all(PathFinder.find_spec(name, unpacked) for name in ("pyspark", "py4j")):
        # Archives stay on the path, since the user's own modules may be in one.
        sys.path.sort(key=lambda entry: entry not in unpacked)
        sys.path_importer_cache.clear()


def _stop_scanning_modules() -> None:
    """Spark collects garbage after each task, through all that numba and pandas have made."""
    modules = 0

    def freeze_after_imports(phase: str, about: dict[str, int]) -> None:
        nonlocal modules
        if phase == "stop" and about["generation"] == 2 and len(sys.modules) > modules:
            modules = len(sys.modules)
            gc.freeze()

    gc.callbacks.append(freeze_after_imports)


if __name__ == "__main__":
    _prefer_installed_pyspark()
    _stop_scanning_modules()
    from pyspark.daemon import manager

    manager()
