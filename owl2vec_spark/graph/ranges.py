"""Each partition owns a range of terms. It learns what is known of them, and numbers them."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data.arrays import Ints
from owl2vec_spark.graph.tables import Column, encoded, stacked
from owl2vec_spark.spark.datasets import Routed

# A partition that wants to hear of a term from its owner.
QUESTIONS = pa.schema([("name", pa.string()), ("asker", pa.int32())])


@dataclass(frozen=True)
class Ranges:
    firsts: list[str]  # the least term of each partition

    @classmethod
    def of(cls, sample: Iterable[tuple[str, float]], partitions: int) -> "Ranges":
        """Ranges of about equal weight. A hub that outweighs a range gets few neighbours."""
        terms, weights = zip(*sorted([("", 0.0), *sample]), strict=True)
        cuts = np.searchsorted(
            np.cumsum(weights), np.arange(partitions) * sum(weights) / partitions
        )
        return cls([terms[cut] for cut in cuts])

    def owners(self, terms: Column) -> Ints:
        """A binary search for all the terms at once."""
        firsts, found = pa.array(self.firsts), np.zeros(len(terms), np.int32)
        for bit in reversed(range((len(firsts) - 1).bit_length())):
            tried = np.minimum(found + (1 << bit), len(firsts) - 1)
            found = np.where(np.array(pc.greater_equal(terms, firsts.take(tried))), tried, found)
        return found

    def send(self, table: pa.Table, by: str | int = 0) -> Routed:
        """Each row to the owner of a term in it. That of a list is its first."""
        terms = table[by]
        terms = pc.list_element(terms, 0) if pa.types.is_list(terms.type) else terms
        return Routed(table, self.owners(terms), len(self.firsts))

    def ask(self, *sent: Routed) -> Routed:
        """Questions about every term in some rows, on behalf of the partitions that get them."""
        terms, askers = [], []
        for table, to, _ in sent:
            for name in {"subject", "predicate", "object", "tokens"} & set(table.column_names):
                is_list = name == "tokens"
                terms.append(pc.list_flatten(table[name]) if is_list else table[name])
                repeats = np.asarray(pc.list_value_length(table[name])) if is_list else 1
                askers.append(np.repeat(np.broadcast_to(to, len(table)), repeats))
        names, codes = encoded(stacked(*terms))
        if (size := len(self.firsts)) == 1:
            return self.send(pa.table([names, np.zeros(len(names), np.int32)], schema=QUESTIONS))
        pairs = pc.unique(codes.astype(np.int64) * size + np.concatenate(askers))
        at, asker = np.divmod(np.asarray(pairs), size)
        return self.send(pa.table([names.take(at), asker], schema=QUESTIONS))
