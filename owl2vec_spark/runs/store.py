"""A store: the versions of one ontology's embeddings, of which one is published.

owl2vec-store.json  marks the folder as a store
versions/NAME/      a whole run each
accepted/NAME       written once a version is whole and has passed the gates
pins/NAME
withdrawn/NAME      rolled back, so that a schedule does not publish its input again
locks/
PREVIOUS            what LATEST held before it last moved
LATEST              the published version; moved last
"""

from __future__ import annotations

import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from owl2vec_spark.errors import InputError
from owl2vec_spark.runs.lock import Lock
from owl2vec_spark.runs.run import FORMAT_VERSION, Run, check_format
from owl2vec_spark.spark.session import Session
from owl2vec_spark.storage.location import Location

_MARK = "owl2vec-store.json"
_NAME = re.compile(r"\d+-[0-9a-f]{6}")
_WAIT_SECONDS = 900


class Version(NamedTuple):
    name: str
    created: str
    release: str | None
    vector_space: str
    training: str
    published: bool
    pinned: bool


class Store:
    def __init__(self, place: str | os.PathLike[str] | Location, spark: Session | None = None):
        self.place = Location.of(place, spark)
        self._lock: Lock | None = None

    def exists(self) -> bool:
        if not (self.place / _MARK).exists():
            return False
        try:
            mark = (self.place / _MARK).read_json()
        except ValueError:  # It is being written, or its writer died in the act.
            return True
        check_format(mark, self.place)
        return True

    def create(self) -> None:
        # In this order, a store that another job makes meanwhile is not taken for a stranger's.
        if not self.place.is_free() and not self.exists():
            raise InputError(
                f"{self.place} exists and is not an owl2vec-spark store, so it is left alone. "
                "Give a new or empty folder."
            )
        if not (self.place / _MARK).size():
            (self.place / _MARK).write_json({"format_version": FORMAT_VERSION})

    def names(self) -> list[str]:
        """The versions, oldest first."""
        if not self.exists():
            raise InputError(f"{self.place} is not a store.")
        marks = (file.name for file in (self.place / "accepted").children())
        return sorted(filter(_NAME.fullmatch, marks), key=_number)

    def latest(self) -> str | None:
        """Where a write is not atomic, LATEST may be caught unfinished. It has not moved then."""
        for file in (self.place / "LATEST", self.place / "PREVIOUS"):
            with suppress(FileNotFoundError):
                name = file.read_bytes().decode().strip().removeprefix("versions/")
                if name in self.names():
                    return name
        return None

    def run(self, version: str | int) -> Run:
        return Run(self.place / "versions" / self._named(version))

    def _named(self, version: str | int) -> str:
        names = self.names()
        for name in names:
            if str(version) in (name, str(_number(name)), name.partition("-")[0]):
                return name
        raise InputError(
            f"{self.place} has no version {version}. It has: {', '.join(names) or 'none'}."
        )

    def versions(self) -> list[Version]:
        latest, listed = self.latest(), []
        for name in self.names():
            manifest = self.run(name).manifest()
            about = manifest["created"], manifest["ontology"]["release"], manifest["vector_space"]
            flags = name == latest, (self.place / "pins" / name).exists()
            listed.append(Version(name, *about, manifest["refresh"]["training"], *flags))
        return listed

    def pin(self, version: str | int) -> None:
        """Keep a version whatever `keep` says."""
        with self.locked():
            (self.place / "pins" / self._named(version)).write_bytes(b"")

    def unpin(self, version: str | int) -> None:
        with self.locked():
            (self.place / "pins" / self._named(version)).delete()

    def rollback(self, version: str | int | None = None) -> str:
        """Publish another version: by default, the one before the published one."""
        with self.locked():
            if version is None:
                latest = self.latest() or "0"
                earlier = [name for name in self.names() if _number(name) < _number(latest)]
                if not earlier:
                    raise InputError(f"{self.place} has no version before the published one.")
                version = earlier[-1]
            self.run(version).manifest()
            name = self._named(version)
            for other in self.names():
                if _number(other) > _number(name):
                    (self.place / "withdrawn" / other).write_bytes(b"")
            self._move_latest(name)
            (self.place / "withdrawn" / name).delete()
            return name

    @contextmanager
    def locked(self, wait: float = _WAIT_SECONDS) -> Iterator[None]:
        """Every change to a store is made within this."""
        self.names()
        with Lock(self.place / "locks", wait) as self._lock:
            yield

    @contextmanager
    def draft(self) -> Iterator[Run]:
        """The folder of the next version, which is removed again unless it is published.

        Its name has a random part, so a stalled job never writes into its successor's.
        """
        self._sweep()
        number = max(map(_number, self.names()), default=0) + 1
        run = Run(self.place / "versions" / f"{number:04}-{uuid.uuid4().hex[:6]}")
        try:
            yield run
        finally:
            with suppress(OSError):  # The next job sweeps up whatever this leaves.
                if self.latest() != run.place.name:
                    (self.place / "accepted" / run.place.name).delete()
                    run.place.delete()

    def publish(self, run: Run) -> None:
        run.place.sync()
        (self.place / "accepted" / run.place.name).write_bytes(b"")
        self._move_latest(run.place.name)

    def _move_latest(self, name: str) -> None:
        assert self._lock is not None
        self._lock.check()
        previous, line = self.latest(), f"versions/{name}\n".encode()
        if previous and not self._says("PREVIOUS", previous):
            (self.place / "PREVIOUS").write_bytes(f"versions/{previous}\n".encode())
        (self.place / "LATEST").replace_bytes(line)

    def _says(self, file: str, name: str) -> bool:
        place = self.place / file
        return place.exists() and place.read_bytes() == f"versions/{name}\n".encode()

    def mend(self) -> None:
        """Restore a LATEST that a dead job left unfinished, for those who read it themselves."""
        if (latest := self.latest()) and not self._says("LATEST", latest):
            self._move_latest(latest)

    def withdrawn(self) -> list[str]:
        return [name for name in self.names() if (self.place / "withdrawn" / name).exists()]

    def prune(self, keep: int) -> list[str]:
        spared = {self.latest(), *self.names()[-keep:]} | {
            p.name for p in (self.place / "pins").children()
        }
        deleted = [name for name in self.names() if name not in spared]
        for name in deleted:
            (self.place / "accepted" / name).delete()
        self._sweep()
        return deleted

    def _sweep(self) -> None:
        """Delete what dead jobs and pruning left."""
        assert self._lock is not None
        self._lock.check()
        names = self.names()
        for child in [
            *(self.place / "versions").children(),
            *(self.place / "withdrawn").children(),
        ]:
            if child.name not in names and _NAME.fullmatch(child.name):
                child.delete()


def _number(name: str) -> int:
    return int(name.partition("-")[0])


def find_run(place: str | os.PathLike[str] | Location, spark: Session | None = None) -> Run:
    """The run that `RUN`, `STORE` (its published version) or `STORE@version` names."""
    store = Store(place, spark)
    folder, at, version = str(store.place).rpartition("@")
    if at and not store.place.exists() and Store(folder, spark).exists():
        return Store(folder, spark).run(version)
    if not store.exists():
        return Run(store.place)
    if (latest := store.latest()) is None:
        raise InputError(f"{store.place} has no published version yet.")
    return store.run(latest)
