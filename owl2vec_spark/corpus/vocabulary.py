"""The corpus's tokens: nodes, words and Weisfeiler-Lehman labels under one numbering."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.corpus.walks import Hashes
from owl2vec_spark.data import schemas
from owl2vec_spark.data.arrays import Ints, contiguous
from owl2vec_spark.text.lexicon import node_tokens


@dataclass(frozen=True)
class Vocabulary:
    table: pa.Table  # schemas.VOCABULARY
    nodes: Ints  # each node's token
    words: Ints  # each word's token
    wl: Ints  # (rounds, nodes)

    @classmethod
    def of(cls, nodes: pa.Table, words: pa.Array, wl: Hashes) -> "Vocabulary":
        names = node_tokens(nodes)
        is_iri = pc.is_in(nodes["kind"], pa.array(["class", "individual", "property", "other"]))
        parts = [
            [names, pc.if_else(is_iri, "iri", "node"), names],
            [words, pa.repeat("word", len(words)), words],
        ]
        for number, labels in enumerate(wl, 1):
            tokens = pa.array([f"wl{number}:{label:016x}" for label in labels.tolist()])
            keys = pc.binary_join_element_wise(f"wl{number}", names, ":")
            parts.append([tokens, pa.repeat("wl", len(labels)), keys])
        table = pa.concat_tables(pa.table(part, schema=schemas.VOCABULARY) for part in parts)
        # A keyword such as `some` is the same token as the word.
        ids = np.array(contiguous(table["token"].dictionary_encode()).indices)
        node_ids, word_ids, wl_ids = np.split(ids, np.cumsum([len(names), len(words)]))
        firsts = np.unique(ids, return_index=True)[1]
        return cls(table.take(firsts), node_ids, word_ids, wl_ids.reshape(wl.shape))
