"""The corpus's tokens: nodes, words and Weisfeiler-Lehman labels under one numbering.

Tokens are numbered in the order of their hashes. A partition takes a range of hashes, so the
numbers are the same for any number of partitions.
"""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.corpus.walks import Hashes
from owl2vec_spark.data import schemas
from owl2vec_spark.data.arrays import Ints, contiguous, hash_rows, offsets
from owl2vec_spark.spark.datasets import Part, Routed
from owl2vec_spark.text.lexicon import node_tokens


def tokens_of(nodes: pa.Table, words: pa.Array, wl: Hashes) -> pa.Table:
    """schemas.VOCABULARY, with repeats: some nodes, their labels in each WL round, and words."""
    names = node_tokens(nodes)
    is_iri = pc.is_in(nodes["kind"], pa.array(["class", "individual", "property", "other"]))
    parts = [[names, pc.if_else(is_iri, "iri", "node"), names]]
    for number, labels in enumerate(wl, 1):
        tokens = pa.array([f"wl{number}:{label:016x}" for label in labels.tolist()], pa.string())
        keys = pc.binary_join_element_wise(f"wl{number}", names, ":")
        parts.append([tokens, pa.repeat("wl", len(labels)), keys])
    parts.append([words, pa.repeat("word", len(words)), words])
    return pa.concat_tables(pa.table(part, schema=schemas.VOCABULARY) for part in parts)


def ask_for_ids(part: Part, tokens: pa.Table) -> Routed:
    """Send each token to the partition that numbers it."""
    hashes = hash_rows(tokens.select(["token"]))
    places = (part.number << 32) + np.arange(len(tokens))
    asked = tokens.append_column("hash", pa.array(hashes)).append_column("place", pa.array(places))
    return part.to(asked, (hashes >> np.uint64(32)) * np.uint64(part.partitions) >> np.uint64(32))


def number_tokens(part: Part, asked: pa.Table, to_askers: bool = False) -> dict[str, Any]:
    """A step. A keyword such as `some` is the same token as the word, and counts as a node."""
    asked = asked.sort_by([(name, "ascending") for name in ("hash", "token", "type", "key")])
    tokens, is_first = contiguous(asked["token"]), np.ones(len(asked), bool)
    is_first[1:] = pc.not_equal(tokens[1:], tokens[:-1])
    ranks = np.cumsum(is_first, dtype=np.int32) - 1
    ids = {"place": asked["place"], "part": np.full_like(ranks, part.number), "rank": ranks}
    return {
        "vocabulary": asked.filter(is_first).select(schemas.VOCABULARY.names),
        "ids": part.to(pa.table(ids), np.asarray(asked["place"]) >> 32 if to_askers else 0),
        "size": int(is_first.sum()),
        "digest": int(np.asarray(asked["hash"])[is_first].sum()),
    }


def token_ids(ids: pa.Table, sizes: list[int]) -> Ints:
    return offsets(np.array(sizes))[np.asarray(ids["part"])] + np.asarray(ids["rank"])


def ids_by_partition(ids: pa.Table, sizes: list[int], partitions: int) -> list[Ints]:
    """For each partition that asked, the ids of its tokens in the order that it gave them."""
    places = np.asarray(ids["place"])
    starts = offsets(np.bincount(places >> 32, minlength=partitions))
    found = np.empty(len(ids), np.int32)
    found[starts[places >> 32] + (places & 0xFFFFFFFF)] = token_ids(ids, sizes)
    return np.split(found, starts[1:-1])
