"""The small neural network that orders a shortlist."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from owl2vec_spark.data.arrays import Floats, Ints
from owl2vec_spark.prediction.ranker.examples import Examples, Mark, widened

_EPOCHS, _LARGEST_BATCH, _SMALLEST_BATCH, _FEWEST_STEPS = 7, 64, 12, 450
_RATE, _WARM_UP, _DECAY = 4e-3, 30, 0.4
# Between looks at whole lists, it trains on this many of each: the answers and their best rivals.
_RIVALS, _EPOCHS_BETWEEN_LOOKS = 12, 4
# A true ancestor is no mistake, but the nearest is the one to offer.
_AS_A_RIVAL = np.array([{Mark.WRONG: 1, Mark.ANCESTOR: 0.1}.get(it, 0) for it in Mark], np.float32)
# A smaller gradient is passed back only now and then, at this size. Most are far smaller.
_LEAST_GRADIENT = 0.02


class Network(NamedTuple):
    """Layers of rectified units, on inputs that `squashed` gives."""

    layers: list[tuple[Floats, Floats]]  # weights and biases

    def scores(self, inputs: Floats) -> Floats:
        """From (candidates, features), the log-odds that each is what its head lacks."""
        return self._activations(inputs)[-1][:, 0]

    def _activations(self, inputs: Floats) -> list[Floats]:
        found = [inputs]
        for number, (weights, biases) in enumerate(self.layers, 1):
            found.append(sums := found[-1] @ weights)
            sums += biases
            if number < len(self.layers):
                np.maximum(sums, 0, out=sums)
        return found


def scales_of(examples: Examples) -> Floats:
    """A typical size of each feature, where it is not 0."""
    sample = np.abs(widened(examples.features[:: 1 + len(examples.marks) // 1000, :12]))
    columns = sample.reshape(-1, sample.shape[-1]).T
    return np.array([np.quantile(it[it > 0], 0.7) if it.any() else 1 for it in columns], "f4")


def squashed(values: Floats, scales: Floats, out: Floats | None = None) -> Floats:
    """Counts and cosines alike then lie between -1 and 1."""
    sizes = np.abs(values)
    sizes += scales
    return np.divide(values, sizes, out=sizes if out is None else out)


def train(
    examples: Examples,
    lists: Ints,
    scales: Floats,
    hidden: tuple[int, ...],
    random: np.random.Generator,
) -> Network:
    """Each answer must beat its list's wrong candidates and a score of 0, by a softmax. In a list
    with no answer, 0 must win. So a score says something on its own."""
    (_, length, size), features = examples.features.shape, examples.features
    rows = features.reshape(-1, size)
    sample = squashed(widened(rows[random.integers(len(rows), size=10_000)]), scales)
    mean, spread = sample.mean(axis=0), np.maximum(sample.std(axis=0), 0.15)
    widths = size, *hidden, 1
    network = Network(
        [
            (random.normal(0, a**-0.5, (a, b)).astype("f4"), np.zeros(b, "f4"))
            for a, b in pairwise(widths)
        ]
    )
    batch = int(np.clip(len(lists) * _EPOCHS // _FEWEST_STEPS, _SMALLEST_BATCH, _LARGEST_BATCH))
    batches = -(-len(lists) // batch)
    optimiser = _AdamW([part for layer in network.layers for part in layer], _EPOCHS * batches)
    rivalry, is_answer = (
        examples.weights * _AS_A_RIVAL[examples.marks],
        examples.marks == Mark.ANSWER,
    )
    bonus, latest = np.log(rivalry + 1e-9) + 99 * is_answer, np.zeros(rivalry.shape, np.float32)

    for epoch in range(_EPOCHS):
        for some in np.array_split(random.permutation(lists), batches):
            places = np.arange(length)
            if epoch % _EPOCHS_BETWEEN_LOOKS:
                worth = latest[some] + bonus[some] + random.gumbel(size=(len(some), length))
                places = np.argsort(-worth, axis=1)[:, :_RIVALS]
            taken = some[:, None] * length + places
            inputs = squashed(widened(rows[taken.ravel()]), scales)
            inputs -= mean
            inputs /= spread
            activations = network._activations(inputs)
            latest.ravel()[taken] = scores = activations.pop().reshape(taken.shape)
            slopes = _slopes(scores, rivalry.take(taken), is_answer.take(taken)).ravel()
            chances = np.minimum(1, np.abs(slopes) / _LEAST_GRADIENT)
            kept = np.flatnonzero(random.random(len(slopes)) < chances)
            passed = np.divide(slopes[kept], chances[kept] * len(some), dtype=np.float32)[:, None]
            optimiser.step(_gradients(network, [it[kept] for it in activations], passed))
    weights, biases = network.layers[0]
    weights /= spread[:, None]
    biases -= mean @ weights
    return network


def _slopes(scores: Floats, rivalry: Floats, is_answer: np.ndarray) -> Floats:
    """The loss's derivative by each score."""
    odds = np.exp(scores.clip(-30, 30))
    rivals = 1 + (odds * rivalry).sum(axis=1, keepdims=True)
    inverses = is_answer / (odds + rivals)
    pressure = inverses.sum(axis=1, keepdims=True) + ~is_answer.any(axis=1, keepdims=True) / rivals
    return odds * rivalry * pressure - inverses * rivals


def _gradients(network: Network, inputs: list[Floats], slopes: Floats) -> list[Floats]:
    """Of each layer's weights and biases, from each layer's inputs and the scores' slopes."""
    found: list[Floats] = []
    for number in reversed(range(len(inputs))):
        found[:0] = inputs[number].T @ slopes, slopes.sum(axis=0)
        if number:
            slopes = (slopes @ network.layers[number][0].T) * (inputs[number] > 0)
    return found


class _AdamW:
    def __init__(self, parameters: list[Floats], steps: int) -> None:
        self._state = [(it, np.zeros_like(it), np.zeros_like(it)) for it in parameters]
        self._steps, self._done = steps, 0

    def step(self, gradients: list[Floats]) -> None:
        self._done += 1
        rate = _RATE * min(1, self._done / _WARM_UP) * (1 - self._done / (self._steps + 1))
        for (values, means, squares), gradient in zip(self._state, gradients, strict=True):
            # The small terms keep a dead unit's numbers from the slow, subnormal range.
            means += 0.1 * (gradient + 1e-20 - means)
            squares += max(0.01, 1 / self._done) * (gradient**2 + 1e-14 - squares)
            values *= 1 - rate * _DECAY * (values.ndim > 1)
            values -= rate * means / np.sqrt(squares)
