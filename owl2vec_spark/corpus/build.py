"""Graph to corpus: walks, Weisfeiler-Lehman labels and the three documents, on Spark."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.config import Settings
from owl2vec_spark.corpus.documents import Plan, write_block
from owl2vec_spark.corpus.vocabulary import Vocabulary
from owl2vec_spark.corpus.walks import Adjacency, Hashes, Walker
from owl2vec_spark.corpus.weisfeiler_lehman import wl_labels
from owl2vec_spark.data import schemas
from owl2vec_spark.data.arrays import Ragged, contiguous
from owl2vec_spark.data.graph import OntologyGraph
from owl2vec_spark.data.namespaces import OWL, OWL2VEC, RDF, RDFS
from owl2vec_spark.data.sentences import Sentences
from owl2vec_spark.data.terms import is_entity
from owl2vec_spark.kernels.streams import hash_runs
from owl2vec_spark.spark.session import Session
from owl2vec_spark.spark.tasks import distribute
from owl2vec_spark.text.lexicon import Lexicon

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

# The number of blocks follows from the graph alone, so the corpus does not depend on the cluster.
_TOKENS_IN_A_BLOCK = 400_000


def build_corpus(
    spark: Session, graph: OntologyGraph, settings: Settings
) -> tuple[DataFrame, pa.Table]:
    """The corpus (schemas.CORPUS) and its vocabulary (schemas.VOCABULARY)."""
    plan, vocabulary = plan_corpus(spark, graph, settings)
    blocks = plan.seed_blocks.size
    frame = distribute(spark, write_block, plan, blocks, schemas.CORPUS, settings.partitions)
    return frame, vocabulary


def build_sentences(spark: Session, graph: OntologyGraph, settings: Settings) -> DataFrame:
    """The corpus as token strings (schemas.SENTENCES)."""
    plan, vocabulary = plan_corpus(spark, graph, settings)
    payload, blocks = (plan, contiguous(vocabulary["token"])), plan.seed_blocks.size
    return distribute(spark, _spell_block, payload, blocks, schemas.SENTENCES, settings.partitions)


def build_walks(spark: Session, graph: OntologyGraph, settings: Settings) -> DataFrame:
    walks_only = settings.replace(documents=["structure"], axiom_sentences=False)
    return build_sentences(spark, graph, walks_only).select("tokens")


def _spell_block(payload: tuple[Plan, pa.Array], block: int) -> Iterator[pa.RecordBatch]:
    for row in write_block(payload[0], block):
        yield from spell_out(row, payload[1])


def plan_corpus(spark: Session, graph: OntologyGraph, settings: Settings) -> tuple[Plan, pa.Table]:
    adjacency, size = Adjacency.of(graph), graph.nodes.num_rows
    walker = Walker.of(adjacency, settings)
    lexicon = Lexicon.of(graph, settings.tokenizer)
    is_wl = settings.walker == "wl"
    wl = wl_labels(spark, adjacency, settings) if is_wl else np.empty((0, size), np.uint64)
    vocabulary = Vocabulary.of(graph.nodes, lexicon.words, wl)
    labels, texts = (
        Ragged(p.bounds, vocabulary.words[p.values]) for p in (lexicon.labels, lexicon.texts)
    )
    axioms = Ragged.from_arrow(graph.axioms["tokens"][: None if settings.axiom_sentences else 0])
    seeds, annotated = np.flatnonzero(graph.nodes["seed"]), np.array(graph.annotations["node"])

    steps = walker.paths[0, seeds].sum() * (settings.walk_depth + 1) * (1 + len(wl))
    tokens = (steps + len(axioms.values)) * (1 + labels.lengths.mean()) + len(texts.values)
    blocks = int(tokens // _TOKENS_IN_A_BLOCK) + 1

    def dealt(hashes: Hashes) -> Ragged:
        return Ragged.grouped((hashes % np.uint64(blocks)).astype(np.int64), blocks)

    seed_blocks = dealt(adjacency.names[seeds])
    plan = Plan(
        walker=walker,
        wl=vocabulary.wl,
        phrases=Ragged.stack(labels, Ragged.singletons(vocabulary.nodes), texts),
        synonyms=_synonyms(graph, texts) if settings.synonyms else None,
        keeps_iri=_own_entities(graph.nodes),
        axioms=axioms,
        annotated=annotated,
        seed_blocks=Ragged(seed_blocks.bounds, seeds[seed_blocks.values]),
        axiom_blocks=dealt(hash_runs(axioms.bounds, adjacency.names[axioms.values])),
        annotation_blocks=dealt(hash_runs(texts.bounds, texts.values.astype(np.uint64))),
        documents=settings.documents,
        combined=settings.combined,
    )
    return plan, vocabulary.table


def _synonyms(graph: OntologyGraph, texts: Ragged) -> Ragged:
    size = graph.nodes.num_rows
    is_synonym = np.array(pc.equal(graph.annotations["role"], "synonym"))
    rows = np.flatnonzero(is_synonym & (texts.lengths > 0))
    owners = np.concatenate([np.arange(size), np.array(graph.annotations["node"])[rows]])
    bounds, order = Ragged.grouped(owners, size)
    return Ragged(bounds, np.concatenate([np.arange(size), 2 * size + rows])[order])


def _own_entities(nodes: pa.Table) -> np.ndarray:
    """Classes, individuals and the ontology's own properties."""
    own = np.array(pc.equal(nodes["kind"], "property"))
    for namespace in (RDF, RDFS, OWL, OWL2VEC):
        own &= ~np.array(pc.starts_with(nodes["name"], namespace))
    return own | is_entity(nodes)


def spell_out(rows: pa.Table | pa.RecordBatch, tokens: pa.Array) -> Iterator[pa.RecordBatch]:
    """Rows of schemas.CORPUS as rows of schemas.SENTENCES."""
    for at, document in enumerate(rows["document"].to_pylist()):
        ids, lengths, counts = Sentences.unpack(rows.slice(at, 1))
        bounds = Ragged.of(lengths, ids).bounds.astype(np.int32)
        sentences = pa.ListArray.from_arrays(bounds, contiguous(tokens.take(ids)))
        columns = [pa.repeat(document, len(counts)), sentences, pa.array(counts)]
        yield pa.record_batch(columns, schema=schemas.SENTENCES)
