"""Settings for reading an ontology and reasoning over it."""

from dataclasses import dataclass

from owl2vec_spark.config.option import option


@dataclass(frozen=True, kw_only=True)
class ReadingSettings:
    """Reading"""

    format: str | None = option(
        None,
        "the syntax of the input (default: the one that its content shows)",
        choices=(
            *("rdfxml", "turtle", "trig", "ntriples", "nquads", "jsonld"),
            *("owlxml", "functional", "manchester", "obo", "obographs", "parquet", "csv"),
        ),
    )
    imports: str = option(
        "local",
        "owl:imports: find them on disk, go without those not found, or download those",
        choices=("local", "skip", "fetch"),
    )


@dataclass(frozen=True, kw_only=True)
class ReasoningSettings:
    """Reasoning"""

    reasoner: str = option(
        "none",
        "add entailed subsumptions and memberships before the graph is made",
        choices=("none", "elk", "hermit", "pellet"),
    )
    reasoner_timeout: int = option(
        600, "seconds that the reasoner may take", minimum=1, changes_result=False
    )
