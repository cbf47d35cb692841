"""Settings: their declarations, presets and files."""

from owl2vec_spark.config.settings import EMBEDDING_GROUPS, RunSettings, Settings

__all__ = ["EMBEDDING_GROUPS", "RunSettings", "Settings"]
