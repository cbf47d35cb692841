"""The memory that is free, and the peak of a stage, for the manifest."""

import threading
from contextlib import suppress
from pathlib import Path

import psutil

_SECONDS_BETWEEN_SAMPLES = 0.25
_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def free_memory() -> int:
    """In bytes. In a container, the machine's figure may be far above the container's limit."""
    sizes = [psutil.virtual_memory().available]
    for file in _LIMITS:
        with suppress(OSError, ValueError):
            sizes.append(int(Path(file).read_text()))
    return min(sizes)


class PeakMemory:
    """Samples the resident memory of this process and its children: locally, all of Spark."""

    def __init__(self) -> None:
        self.megabytes = 0
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)

    def __enter__(self) -> "PeakMemory":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()

    def _watch(self) -> None:
        own, finished = psutil.Process(), False
        while not finished:
            finished = self._done.wait(_SECONDS_BETWEEN_SAMPLES)
            with suppress(psutil.Error):  # A worker ended between the listing and the reading.
                total = sum(p.memory_info().rss for p in [own, *own.children(recursive=True)])
                self.megabytes = max(self.megabytes, total // 2**20)
