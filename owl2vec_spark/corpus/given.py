"""A corpus of sentences that the user gives as strings."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.corpus.vocabulary import ask_for_ids, number_tokens, token_ids
from owl2vec_spark.data import schemas
from owl2vec_spark.data.arrays import Ragged, contiguous, hash_rows, with_columns
from owl2vec_spark.data.sentences import Sentences
from owl2vec_spark.spark.corpora import Corpus
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Dataset, Part

_TOKENS_IN_A_BLOCK, _BLOCKS_IN_A_PARTITION = 20_000, 200


def corpus_of(flow: Flow, sentences: Dataset, tokens: int) -> Corpus:
    """From `tokens` and `count` in any order. Each block is a sample of the sentences."""
    blocks = tokens // _TOKENS_IN_A_BLOCK + 1
    flow.partitions = -(-blocks // _BLOCKS_IN_A_PARTITION)
    dealt = flow.step(_deal, {"sentences": sentences}, blocks=blocks)
    asked = flow.step(_ask, dealt)["asked"]
    numbered = flow.step(number_tokens, {"asked": asked}, to_askers=True)
    packed = flow.step(_pack, dealt | {"ids": numbered["ids"]}, sizes=numbered["size"])
    counts = {
        "blocks": blocks,
        "tokens": sum(packed["tokens"]),
        "distinct_tokens": sum(numbered["size"]),
    }
    return Corpus(packed["rows"], numbered["vocabulary"], counts)


def _deal(part: Part, sentences: pa.Table, blocks: int) -> dict[str, Any]:
    hashes = hash_rows(pa.table({"text": pc.binary_join(sentences["tokens"], " ")}))
    block = (hashes % np.uint64(blocks)).astype(np.int32)
    return {"sentences": part.by_key(with_columns(sentences, hash=hashes, block=block), "block")}


def _ask(part: Part, sentences: pa.Table) -> dict[str, Any]:
    words = pc.list_flatten(sentences["tokens"]).unique()
    tokens = pa.table([words, pa.repeat("word", len(words)), words], schema=schemas.VOCABULARY)
    return {"asked": ask_for_ids(part, tokens)}


def _pack(part: Part, sentences: pa.Table, ids: pa.Table, sizes: list[int]) -> dict[str, Any]:
    words = contiguous(pc.list_flatten(sentences["tokens"])).dictionary_encode().indices
    numbers = token_ids(ids, sizes)[np.argsort(ids["place"])][np.asarray(words)]
    text = Ragged.of(np.asarray(pc.list_value_length(sentences["tokens"])), numbers)
    counts, blocks = (np.asarray(sentences[name]) for name in ("count", "block"))
    lengths = text.lengths.astype(np.int32)
    order = np.lexsort((counts, np.asarray(sentences["hash"]), blocks))
    rows = [
        Sentences(text.take(some).values, lengths[some], counts[some]).pack(blocks[some[0]], "")
        for some in np.split(order, np.flatnonzero(np.diff(blocks[order])) + 1)
        if len(some)
    ]
    return {
        "rows": pa.Table.from_batches(rows, schemas.CORPUS),
        "tokens": int(counts @ text.lengths),
    }
