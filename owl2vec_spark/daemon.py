"""The parent of local Spark's Python workers, which `launcher` names in place of Spark's own.

Spark puts its zipped sources and a jar first on the workers' path. Each worker then compiles
pyspark anew, and each task reads the archives' indexes again. The installed copy costs neither.
"""

import sys
from importlib.machinery import PathFinder


def main() -> None:
    unpacked = [entry for entry in sys.path if not entry.endswith((".zip", ".jar"))]
    if all(PathFinder.find_spec(name, unpacked) for name in ("pyspark", "py4j")):
        # Archives stay on the path, since the user's own modules may be in one.
        sys.path.sort(key=lambda entry: entry not in unpacked)
        sys.path_importer_cache.clear()
    from pyspark.daemon import manager

    manager()


if __name__ == "__main__":
    main()
