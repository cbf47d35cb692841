"""Settings for scheduled refreshes, and for jobs that meet at one output."""

from dataclasses import dataclass

from owl2vec_spark.config.option import option


@dataclass(frozen=True, kw_only=True)
class LockSettings:
    """Lock"""

    lock_wait: int = option(
        900, "seconds to wait for another job on the same output", minimum=0, changes_result=False
    )


@dataclass(frozen=True, kw_only=True)
class RefreshSettings(LockSettings):
    """Refresh"""

    keep: int | None = option(
        None,
        "delete all but the last N versions, the published one and pinned ones",
        minimum=1,
        changes_result=False,
    )
    force: bool = option(False, "publish a release that the gates hold back", changes_result=False)
    full_retrain: bool = option(
        False, "train every vector again, and align to the last version", changes_result=False
    )
    new_space: bool = option(
        False, "allow vectors that are not comparable with earlier ones", changes_result=False
    )
    dry_run: bool = option(
        False, "do all the work, say what would happen, and keep nothing", changes_result=False
    )
