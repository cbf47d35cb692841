"""Hashes and random streams that depend on their inputs alone (the SplitMix64 generator)."""

import numpy as np
from numpy.typing import NDArray

from owl2vec_spark.kernels import kernel

GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@kernel
def mix(state: np.uint64) -> np.uint64:
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@kernel
def combine(first: np.uint64, second: np.uint64) -> np.uint64:
    """A hash of an ordered pair. With a counter as `second`, it is a random stream."""
    return mix(mix(np.uint64(first) + GOLDEN) + np.uint64(second) * GOLDEN)


@kernel
def below(state: np.uint64, limit: int) -> int:
    """A hash as a number in [0, limit)."""
    return np.int64(state % np.uint64(limit))  # type: ignore[return-value]


@kernel
def hash_runs(offsets: NDArray[np.int64], values: NDArray[np.integer]) -> NDArray[np.uint64]:
    """A hash of each run `values[offsets[i]:offsets[i + 1]]`: a string's bytes, or a sentence."""
    hashes = np.empty(len(offsets) - 1, np.uint64)
    for run in range(len(hashes)):
        state = np.uint64(offsets[run + 1] - offsets[run])
        for at in range(offsets[run], offsets[run + 1]):
            state = mix((state + GOLDEN) ^ np.uint64(values[at]))
        hashes[run] = state
    return hashes


@kernel
def hash_strings(offsets: NDArray[np.int64], data: NDArray[np.uint8]) -> NDArray[np.uint64]:
    """Like hash_runs, for bytes, which it takes eight at a time."""
    hashes = np.empty(len(offsets) - 1, np.uint64)
    for run in range(len(hashes)):
        at, end = np.uint64(offsets[run]), np.uint64(offsets[run + 1])
        state = end - at
        while at + np.uint64(8) <= end:
            word = np.uint64(0)
            for byte in range(8):
                word |= np.uint64(data[at + np.uint64(byte)]) << np.uint64(8 * byte)
            state, at = mix((state + GOLDEN) ^ word), at + np.uint64(8)
        word = np.uint64(0)
        for rest in range(at, end):
            word = word << np.uint64(8) | np.uint64(data[rest])
        hashes[run] = mix((state + GOLDEN) ^ word)
    return hashes
