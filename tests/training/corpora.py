import numpy as np
import pyarrow as pa

from owl2vec_spark.config import Settings
from owl2vec_spark.data import schemas
from owl2vec_spark.data.sentences import Sentences
from owl2vec_spark.spark.corpora import Corpus
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Dataset
from owl2vec_spark.training.train import train_tokens


def corpus_of(sentences, blocks=1, count=1):
    """Sentences of token ids as a corpus, in which token n is `w<n>`."""
    rows = []
    for block in range(blocks):
        some = sentences[block::blocks]
        arrays = np.concatenate(some), [len(s) for s in some], [count] * len(some)
        rows.append(Sentences(*(np.array(a, np.int32) for a in arrays)).pack(block, "lexical"))
    words = [f"w{n}" for n in range(max(map(max, sentences)) + 1)]
    vocabulary = pa.table([words, ["word"] * len(words), words], schema=schemas.VOCABULARY)
    counts = {
        "blocks": blocks,
        "tokens": count * sum(map(len, sentences)),
        "distinct_tokens": len(words),
    }
    halves = Dataset.of(vocabulary[: len(words) // 2], vocabulary[len(words) // 2 :])
    return Corpus(Dataset.of(pa.Table.from_batches(rows)), halves, counts)


def trained(corpus, start=None, changed=None, **options):
    start, changed = (None if table is None else Dataset.of(table) for table in (start, changed))
    tokens = train_tokens(Flow(), corpus, Settings.of(**options), start, changed)
    return Flow().collect(tokens).sort_by("token")


def topics(size=4000):
    """Sentences that each draw on one of 20 sets of 10 tokens."""
    random = np.random.default_rng(0)
    return list(random.integers(20, size=(size, 1)) * 10 + random.integers(10, size=(size, 8)))


def purity(tokens):
    """The share of tokens whose nearest neighbour is of their own topic."""
    vectors = np.array(tokens["vector"].to_pylist())
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    topic = np.array([int(token[1:]) // 10 for token in tokens["token"].to_pylist()])
    return (topic[(vectors @ vectors.T - 2 * np.eye(len(topic))).argmax(axis=1)] == topic).mean()
