"""The peak memory of a stage, for the manifest."""

import threading
from contextlib import suppress

import psutil

_SECONDS_BETWEEN_SAMPLES = 0.25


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
