"""A payload that is too large for a Connect message or a task."""

import hashlib

import numpy as np

from owl2vec_spark.spark.dataflow import Flow


def check_large_payload(spark):
    # Random, so that no compression on the way brings it under a limit.
    payload, flow = np.frombuffer(np.random.default_rng(0).bytes(136 * 2**20), "u1"), Flow(spark)

    # Nested, so that it travels by value to executors that do not have the tests.
    def digest(part, received):
        return {"digest": hashlib.sha256(received).hexdigest()}

    found = flow.step(digest, parts=range(3), received=flow.mapped(payload))
    assert found["digest"] == [hashlib.sha256(payload).hexdigest()] * 3
