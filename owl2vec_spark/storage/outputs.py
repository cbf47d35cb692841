"""The one way in which commands write files: whole or not at all, and over nobody's work."""

import errno
import os
import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import pyarrow as pa
from pyarrow import fs

from owl2vec_spark.errors import InputError, OWL2VecError
from owl2vec_spark.storage.location import Location

# The file that marks a run or a store, and the names beside it that are that folder's own.
OWN_NAMES = {
    "owl2vec-stages.json": {
        *("manifest.json", "triples", "graph", "edges", "walks", "corpus", "vocabulary"),
        *("tokens", "rounds", "embeddings", "metrics.json", "ranks", "split"),
        *("encoder", "names", "space", "changes", "owl2vec-scratch"),
    },
    "owl2vec-store.json": {
        *("versions", "drafts", "accepted", "pins", "withdrawn", "locks", "held-back"),
        *("latest", "previous", "table", "checked"),
    },
}


def check_output(
    place: Location, kind: str, is_earlier: Callable[[Location], bool], inputs: Iterable[Any] = ()
) -> None:
    """Refuse a file that must not or cannot be written. Call this before the work.

    An existing file is replaced only if it is empty, or if `is_earlier` knows it for an earlier
    output with nobody's work in it. `kind` names such a file for the message.
    """
    place = _resolved(place)
    if any(is_within(source, place) for source in inputs) and not place.is_folder():
        raise InputError(f"{place} is an input, so it is left alone. Give another name.")
    check_not_owned(place)
    with writing_to(place):
        if place.is_folder():
            raise InputError(f"{place} is a folder. Give the name of a file.")
        if place.exists():
            if not place.files() or (place.size() and not _recognises(is_earlier, place)):
                raise InputError(
                    f"{place} exists and is not {kind}, so it is left alone. Give another name."
                )
            if _is_local(place) and not os.access(place.path, os.W_OK):
                raise PermissionError("it is read-only")
        with removing_new_folders(place.parent):
            probe = _draft_of(place)
            probe.write_bytes(b"")
            probe.delete()


def _recognises(is_earlier: Callable[[Location], bool], place: Location) -> bool:
    try:
        return is_earlier(place)
    except (OSError, ValueError, pa.ArrowException):
        return False


def check_not_owned(place: Location) -> None:
    """Refuse a place that is, or lies within, one of a run's or a store's own files."""
    for step in _lineage(_resolved(place)):
        for mark, names in OWN_NAMES.items():
            if step.name.lower() in {mark, *names} and _is_seen(step.parent / mark):
                raise InputError(
                    f"{place} is among the files of {step.parent}, so it is left alone. "
                    "Give another name."
                )


def inputs_of(manifest: Mapping[str, Any]) -> list[str]:
    """The files that a run was made from."""
    named = (manifest["settings"].get(name) for name in ("pretrained", "seeds"))
    return [entry["path"] for entry in manifest["inputs"]] + [path for path in named if path]


def is_within(source: Any, place: Location) -> bool:
    """Whether an input is a path that names this place or something below it."""
    if not isinstance(source, str | os.PathLike | Location):
        return False
    # A URI is only compared, so that its storage need not be in reach.
    is_uri = isinstance(source, str) and ":/" in source and not source.startswith("file:")
    name = source if is_uri else _resolved(Location.of(source))
    return f"{name}/".startswith(f"{_resolved(place)}/")


def read_output(place: Location, size: int | None = None) -> bytes:
    """A file that `write_outputs` may have written, or its first bytes."""
    with pa.input_stream(place.open(), _compression(place)) as source:
        return source.read(size) if size else b"".join(iter(lambda: source.read(2**22), b""))


def write_outputs(*files: tuple[Location, Iterable[bytes]]) -> None:
    """Write the pieces of each file, gzipped if its name says so. On failure none changes."""
    targets = [_resolved(place) for place, _ in files]
    with tempfile.TemporaryDirectory() as spare, removing_new_folders(targets[0].parent):
        drafts = [
            _draft_of(target) if _is_local(target) else Location.of(spare) / str(number)
            for number, target in enumerate(targets)
        ]
        try:
            for draft, (place, pieces) in zip(drafts, files, strict=True):
                with pa.output_stream(draft.create(), _compression(place), 2**20) as sink:
                    for piece in pieces:
                        sink.write(piece)
                draft.sync()
            pairs = zip(drafts, targets, strict=True)
            if unmoved := [pair for pair in pairs if not _rename(*pair)]:
                _copy_over(unmoved)
        finally:
            for draft in drafts:
                draft.delete()


def _rename(draft: Location, target: Location) -> bool:
    """Whether the draft took the target's place. Some mounted volumes have no rename."""
    if not _is_local(target):
        return False
    with suppress(OSError):
        shutil.copymode(target.path, draft.path)
    try:
        os.replace(draft.path, target.path)
    except OSError:
        return False
    return True


def _copy_over(pairs: list[tuple[Location, Location]]) -> None:
    """Copy each draft to its target. The earlier files wait on this machine, to be put back."""
    kept = Location.of(tempfile.mkdtemp(prefix="owl2vec-earlier-"))
    touched = []
    try:
        for _, target in pairs:
            if target.exists():
                target.copy_to(kept / target.name)
        for draft, target in pairs:
            touched.append(target)
            draft.copy_to(target)
            draft.delete()
    except BaseException as failure:
        try:
            for place in [*(draft for draft, _ in pairs), *touched]:
                place.delete()
            for target in touched:
                if (kept / target.name).exists():
                    (kept / target.name).copy_to(target)
        except OSError:
            raise OWL2VecError(
                f"Writing {pairs[0][1]} failed ({failure}). What was there before is now in {kept}."
            ) from failure
        kept.delete()
        raise
    kept.delete()


@contextmanager
def writing_to(place: Location) -> Iterator[None]:
    """Report a place that cannot be written as bad input. A full disk is no fault of the name."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise InputError(f"Cannot write {place}: {error}") from error


@contextmanager
def removing_new_folders(folder: Location) -> Iterator[None]:
    """Afterwards, remove this folder and those above it, where they are new and still empty."""
    new = []
    for step in _lineage(folder):
        if _is_seen(step):
            break
        new.append(step)
    try:
        yield
    finally:
        for step in new:
            remove_if_empty(step)


def remove_if_empty(folder: Location) -> None:
    with suppress(OSError):
        if _is_local(folder):
            os.rmdir(folder.path)  # This cannot take a file that another job has just written.
        elif folder.is_folder() and not folder.children():
            folder.delete()


def _lineage(place: Location) -> Iterator[Location]:
    """A place and the folders above it, short of the root of its disk or bucket."""
    while "/" in place.uri.split("://")[-1].removeprefix("file:").rstrip("/"):
        yield place
        place = place.parent


def _is_seen(place: Location) -> bool:
    """Whether a place exists, as far as we may look. Access to a bucket may end at a prefix."""
    try:
        return place.exists()
    except OSError:
        return False


def _is_local(place: Location) -> bool:
    return isinstance(place.filesystem, fs.LocalFileSystem)


def _resolved(place: Location) -> Location:
    """A link stands for the file that it points to."""
    return Location.of(os.path.realpath(place.path)) if _is_local(place) else place


def _draft_of(place: Location) -> Location:
    return place.parent / f".owl2vec-draft-{uuid.uuid4().hex[:12]}"


def _compression(place: Location) -> str | None:
    return "gzip" if place.name.lower().endswith(".gz") else None
