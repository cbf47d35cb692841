"""A store: the versions of one ontology's embeddings, of which one is published.

owl2vec-store.json  marks the folder as a store
versions/NAME/      a whole run each
drafts/NAME         the version is being written, and is deleted if its job dies
accepted/NAME       it is whole and has passed the gates
pins/NAME
withdrawn/NAME      rolled back, so that a schedule does not publish its input again
held-back/          why the gates last refused a release
CHECKED             the published version needs nothing from a later release of our code
TABLE               the catalog table that follows the store, and the version in it
locks/
PREVIOUS            what LATEST held before it last moved
LATEST              the published version; moved last
"""

from __future__ import annotations

import os
import posixpath
import re
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from owl2vec_spark.errors import InputError, OWL2VecError
from owl2vec_spark.runs.lock import Lock
from owl2vec_spark.runs.run import FORMAT_VERSION, MANIFEST, Run, check_format
from owl2vec_spark.spark.catalog import check_table, save_table
from owl2vec_spark.spark.session import LazySession, Session
from owl2vec_spark.storage.location import Location
from owl2vec_spark.storage.outputs import check_not_owned, remove_if_empty, removing_new_folders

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
        self.place, self._spark = Location.of(place, spark), spark or LazySession()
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

    def names(self) -> list[str]:
        """The versions, oldest first."""
        if not self.exists():
            raise InputError(f"{self.place} is not a store.")
        # In this order, a draft that begins or is published meanwhile is seen for what it is.
        folders, drafts, accepted = map(self._listed, ("versions", "drafts", "accepted"))
        # A copy may have lost its marks: they were once empty files, which some tools drop.
        unmarked = filter(self._is_whole, folders - drafts - accepted)
        return sorted(accepted.union(unmarked), key=lambda name: (_number(name), name))

    def _listed(self, folder: str) -> set[str]:
        return {it.name for it in (self.place / folder).children() if _NAME.fullmatch(it.name)}

    def _is_whole(self, name: str) -> bool:
        """Only a manifest that is missing or cut short shows that a version is not."""
        try:
            return bool((self.place / "versions" / name / MANIFEST).read_json())
        except (FileNotFoundError, NotADirectoryError, ValueError):
            return False

    def _mark(self, folder: str, name: str) -> None:
        (self.place / folder / name).write_bytes(f"{name}\n".encode())

    def _pointer(self, file: str) -> str | None:
        with suppress(FileNotFoundError):
            line = (self.place / file).read_bytes().decode(errors="replace")
            return line.strip().removeprefix("versions/")
        return None

    def latest(self) -> str | None:
        """Where a write is not atomic, LATEST may be caught unfinished. It has not moved then."""
        for file in ("LATEST", "PREVIOUS"):
            if (name := self._pointer(file)) and name in self.names():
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
            self._mark("pins", self._named(version))

    def unpin(self, version: str | int) -> None:
        with self.locked():
            (self.place / "pins" / self._named(version)).delete()

    def rollback(self, version: str | int | None = None) -> str:
        """Publish another version: by default, the last earlier one that was not withdrawn."""
        with self.locked():
            latest, withdrawn = self.latest(), self.withdrawn()
            name = self._before(latest, withdrawn) if version is None else self._named(version)
            self.run(name).manifest()
            for other in self.names():
                if _number(other) > _number(name) or other in withdrawn:
                    self._mark("withdrawn", other)
            self._move_latest(name)
            (self.place / "withdrawn" / name).delete()
            table, _, held = (self._pointer("TABLE") or "").rpartition(" ")
            if table and held in (latest, *withdrawn):
                self._follow_rollback(table, held, name)
            return name

    def _before(self, latest: str | None, withdrawn: list[str]) -> str:
        earlier = [name for name in self.names() if latest and _number(name) < _number(latest)]
        if not latest or not (earlier := [name for name in earlier if name not in withdrawn]):
            raise InputError(
                f"{self.place} has no version before the published one, other than any that were "
                "rolled back. Name one to publish it again."
            )
        # Those between it and its parent were not published when it was made.
        parent = self.run(latest).manifest()["refresh"]["parent"]
        return parent if parent in earlier else earlier[-1]

    def _follow_rollback(self, table: str, held: str, name: str) -> None:
        try:
            self.publish_table(table)
        except Exception as error:  # Spark's classes differ by version and catalog.
            raise OWL2VecError(
                f"Version {name} is published, but the table {table} still holds {held}: {error}\n"
                f"Roll back to {name} again where Spark reaches that table."
            ) from error

    def publish_table(self, table: str) -> None:
        """Save the published embeddings as a catalog table, unless TABLE says that it has them."""
        latest = self.latest()
        if latest and self._pointer("TABLE") != f"{table} {latest}":
            check_table(self._spark, table)
            save_table(self._spark, self.run(latest) / "embeddings", table)
            (self.place / "TABLE").replace_bytes(f"{table} {latest}\n".encode())

    @contextmanager
    def locked(self, wait: float = _WAIT_SECONDS) -> Iterator[None]:
        """Every change to a store is made within this."""
        self.names()
        with Lock(self.place, "locks/", wait) as self._lock:
            yield

    @contextmanager
    def opened(self, wait: float) -> Iterator[None]:
        """Lock the store, and make it if need be. A new one that gains nothing is removed again."""
        place, locks = self.place, self.place / "locks"
        check_not_owned(place)
        is_file = place.exists() and not place.is_folder()
        is_used = is_file or any(child.name != "locks" for child in place.children())
        # In this order, a store that another job makes meanwhile is not taken for a stranger's.
        if is_used and not self.exists():
            raise InputError(
                f"{place} exists and is not an owl2vec-spark store, so it is left alone. "
                "Give a new or empty folder."
            )
        with removing_new_folders(place), ExitStack() as held:
            held.callback(lambda: None if self.exists() else remove_if_empty(locks))
            self._lock = held.enter_context(Lock(place, "locks/", wait))
            if not (place / _MARK).size():
                held.callback(self._remove_if_unused)
                (place / _MARK).write_json({"format_version": FORMAT_VERSION})
            yield

    def _remove_if_unused(self) -> None:
        with suppress(OSError):
            remove_if_empty(self.place / "versions")
            if {child.name for child in self.place.children()} == {"locks", _MARK}:
                (self.place / _MARK).delete()

    @contextmanager
    def draft(self) -> Iterator[Run]:
        """The folder of the next version, which is removed again unless it is published.

        Its name has a random part, so a stalled job never writes into its successor's.
        """
        self._sweep()
        number = max(map(_number, self.names()), default=0) + 1
        name = f"{number:04}-{uuid.uuid4().hex[:6]}"
        try:
            self._mark("drafts", name)
            yield Run(self.place / "versions" / name)
        finally:
            with suppress(OSError):  # The next job sweeps up whatever this leaves.
                if self._pointer("LATEST") != name:
                    self._delete(name)
                remove_if_empty(self.place / "drafts")

    def publish(self, run: Run) -> None:
        run.place.sync()
        self._mark("accepted", run.place.name)
        (self.place / "drafts" / run.place.name).delete()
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
        """Restore a LATEST that a dead job left unfinished, and marks that are empty or lost."""
        if (latest := self.latest()) and not self._says("LATEST", latest):
            self._move_latest(latest)
        for folder, names in (
            ("accepted", self.names()),
            ("pins", self._listed("pins")),
            ("withdrawn", self.withdrawn()),
        ):
            sizes = {posixpath.basename(k): v for k, v in (self.place / folder).files().items()}
            for name in names:
                if not sizes.get(name):
                    self._mark(folder, name)

    def withdrawn(self) -> list[str]:
        """The versions that were rolled back."""
        marked, latest, previous = (
            self._listed("withdrawn"),
            self.latest(),
            self._pointer("PREVIOUS"),
        )
        return [
            name
            for name in self.names()
            if latest and name != latest
            if name in marked or (name == previous and _number(name) > _number(latest))
        ]

    def prune(self, keep: int) -> list[str]:
        spared = {self.latest(), *self.names()[-keep:], *self._listed("pins")}
        deleted = [name for name in self.names() if name not in spared]
        self._sweep(deleted)
        return deleted

    def _sweep(self, pruned: Sequence[str] = ()) -> None:
        """Delete some versions, and what dead jobs left."""
        assert self._lock is not None
        self._lock.check()
        found = self._listed("versions") | self._listed("drafts") | self._listed("withdrawn")
        for name in sorted(found - {*self.names(), self._pointer("LATEST")} | set(pruned)):
            self._delete(name)

    def _delete(self, name: str) -> None:
        """In this order, whatever a kill leaves is either whole or known not to be."""
        for path in ("accepted/{}", "versions/{}/" + MANIFEST, "versions/{}"):
            (self.place / path.format(name)).delete()
        for folder in ("withdrawn", "drafts"):
            (self.place / folder / name).delete()


def is_draft(place: Location) -> bool:
    """Whether a folder is the version that a refresh is writing."""
    return (
        place.parent.name == "versions" and (place.parent.parent / "drafts" / place.name).exists()
    )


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
