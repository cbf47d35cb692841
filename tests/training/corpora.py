import numpy as np
import pyarrow as pa

from owl2vec_spark.data import schemas
from owl2vec_spark.data.sentences import Sentences
from owl2vec_spark.storage.location import Location
from owl2vec_spark.training.stream import CorpusStream


def stored(folder, sentences, blocks=1, count=1):
    """Sentences of token ids as a corpus and its vocabulary, in which token n is `w<n>`."""
    rows = []
    for block in range(blocks):
        some = sentences[block::blocks]
        arrays = np.concatenate(some), [len(s) for s in some], [count] * len(some)
        rows.append(Sentences(*(np.array(a, np.int32) for a in arrays)).pack(block, "lexical"))
    place = Location.of(folder) / "corpus"
    place.write_table(pa.Table.from_batches(rows))
    words = [f"w{n}" for n in range(max(map(max, sentences)) + 1)]
    return CorpusStream(place), pa.table(
        [words, ["word"] * len(words), words], schema=schemas.VOCABULARY
    )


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
