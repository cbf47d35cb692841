"""Running a stage in a run's folder, unless an identical one has finished."""

from __future__ import annotations

import json
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from owl2vec_spark.errors import InputError, OWL2VecError
from owl2vec_spark.progress import log
from owl2vec_spark.runs.keys import STAGE_CODE, code_digest
from owl2vec_spark.runs.lock import Lock
from owl2vec_spark.runs.memory import PeakMemory
from owl2vec_spark.runs.run import LEDGER, MANIFEST, OUTPUTS, SCRATCH, Run
from owl2vec_spark.runs.store import is_draft
from owl2vec_spark.storage.outputs import (
    check_not_owned,
    is_within,
    removing_new_folders,
    writing_to,
)

_LOCK = "owl2vec-lock-"
# The stages that are made from each one's output.
_LATER = {
    "project": ("walk", "corpus", "encoder", "train", "vectors", "evaluate", "changes"),
    "corpus": ("train", "vectors", "evaluate", "changes"),
    "encoder": ("vectors", "evaluate", "changes"),
    "train": ("vectors", "evaluate", "changes"),
    "vectors": ("evaluate", "changes"),
}


class Stages:
    """The stages of one run, which is locked while this is entered.

    Stages that match in `others` are copied rather than computed again. A command that never
    `trains` keeps the later stages that it finds, and is refused if it would outdate a model.
    """

    def __init__(
        self,
        run: Run,
        others: Sequence[Run] = (),
        *,
        wait: float = 900,
        trains: bool = True,
        inputs: Any = (),
    ) -> None:
        self.run, self._others, self._trains = run, others, trains
        self.records: dict[str, dict[str, Any]] = {}
        self._writing = threading.Lock()
        with writing_to(run.place):
            self._check_place(inputs if isinstance(inputs, list | tuple) else [inputs])
        self._lock, self._held = Lock(run.place, _LOCK, wait), ExitStack()

    def _check_place(self, inputs: Sequence[Any]) -> None:
        """Refuse anything but a new or empty folder, or a run that holds none of its own input."""
        place = self.run.place
        if not is_draft(place) and place.parent.name != SCRATCH:
            check_not_owned(place)
        is_file = place.exists() and not place.is_folder()
        # In this order, a run that another job begins meanwhile is not taken for a stranger's.
        if is_file or (self._contents() and not (self.run / LEDGER).exists()):
            raise InputError(
                f"{place} exists and is not an owl2vec-spark run, so it is left alone. "
                "Give a new or empty folder."
            )
        for name in (name for names in OUTPUTS.values() for name in names):
            if any(is_within(source, place / name) for source in inputs):
                raise InputError(f"{place / name} is an input, and would be replaced.")

    def _contents(self) -> list[str]:
        return [it.name for it in self.run.place.children() if not it.name.startswith(_LOCK)]

    def _read_records(self) -> None:
        self._ledger = self.run.ledger() if (self.run / LEDGER).exists() else {}
        self._earlier: dict[str, Any] = {"stages": {}}
        if not self._trains and (self.run / MANIFEST).exists():
            self._earlier = self.run.manifest()
        # A saved run has no corpus, and its manifest tells which one it was trained on.
        self._found = self._earlier["stages"] | self._ledger

    def __enter__(self) -> Stages:
        with ExitStack() as held:
            held.enter_context(removing_new_folders(self.run.place))
            held.enter_context(self._lock)
            self._read_records()
            if not self._contents():
                held.enter_context(self._starting_run())
            self._held = held.pop_all()
        return self

    def __exit__(self, *failure: Any) -> None:
        self._held.__exit__(*failure)

    @contextmanager
    def _starting_run(self) -> Iterator[None]:
        """Mark the folder as a run, and empty it again unless a rerun could use what it holds."""
        try:
            self.run.write_ledger({})
            yield
        except BaseException as failure:
            refused = isinstance(failure, InputError) and "train" not in self._ledger
            if refused or not self._ledger:
                with suppress(OSError, OWL2VecError):
                    self._lock.check()
                    own = [name for names in OUTPUTS.values() for name in names]
                    for name in (*own, SCRATCH, LEDGER):
                        (self.run / name).delete()
            raise

    def has(self, name: str) -> bool:
        return name in self._ledger

    def __call__(self, name: str, key: str, work: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        """See that the run holds this stage's output. `work` writes it, and returns counts."""
        key = f"{code_digest('pipeline', *STAGE_CODE[name])}:{key}"
        self._check_model_stays(name, key)
        # Training on several threads never repeats, so only what came of these very tokens fits.
        is_outdated = self.records.get("train", {}).get("reused") is False
        runs = () if is_outdated else (self.run, *self._others)
        with self._writing:
            source = next((run for run in runs if _holds(run, name, key)), None)
        if source is self.run:
            log.info("%s: reused", name)
            self.records[name] = self._ledger[name] | {"reused": True}
            return self.records[name]
        if source:
            self.begin(name)
            source.copy_stage(name, self.run)
            record = source.ledger()[name] | {"reused": True}
        else:
            started = time.perf_counter()
            with PeakMemory() as memory:
                counts = work()
            record = {"key": key, "seconds": round(time.perf_counter() - started, 3)}
            record |= {"peak_memory_mb": memory.megabytes, "reused": False, "counts": counts}
            log.info("%s: %.1f s%s", name, record["seconds"], _summary(counts))
        self.records[name] = self._ledger[name] = record | {"bytes": self.run.size_of(name)}
        self._write_ledger()
        return self.records[name]

    def _check_model_stays(self, name: str, key: str) -> None:
        has_model = not self._trains and "train" in self._found
        if has_model and name in _LATER and self._found.get(name, {}).get("key") != key:
            raise InputError(
                f"{self.run.place} holds vectors that came of another input, other settings or "
                "another release of owl2vec-spark, so it is left alone. Give a new folder, or "
                "use `embed` to replace them."
            )

    def begin(self, name: str, keep: Sequence[str] = ()) -> None:
        """Clear a stage's old output. Work calls this last thing before it writes, so that a
        failure before then leaves the earlier run whole."""
        for outdated in (name, *(_LATER[name] if name == "train" else ())):
            self._ledger.pop(outdated, None)
        self._write_ledger()
        if self._trains or name == "project" or "train" not in self._found:
            (self.run / MANIFEST).delete()
        for output in set(OUTPUTS[name]) - set(keep):
            (self.run / output).delete()

    def _write_ledger(self) -> None:
        with self._writing:  # Two stages may run at once.
            self._lock.check()
            self.run.write_ledger(dict(self._ledger))

    def finish(self, manifest: dict[str, Any]) -> dict[str, Any]:
        """Delete outdated stages, and write the manifest, which marks the run as whole.

        Where later stages stay, so does their manifest, with this command's stages added.
        """
        kept = set() if self._trains else self._ledger.keys() - self.records.keys()
        for name, record in self.records.items():
            if self._found.get(name, {}).get("key") != record["key"]:
                kept -= set(_LATER.get(name, ()))
        for name in OUTPUTS.keys() - self.records.keys() - kept:
            if name in self._ledger or any((self.run / it).exists() for it in OUTPUTS[name]):
                self.begin(name)
        earlier = self._earlier["stages"]
        furthest = next(name for name in reversed(OUTPUTS) if name in kept | self.records.keys())
        stages = {name: earlier[name] for name in kept if name in earlier} | manifest["stages"]
        if furthest in kept and furthest in earlier:
            stages = earlier | {name: stages[name] for name in self.records}
            if "walk" in self.records:
                stages["walk"] = stages["walk"] | {"settings": manifest["settings"]}
            manifest = self._earlier
        manifest = manifest | {"stages": {n: stages[n] for n in ("read", *OUTPUTS) if n in stages}}
        self._write_manifest(manifest)
        return manifest

    def copy_run(self, source: Run, leave_out: Sequence[str] = ()) -> None:
        """Make this run a copy of a finished one."""
        manifest = source.manifest()
        kept = {name: record for name, record in source.ledger().items() if name not in leave_out}
        for name in OUTPUTS:
            self.begin(name)
            if name in kept:
                source.copy_stage(name, self.run)
        self._ledger = kept
        self._write_manifest(manifest)

    def _write_manifest(self, manifest: dict[str, Any]) -> None:
        self._write_ledger()
        (self.run / MANIFEST).replace_bytes(json.dumps(manifest, indent=2).encode() + b"\n")


def _holds(run: Run, name: str, key: str) -> bool:
    record = run.ledger().get(name)
    return record is not None and record["key"] == key and record["bytes"] == run.size_of(name)


def _summary(counts: dict[str, Any]) -> str:
    numbers = [
        f"{n:,} {name.replace('_', ' ')}" for name, n in counts.items() if type(n) is int and n
    ]
    return f" ({', '.join(numbers)})" if numbers else ""
