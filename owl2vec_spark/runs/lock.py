"""A lock that needs neither rename nor an atomic create.

Each contender writes a file of its own and then lists the folder. Whoever sees no other file
holds the lock. Two cannot both see that, provided that a listing shows every finished write.
"""

import os
import random
import re
import socket
import threading
import time
import uuid
from contextlib import suppress
from typing import Any

import psutil

from owl2vec_spark.errors import OWL2VecError
from owl2vec_spark.progress import log
from owl2vec_spark.storage.location import Location
from owl2vec_spark.storage.outputs import writing_to

# A holder rewrites its file many times within this. A file that stays the same is a dead job's.
LEASE_SECONDS = 120.0


class Lock:
    """The lock on `place`, whose contenders' files have paths in it that start with `prefix`."""

    def __init__(self, place: Location, prefix: str, wait: float) -> None:
        self._place, self._wait = place, wait
        self._file = place / f"{prefix}{uuid.uuid4().hex}.json"
        self._names = re.compile(re.escape(prefix.rpartition("/")[2]) + r"[0-9a-f]{32}\.json")
        self._released = threading.Event()
        self._heart = threading.Thread(target=self._beat, daemon=True)
        self._misses = 0
        self._watched: dict[str, tuple[Any, float]] = {}

    def __enter__(self) -> "Lock":
        deadline, told = time.monotonic() + self._wait, False
        while True:
            with writing_to(self._place):
                if not (rivals := self._rivals()) and self._claim():
                    self._heart.start()
                    return self
            if rivals and time.monotonic() >= deadline:
                raise OWL2VecError(
                    f"Another job has held {self._place} for over {self._wait} s. If it "
                    f"is dead, a run with a lock_wait of over {LEASE_SECONDS:.0f} s takes over."
                )
            if rivals and not told:
                log.warning("Waiting for another job to finish with %s.", self._place)
                told = True
            time.sleep(random.uniform(0.05, min(1.0, LEASE_SECONDS / 4)))

    def __exit__(self, *_: object) -> None:
        self._released.set()
        self._heart.join()
        self._drop(self._file)

    def check(self) -> None:
        """Call this just before each change that readers can see."""
        if not self._file.exists():
            raise OWL2VecError(f"This job stalled, and another took {self._place} over.")

    def _claim(self) -> bool:
        won = False
        try:
            self._write()
            won = not self._rivals()
        except FileNotFoundError:
            # The last holder may have removed its empty folder just as we wrote. That is rare.
            self._misses += 1
            if self._misses > 3:
                raise
        finally:
            if not won:
                self._drop(self._file)
        return won

    def _write(self) -> None:
        self._file.write_json(_this_process() | {"beat": uuid.uuid4().hex})

    def _beat(self) -> None:
        while not self._released.wait(LEASE_SECONDS / 12):
            with suppress(OSError):  # The next beat may get through, and the lease outlasts many.
                if not self._file.exists():
                    return
                self._write()

    def _rivals(self) -> list[Location]:
        others = [file for file in self._file.parent.children() if self._names.fullmatch(file.name)]
        return [file for file in others if file.name != self._file.name and self._is_alive(file)]

    def _is_alive(self, file: Location) -> bool:
        try:
            holder = file.read_json()
        except FileNotFoundError:
            return False
        except ValueError:  # It is being written, or its writer died in the act.
            holder = None
        # Expiry is timed on our own clock, since another machine's may be wrong.
        if file.name not in self._watched or self._watched[file.name][0] != holder:
            self._watched[file.name] = holder, time.monotonic()
        if _has_ended(holder) or time.monotonic() - self._watched[file.name][1] > LEASE_SECONDS:
            self._drop(file)
            return False
        return True

    @staticmethod
    def _drop(file: Location) -> None:
        with suppress(FileNotFoundError):
            file.delete()


def _this_process() -> dict[str, Any]:
    # Containers may share a host name and a boot, and still number their processes apart.
    namespace = os.stat("/proc/self/ns/pid").st_ino if os.path.exists("/proc/self/ns/pid") else 0
    return {
        "machine": f"{socket.gethostname()}/{psutil.boot_time():.0f}/{namespace}",
        "pid": os.getpid(),
    }


def _has_ended(holder: Any) -> bool:
    """A holder on this machine need not be waited for."""
    if not isinstance(holder, dict) or holder.get("machine") != _this_process()["machine"]:
        return False
    try:
        return psutil.Process(holder["pid"]).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
