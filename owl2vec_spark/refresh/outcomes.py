"""How a refresh ended, for people and for programs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from owl2vec_spark.errors import OWL2VecError


class HeldBackError(OWL2VecError):
    """A release that failed a gate. `version` is the one that stays published, if any.

    `vanished` lists the first of the `vanished_count` terms that went without being obsoleted or
    merged, by IRI. The store's `held-back/` has them all.
    """

    def __init__(
        self,
        reasons: Sequence[str],
        version: str | None = None,
        vanished: Sequence[str] = (),
        vanished_count: int = 0,
    ) -> None:
        super().__init__(reasons, version, vanished, vanished_count)
        self.reasons, self.version = list(reasons), version
        self.vanished, self.vanished_count = list(vanished), vanished_count

    def __str__(self) -> str:
        kept = f"Version {self.version} stays" if self.version else "Nothing is"
        return (
            f"The release is held back: {'; '.join(self.reasons)}. {kept} published. "
            "If this is what you expect, pass --force."
        )

    def as_json(self) -> dict[str, Any]:
        about = {name: getattr(self, name) for name in ("version", "reasons", "vanished_count")}
        return {"status": "held_back", "published": False} | about | {"vanished": self.vanished}


@dataclass(frozen=True)
class Refresh:
    """What a refresh did.

    `status` is published, would_publish (after a dry run), unchanged or withdrawn. `version` is
    the one that is published now. `training` is first, incremental, full or none.
    """

    status: str
    version: str | None
    summary: str
    vector_space: str
    release: str | None
    training: str = "none"
    changes: dict[str, int] = field(default_factory=dict)
    median_drift: float | None = None
    forced: list[str] = field(default_factory=list)

    @property
    def published(self) -> bool:
        return self.status == "published"

    def __str__(self) -> str:
        return self.summary

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"published": self.published}

    @classmethod
    def unchanged(cls, version: str, manifest: dict[str, Any]) -> Refresh:
        summary = f"Nothing changed: version {version} is up to date."
        return cls("unchanged", version, summary, *_about(manifest))

    @classmethod
    def withdrawn(cls, version: str, manifest: dict[str, Any], withdrawn: str) -> Refresh:
        summary = (
            f"Nothing to do: this input is version {withdrawn}, which was rolled back. "
            f"{version} stays published, unless you pass --force."
        )
        return cls("withdrawn", version, summary, *_about(manifest))

    @classmethod
    def built(cls, version: str, manifest: dict[str, Any], dry_run: bool) -> Refresh:
        record, (space, release) = manifest["refresh"], _about(manifest)
        changes, drift = record.get("changes", {}), record.get("median_drift")
        start = "Would publish a new version" if dry_run else f"Published version {version}"
        lines = [
            start + (f" of {release}" if release else ""),
            f"training: {record['training']}; vector space: {space}",
            ", ".join(f"{count:,} {name}" for name, count in changes.items()),
            "" if drift is None else f"median drift of unchanged terms: {drift:.4f}",
        ]
        status, now = ("would_publish", record["parent"]) if dry_run else ("published", version)
        details = record["training"], changes, drift, record["forced"]
        return cls(status, now, "\n".join(filter(None, lines)), space, release, *details)


def _about(manifest: dict[str, Any]) -> tuple[str, str | None]:
    return manifest["vector_space"], manifest["ontology"]["release"]
