"""A corpus in partitions."""

from typing import Any, NamedTuple

from owl2vec_spark.spark.datasets import Dataset

_ENOUGH_TOKENS, _FEWEST_EPOCHS, _MOST_EPOCHS = 20_000_000, 5, 200


class Corpus(NamedTuple):
    rows: Dataset  # schemas.CORPUS
    vocabulary: Dataset  # schemas.VOCABULARY
    counts: dict[str, Any]  # of `blocks`, `tokens` and `distinct_tokens`, for the manifest too

    def epochs(self, given: int | None) -> int:
        """As given, or else enough for a small corpus to be learnt, which takes it no time."""
        if given is not None:
            return given
        enough = _ENOUGH_TOKENS // max(1, self.counts["tokens"])
        return min(max(enough, _FEWEST_EPOCHS), _MOST_EPOCHS)
