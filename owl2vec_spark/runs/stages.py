"""Running a stage in a run's folder, unless an identical one has finished."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from owl2vec_spark.progress import log
from owl2vec_spark.runs.keys import fingerprint as fingerprint
from owl2vec_spark.runs.memory import PeakMemory
from owl2vec_spark.runs.run import MANIFEST, OUTPUTS, Run
from owl2vec_spark.version import __version__


class Stages:
    """The stages of one run. Those in `others` are copied rather than computed again."""

    def __init__(self, run: Run, others: Sequence[Run] = ()) -> None:
        run.check_writable()
        self.run, self._others = run, others
        self._ledger = run.ledger()
        self.records: dict[str, dict[str, Any]] = {}
        self.changed = False

    def has(self, name: str) -> bool:
        return name in self._ledger

    def __call__(self, name: str, key: str, work: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        """See that the run holds this stage's output. `work` writes it, and returns counts."""
        key = f"{__version__}:{key}"
        source = next((run for run in (self.run, *self._others) if _holds(run, name, key)), None)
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
        self.run.write_ledger(self._ledger)
        return self.records[name]

    def begin(self, name: str, keep: Sequence[str] = ()) -> None:
        """Clear a stage's old output. Work calls this last thing before it writes, so that a
        failure before then leaves the earlier run whole."""
        self.changed = True
        self._ledger.pop(name, None)
        self.run.write_ledger(self._ledger)
        (self.run / MANIFEST).delete()
        for output in set(OUTPUTS[name]) - set(keep):
            (self.run / output).delete()

    def drop_the_rest(self) -> None:
        """Delete the output of earlier stages that no longer belongs with the ones just run."""
        for name in OUTPUTS.keys() - self.records.keys():
            self.begin(name)


def _holds(run: Run, name: str, key: str) -> bool:
    record = run.ledger().get(name)
    return record is not None and record["key"] == key and record["bytes"] == run.size_of(name)


def _summary(counts: dict[str, Any]) -> str:
    numbers = [
        f"{n:,} {name.replace('_', ' ')}" for name, n in counts.items() if type(n) is int and n
    ]
    return f" ({', '.join(numbers)})" if numbers else ""
