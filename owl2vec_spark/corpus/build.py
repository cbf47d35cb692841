"""The corpus, written block by block in partitions."""

import hashlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from owl2vec_spark.config import Settings
from owl2vec_spark.corpus.documents import Plan, write_block
from owl2vec_spark.corpus.plan import plan_corpus
from owl2vec_spark.data import schemas
from owl2vec_spark.data.arrays import Ragged, contiguous
from owl2vec_spark.data.sentences import Sentences
from owl2vec_spark.spark.corpora import Corpus
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Dataset, Mapped, Part
from owl2vec_spark.spark.graphs import GraphParts
from owl2vec_spark.storage.location import Location

_FEWEST_TOKENS_IN_A_TASK, _MOST_TOKENS_IN_A_TASK = 500_000, 12_000_000


def build_corpus(
    flow: Flow, graph: GraphParts, settings: Settings, folder: Location | None = None
) -> Corpus:
    """With a run's `folder`, the corpus and vocabulary are written there."""
    into = [{name: folder / name} if folder else {} for name in ("vocabulary", "corpus")]
    tables = graph.tables("nodes", "edges", "axioms", "annotations", "links")
    made = flow.stage(plan_corpus, tables, into=into[0], starts=graph.starts, settings=settings)
    tokens, blocks = made["tokens"], made["blocks"]
    wanted = min(flow.slots, tokens // _FEWEST_TOKENS_IN_A_TASK) or 1
    wanted *= -(-tokens // (wanted * _MOST_TOKENS_IN_A_TASK))
    parts = min(blocks, max(wanted, settings.partitions or 1))
    given = {"plan": made["plan"], "tasks": parts}
    written = flow.step(_write, parts=range(parts), into=into[1], through_files=True, **given)
    sentences, tokens, digest = map(sum, zip(*written["totals"], strict=True))
    counts = {"blocks": blocks, "sentences": sentences, "tokens": tokens}
    counts["distinct_tokens"] = made["vocabulary"].rows
    counts["corpus_digest"] = f"{(digest + made['digest']) % 2**256:064x}"
    return Corpus(written["corpus"], made["vocabulary"], counts)


def _write(part: Part, plan: Plan, tasks: int) -> dict[str, Any]:
    rows, sentences, tokens, digest = [], 0, 0, 0
    for block in np.array_split(np.arange(plan.blocks.size), tasks)[part.number].tolist():
        for document, text in write_block(plan, block):
            rows.append(text.pack(block, document))
            sentences, tokens = sentences + int(text.counts.sum()), tokens + text.size
            # A sum, so that it does not matter which partition writes a block.
            state = hashlib.sha256(f"{block} {document}".encode())
            for array in text:
                state.update(array.data)
            digest += int.from_bytes(state.digest())
    corpus = pa.Table.from_batches(rows, schemas.CORPUS)
    return {"corpus": corpus, "totals": (sentences, tokens, digest)}


def build_walks(
    flow: Flow, graph: GraphParts, settings: Settings, into: Mapping[str, Location] | None = None
) -> Dataset:
    walks_only = settings.replace(documents=["structure"], axiom_sentences=False)
    return spell_out(flow, build_corpus(flow, graph, walks_only), ["tokens"], into)


def spell_out(
    flow: Flow,
    corpus: Corpus,
    columns: list[str] = schemas.SENTENCES.names,
    into: Mapping[str, Location] | None = None,
) -> Dataset:
    """A corpus as schemas.SENTENCES, which `into` knows as `sentences`."""
    gathered = flow.step(_gather, {"tokens": corpus.vocabulary.select("token")}, through_files=True)
    tokens = flow.step(_map, gathered, parts=[0], through_files=True)["tokens"]
    given = {"tokens": tokens, "columns": columns}
    return flow.step(_spell, {"rows": corpus.rows}, into=into, through_files=True, **given)[
        "sentences"
    ]


def _gather(part: Part, tokens: pa.Table) -> dict[str, Any]:
    return {"tokens": part.to(tokens, 0)}


def _map(part: Part, tokens: pa.Table) -> dict[str, Any]:
    return {"tokens": Mapped(contiguous(tokens["token"].cast(pa.large_string())))}


def _spell(part: Part, rows: pa.Table, tokens: pa.Array, columns: list[str]) -> dict[str, Any]:
    batches = []
    for at, document in enumerate(rows["document"].to_pylist()):
        ids, lengths, counts = Sentences.unpack(rows.slice(at, 1))
        bounds = Ragged.of(lengths, ids).bounds.astype(np.int32)
        sentences = pa.ListArray.from_arrays(bounds, tokens.take(ids).cast(pa.string()))
        cells = [pa.repeat(document, len(counts)), sentences, pa.array(counts)]
        batches.append(pa.record_batch(cells, schema=schemas.SENTENCES))
    return {"sentences": pa.Table.from_batches(batches, schemas.SENTENCES).select(columns)}
