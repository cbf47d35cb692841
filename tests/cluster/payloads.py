"""A payload that is too large for a Connect message or a task."""

import hashlib

import numpy as np
import pyarrow as pa

from owl2vec_spark.spark.shipping import collect
from owl2vec_spark.spark.tasks import distribute

DIGESTS = pa.schema([("item", pa.int64()), ("digest", pa.string())])


def check_large_payload(spark):
    # Random, so that no compression on the way brings it under a limit.
    payload, schema = np.random.default_rng(0).bytes(136 * 2**20), DIGESTS

    # Nested, so that it travels by value to executors that do not have the tests.
    def digest(received, item):
        yield pa.record_batch([[item], [hashlib.sha256(received).hexdigest()]], schema=schema)

    found = collect(distribute(spark, digest, payload, 3, schema, 2), schema).sort_by("item")
    assert found.to_pydict() == {
        "item": [0, 1, 2],
        "digest": [hashlib.sha256(payload).hexdigest()] * 3,
    }
