"""The words of an ontology's labels and annotations."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data.arrays import Ragged, contiguous
from owl2vec_spark.data.graph import OntologyGraph
from owl2vec_spark.data.terms import is_entity
from owl2vec_spark.text.tokenizers import split_at_spaces, tokenize


@dataclass(frozen=True)
class Lexicon:
    words: pa.Array
    labels: Ragged  # for each node, its label's words
    texts: Ragged  # for each row of the graph's annotations, its words

    @classmethod
    def of(cls, graph: OntologyGraph, tokenizer: str) -> "Lexicon":
        if tokenizer not in graph.lexicons:
            graph.lexicons[tokenizer] = cls.tokenized(graph.nodes, graph.annotations, tokenizer)
        return graph.lexicons[tokenizer]

    @classmethod
    def tokenized(cls, nodes: pa.Table, annotations: pa.Table, tokenizer: str) -> "Lexicon":
        labels, size = nodes["label"], nodes.num_rows
        texts = pa.chunked_array([*labels.chunks, *annotations["text"].chunks], pa.string())
        phrases, words = tokenize(texts, tokenizer)
        # An entity whose label the tokenizer drops, such as "007", still needs a word.
        wordless = np.flatnonzero((phrases.lengths[:size] == 0) & is_entity(nodes))
        whole = pc.binary_join(split_at_spaces(labels.take(wordless)), "_")
        merged = pa.concat_arrays([words, contiguous(whole)]).dictionary_encode()
        rows = np.arange(size)
        rows[wordless] = phrases.size + np.arange(len(wordless))
        with_whole = Ragged.stack(
            phrases, Ragged.singletons(np.array(merged.indices)[len(words) :])
        )
        return cls(
            merged.dictionary, with_whole.take(rows), phrases.take(np.arange(size, phrases.size))
        )


def node_tokens(nodes: pa.Table) -> pa.ChunkedArray:
    """No token holds white space, and a literal is quoted so that it is never taken for a word."""
    pieces = split_at_spaces(nodes["name"])
    quoted = pc.binary_join_element_wise('"', pc.binary_join(pieces, "_"), '"', "")
    return pc.if_else(pc.equal(nodes["kind"], "literal"), quoted, pc.binary_join(pieces, "%20"))
