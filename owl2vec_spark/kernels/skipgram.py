"""Skip-gram with negative sampling, on blocks of four inputs.

Four consecutive tokens are the inputs of one step. Its outputs are the tokens in their windows
and one draw of negatives, which all of the step's pairs share: an input with c contexts gives
each negative c times the weight, so the expected gradient is that of word2vec.
"""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from owl2vec_spark.kernels import kernel
from owl2vec_spark.kernels.lanes import (
    LINE,
    WIDTH,
    Lanes,
    fma,
    fold_groups,
    fold_lanes,
    load,
    prefetch,
    prefetch_to_read,
    splat,
    store,
)
from owl2vec_spark.kernels.streams import GOLDEN, mix

Floats = NDArray[np.float32]
inlined = partial(kernel, forceinline=True, _nrt=False)

BLOCK = 4
_OUTPUTS = WIDTH // BLOCK  # whose scores fill a register
# A step whose coefficients add up to more than this is scaled down. On a tiny or repetitive
# corpus its rows are mostly the same row, and their updates would add up and diverge.
MAX_STEP = 1.0
_USUAL_SQUARES = BLOCK * 25.0


def padded(rows: int, size: int) -> Floats:
    """A zero matrix whose rows start on cache lines, with one spare row for unwanted writes."""
    width = -(-size // LINE) * LINE
    memory = np.zeros((rows + 1) * width + LINE, np.float32)
    start = -memory.ctypes.data % 64 // 4
    return memory[start : start + (rows + 1) * width].reshape(rows + 1, width)


@kernel
def start_rows(vectors: Floats, states: NDArray[np.uint64], size: int) -> None:
    """Fill each row with `size` numbers within 1 / size of 0, drawn from that row's state."""
    for row, state in enumerate(states):
        for column in range(size):
            bits = mix(state + np.uint64(column + 1) * GOLDEN)
            vectors[row, column] = np.int32(bits >> np.uint64(32)) * np.float32(2**-31 / size)


@kernel
def alias_table(weights: NDArray[np.float64]) -> NDArray[np.uint32]:
    """Walker's alias method: (n, 2), each slot's chance out of 2**32 and its alternative."""
    size = len(weights)
    share = weights * (size / weights.sum())
    table = np.empty((size, 2), np.uint32)
    # Slots below their fair share are stacked from the left, and the others from the right.
    slots = np.empty(size, np.int64)
    small, large = 0, size
    for slot in range(size):
        table[slot, 0], table[slot, 1] = 0xFFFFFFFF, slot
        if share[slot] < 1:
            slots[small] = slot
            small += 1
        else:
            large -= 1
            slots[large] = slot
    while small > 0 and large < size:
        poor, rich = slots[small - 1], slots[large]
        table[poor, 0], table[poor, 1] = share[poor] * 0xFFFFFFFF, rich
        share[rich] -= 1 - share[poor]
        if share[rich] < 1:
            slots[small - 1] = rich
            large += 1
        else:
            small -= 1
    return table


@inlined
def _scaled(bits: np.uint64, limit: int) -> int:
    """The high half of some random bits as a number in [0, limit)."""
    return np.int64((bits >> np.uint64(32)) * np.uint64(limit) >> np.uint64(32))  # type: ignore[return-value]


@kernel
def lay_out(
    tokens: NDArray[np.int32],
    offsets: NDArray[np.int64],
    order: NDArray[np.int64],
    rows: NDArray[np.int32],
    keep: NDArray[np.uint32],
    window: int,
    state: np.uint64,
) -> NDArray[np.int32]:
    """Some sentences in a given order, thinned, with a random window for each token.

    `rows` is each token's row, and `keep` its chance out of 2**32 to stay. Returns (n, 3): the
    row, and how many contexts it has on its left and right.
    """
    spans, total = np.empty((len(order), 2), np.uint64), 0
    for place, sentence in enumerate(order):
        spans[place, 0], spans[place, 1] = offsets[sentence], offsets[sentence + 1]
        total += offsets[sentence + 1] - offsets[sentence]
    text = np.empty((total, 3), np.int32)
    size = 0
    for place in range(len(order)):
        prefetch_to_read(tokens, np.int64(spans[min(place + 8, len(order) - 1), 0]))
        start = size
        for source in range(spans[place, 0], spans[place, 1]):
            state += GOLDEN
            # An unsigned index spares numba's check for a negative one.
            bits, token, end = mix(state), np.uint32(tokens[source]), np.uint64(size)
            text[end, 0], text[end, 1] = rows[token], 1 + _scaled(bits, window)
            size += np.uint32(bits) < keep[token]
        if size - start < 2:
            size = start
        for at in range(start, size):
            reach = text[at, 1]
            text[at, 1], text[at, 2] = min(reach, at - start), min(reach, size - 1 - at)
    return text[:size]


@inlined
def _sigmoid(score: Lanes) -> Lanes:
    """exp(-x) is a cubic in -x / 32, squared five times."""
    one = splat(1.0)
    small = max(min(score, splat(16.0)), splat(-16.0)) * splat(-1 / 32)
    power = fma(fma(fma(small, splat(1 / 6), splat(0.5)), small, one), small, one)
    for _ in range(5):
        power = power * power
    return one / (one + power)


@inlined
def _fma4(factor: Lanes, values: tuple[Lanes, ...], sums: tuple[Lanes, ...]) -> tuple[Lanes, ...]:
    return (
        fma(factor, values[0], sums[0]),
        fma(factor, values[1], sums[1]),
        fma(factor, values[2], sums[2]),
        fma(factor, values[3], sums[3]),
    )


@inlined
def _load4(matrix: Floats, rows: tuple[int, ...], at: int) -> tuple[Lanes, ...]:
    return (
        load(matrix, rows[0] + at),
        load(matrix, rows[1] + at),
        load(matrix, rows[2] + at),
        load(matrix, rows[3] + at),
    )


@inlined
def _four(rows: NDArray[np.int64], at: int) -> tuple[int, ...]:
    return rows[at], rows[at + 1], rows[at + 2], rows[at + 3]


@inlined
def _fold4(sums: tuple[Lanes, ...]) -> Lanes:
    return fold_lanes(fold_lanes(sums[0], sums[1]), fold_lanes(sums[2], sums[3]))


@inlined
def _scores(
    vectors: Floats, contexts: Floats, size: int, inputs: tuple[int, ...], outputs: tuple[int, ...]
) -> Lanes:
    """Lane 4 * o + i is the dot product of output o and input i."""
    zero = splat(0.0)
    zeros: tuple[Lanes, ...] = (zero, zero, zero, zero)
    first = second = third = fourth = zeros
    for at in range(0, size, WIDTH):
        ins, outs = _load4(vectors, inputs, at), _load4(contexts, outputs, at)
        first, second = _fma4(outs[0], ins, first), _fma4(outs[1], ins, second)
        third, fourth = _fma4(outs[2], ins, third), _fma4(outs[3], ins, fourth)
    low = fold_groups(_fold4(first), _fold4(second))
    # With eight lanes, the compiler drops all work on the last two outputs.
    return low if _OUTPUTS == 2 else fold_groups(low, fold_groups(_fold4(third), _fold4(fourth)))


@inlined
def _squares(vectors: Floats, size: int, rows: tuple[int, ...]) -> Lanes:
    squares = splat(0.0)
    for at in range(0, size, WIDTH):
        a, b, c, d = _load4(vectors, rows, at)
        squares = squares + fma(a, a, fma(b, b, fma(c, c, d * d)))
    return squares


@inlined
def _total(values: Lanes, scratch: Floats) -> float:
    for _ in range(_OUTPUTS // 2):
        values = fold_groups(values, values)
    store(scratch, 0, _fold4((values, values, values, values)))
    return scratch[0]


@inlined
def _descend(
    vectors: Floats,
    contexts: Floats,
    size: int,
    inputs: NDArray[np.int64],
    outputs: NDArray[np.int64],
    count: int,
    steps: Floats,
    scale: float,
    coming: tuple[int, ...],
) -> None:
    """Move inputs and outputs along each other by `steps`, which is laid out as _scores is.

    Row 0 of `inputs` and `outputs` says where to read a vector, and row 1 where to write it.
    The rows of the `coming` inputs are fetched meanwhile.
    """
    zero, rate = splat(0.0), splat(scale)
    rows = _four(inputs[0], 0)
    for at in range(0, size, WIDTH):
        a, b, c, d = _load4(vectors, rows, at)
        for row in coming:
            prefetch(vectors, row + at)
            prefetch(contexts, row + at)
        a, b, c, d = a * rate, b * rate, c * rate, d * rate
        moves: tuple[Lanes, ...] = (zero, zero, zero, zero)
        for slot in range(count):
            lane = np.uint64(BLOCK * slot)
            by = (
                splat(steps[lane]),
                splat(steps[lane + np.uint64(1)]),
                splat(steps[lane + np.uint64(2)]),
                splat(steps[lane + np.uint64(3)]),
            )
            context = load(contexts, outputs[0, slot] + at)
            moves = _fma4(context, by, moves)
            moved = fma(by[0], a, fma(by[1], b, fma(by[2], c, fma(by[3], d, context))))
            store(contexts, outputs[1, slot] + at, moved)
        store(vectors, inputs[1, 0] + at, fma(moves[0], rate, load(vectors, rows[0] + at)))
        store(vectors, inputs[1, 1] + at, fma(moves[1], rate, load(vectors, rows[1] + at)))
        store(vectors, inputs[1, 2] + at, fma(moves[2], rate, load(vectors, rows[2] + at)))
        store(vectors, inputs[1, 3] + at, fma(moves[3], rate, load(vectors, rows[3] + at)))


@inlined
def _place(slots: NDArray[np.int64], slot: int, row: int, matrix: Floats, frozen: int) -> None:
    slots[0, slot] = row * matrix.shape[1]
    slots[1, slot] = (row if row >= frozen else len(matrix) - 1) * matrix.shape[1]


@inlined
def _prefetch_row(matrix: Floats, row: int) -> None:
    for at in range(0, matrix.shape[1], LINE):
        prefetch(matrix, row * matrix.shape[1] + at)


@inlined
def _draw(noise: NDArray[np.uint32], state: np.uint64) -> int:
    bits = mix(state)
    slot = _scaled(bits, len(noise))
    return slot if np.uint32(bits) < noise[slot, 0] else np.int64(noise[slot, 1])  # type: ignore[return-value]


@inlined
def negatives_in_a_step(negative: int) -> int:
    """Half as many rows as `negative`, each with twice the weight, train as well for less."""
    return BLOCK * max(2, negative // (2 * BLOCK))


@kernel
def train(
    vectors: Floats,
    contexts: Floats,
    size: int,
    text: NDArray[np.int32],
    noise: NDArray[np.uint32],
    negative: int,
    window: int,
    first_alpha: float,
    last_alpha: float,
    frozen: int,
    state: np.uint64,
) -> None:
    """One pass over `text` (from lay_out), updating two `padded` matrices in place.

    `noise` is the alias table of the negatives. Rows below `frozen` do not move.
    """
    spare = len(vectors) - 1
    drawn = negatives_in_a_step(negative)
    inputs = np.empty((2, BLOCK), np.int64)
    outputs = np.empty((2, drawn + 2 * (window + BLOCK)), np.int64)
    steps = np.empty(BLOCK * outputs.shape[1], np.float32)
    left, right = np.empty(WIDTH, np.float32), np.empty(WIDTH, np.float32)
    # How far each lane's output lies to the right of its input, in a block that starts level.
    distances = np.empty(WIDTH, np.float32)
    for lane in range(WIDTH):
        distances[lane] = lane // BLOCK - lane % BLOCK
    upcoming, coming = np.empty(BLOCK, np.int64), np.empty(BLOCK, np.int64)
    for slot in range(drawn):
        state += GOLDEN
        upcoming[slot % BLOCK] = _draw(noise, state)
        _place(outputs, slot, upcoming[slot % BLOCK], contexts, frozen)
    zero, one = splat(0.0), splat(1.0)
    oldest = drawn - BLOCK

    for start in range(0, len(text), BLOCK):
        # A step replaces four of the negatives. It draws them a step early, to fetch their rows.
        for slot in range(BLOCK):
            _place(outputs, oldest + slot, upcoming[slot], contexts, frozen)
            state += GOLDEN
            upcoming[slot] = _draw(noise, state)
        oldest = oldest + BLOCK if oldest + BLOCK < drawn else 0
        for slot in range(BLOCK):
            coming[slot] = text[min(start + 3 * BLOCK + slot, len(text) - 1), 0] * vectors.shape[1]

        lowest = highest = start
        for slot in range(BLOCK):
            at = start + slot
            row, before, after = spare, 0, 0
            if at < len(text):
                row, before, after = text[at, 0], text[at, 1], text[at, 2]
                lowest, highest = min(lowest, at - before), max(highest, at + after)
            _place(inputs, slot, row, vectors, frozen)
            for lane in range(slot, WIDTH, BLOCK):
                left[lane], right[lane] = before, after
        count = drawn + highest - lowest + 1
        for slot in range(drawn, count + BLOCK - 1):
            row = text[lowest + slot - drawn, 0] if slot < count else spare
            _place(outputs, slot, row, contexts, frozen)

        rows, total = _four(inputs[0], 0), zero
        for slot in range(0, count, _OUTPUTS):
            # Fetches are spread through the arithmetic, since a burst of them would stall it.
            for ahead in range(slot // 2, min((slot + _OUTPUTS) // 2, BLOCK)):
                _prefetch_row(contexts, upcoming[ahead])
            chance = _sigmoid(_scores(vectors, contexts, size, rows, _four(outputs[0], slot)))
            if slot < drawn:
                step = chance * (load(left, 0) + load(right, 0)) * splat(-negative / drawn)
                total = total - step
            else:
                apart = load(distances, 0) + splat(lowest + slot - drawn - start)
                inside = min(load(left, 0) + apart, load(right, 0) - apart) + one
                step = (one - chance) * max(zero, min(min(inside, apart * apart), one))
                total = total + step
            store(steps, BLOCK * slot, step)

        alpha = first_alpha + (last_alpha - first_alpha) * start / len(text)
        # The move grows with the inputs' lengths, and they with it.
        length = max(1.0, _total(_squares(vectors, size, rows), left) / _USUAL_SQUARES)
        limit = MAX_STEP / (_total(total, left) * length)
        _descend(
            vectors,
            contexts,
            size,
            inputs,
            outputs,
            count,
            steps,
            min(alpha, limit),
            _four(coming, 0),
        )
