"""Settings for making an entity's vectors from Word2Vec's."""

from dataclasses import dataclass

from owl2vec_spark.config.option import option


@dataclass(frozen=True, kw_only=True)
class VectorSettings:
    """Vectors"""

    vector: str = option(
        "joined",
        "what the `vector` column, look-ups and scorers use: a contrastive text encoder joined "
        "with skip-gram and the hierarchy; a blend of the last two; or the paper's IRI vector, "
        "word vector, or both",
        choices=("joined", "blend", "iri", "word", "both"),
    )
    sentence_model: str | None = option(
        None,
        "join in this sentence-transformers model, by name or folder, such as all-MiniLM-L6-v2",
    )

    @property
    def mixes_relatives(self) -> bool:
        return self.vector in ("joined", "blend")
