"""The `distributed` trainer: the same kernel on executors, in rounds of `shards` cells."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from owl2vec_spark.config import Settings
from owl2vec_spark.data import schemas
from owl2vec_spark.progress import log
from owl2vec_spark.spark.corpora import Corpus
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Dataset
from owl2vec_spark.storage.location import Location
from owl2vec_spark.training.cells import prepare
from owl2vec_spark.training.rounds import Round, exchange, learn

# The most that a cell has of text, and that a cell or a keeper has of vectors and contexts.
TOKENS_IN_A_CELL = 4_000_000
WEIGHT_BYTES_IN_A_TASK = 160 * 2**20
_ROUNDS = 16
# Shards that start from noise settle on unrelated axes, so the first cells train one at a time.
_WARM_UP_TOKENS, _MOST_WARM_UP = 3_000_000, 0.1


def train_distributed(
    flow: Flow,
    corpus: Corpus,
    settings: Settings,
    start: Dataset | None,
    changed: Dataset | None,
    checkpoint: Location | None,
    advance: Callable[[float], object],
) -> Dataset:
    """`checkpoint` is a file that notes each round's tables, for a later attempt to go on from."""
    weight_parts = -(
        -8 * settings.vector_size * corpus.counts["distinct_tokens"] // WEIGHT_BYTES_IN_A_TASK
    )
    cells, rounds = plan_rounds(corpus, weight_parts, settings)
    keepers = max(weight_parts + weight_parts % 2, 2)
    done, state = _resume(flow, checkpoint)
    if done:
        log.info("Training resumes after round %d of %d.", done, len(rounds))
    else:
        given = {"rows": corpus.rows, "vocabulary": corpus.vocabulary, "start": start}
        inputs = {name: it for name, it in (given | {"changed": changed}).items() if it}
        state = prepare(flow, inputs, cells, keepers, settings)

    def exchanged(next_cells: list[int]) -> dict[str, Any]:
        inputs: dict[str, Dataset] = {
            name: state[name] for name in ("shared", "uses", "changes") if name in state
        }
        return flow.step(exchange, inputs, through_files=True, cells=next_cells)

    for number, this in enumerate(rounds, 1):
        advance(1 / len(rounds))
        if number <= done:
            continue
        sent = exchanged(this.cells)
        learnt = flow.step(
            learn,
            {"text": state["text"], "own": state["own"], "borrowed": sent["borrowed"]},
            parts=this.cells,
            through_files=True,
            settings=this.settings,
            corpus_tokens=corpus.counts["tokens"],
            keepers=keepers,
            is_continued=changed is not None,
        )
        spent = [sent["borrowed"], state["shared"], *filter(None, [state.get("changes")])]
        trained = state["trained"] + learnt["own"] if "trained" in state else learnt["own"]
        state |= {"shared": sent["shared"], "changes": learnt["changes"], "trained": trained}
        if number == len(rounds) or rounds[number].tour > this.tour:
            spent.append(state["own"])
            state["own"] = state.pop("trained")
        if checkpoint:
            noted = {"round": number, "tables": {n: it.to_json() for n, it in state.items()}}
            checkpoint.replace_bytes(json.dumps(noted).encode())
        flow.drop(*spent)
    names = schemas.TOKENS.names
    return state["own"].select(*names) + exchanged([])["shared"].select(*names)


def _resume(flow: Flow, checkpoint: Location | None) -> tuple[int, dict[str, Dataset]]:
    with suppress(FileNotFoundError, ValueError):
        if checkpoint:
            noted = checkpoint.read_json()
            state = {
                name: Dataset.from_json(it, flow.spark) for name, it in noted["tables"].items()
            }
            # Someone may have cleared the scratch folder since.
            if all(any(f.exists() for f in it.scratch) or not it.rows for it in state.values()):
                return noted["round"], state
    return 0, {}


def plan_rounds(corpus: Corpus, weight_parts: int, settings: Settings) -> tuple[int, list[Round]]:
    """The number of cells, and the rounds. The same corpus and settings always give the same."""
    tokens, epochs = corpus.counts["tokens"], corpus.epochs(settings.epochs)
    # A small corpus has many epochs, and a cell then gets several at each visit.
    tours = [len(some) for some in np.array_split(range(epochs), _ROUNDS) if len(some)]
    rounds_in_a_tour = -(-_ROUNDS // max(1, len(tours)))
    # A cell borrows rows besides its own, so there are twice as many as the weights would fill.
    least = max(-(-tokens // TOKENS_IN_A_CELL), 2 * weight_parts - 1)
    # The number of rounds stays the same as the corpus grows, and so the time stays linear.
    shards = settings.shards or 2 * -(-least // (2 * rounds_in_a_tour))
    cells = min(corpus.counts["blocks"], shards * max(rounds_in_a_tour, -(-least // shards)))
    warm_up = min(_WARM_UP_TOKENS / max(1, tokens), _MOST_WARM_UP * epochs) * cells

    random, rounds, done = np.random.default_rng([settings.seed, 1]), [], 0
    for tour, passes in enumerate(tours):
        waiting = random.permutation(cells).tolist()
        while waiting:
            size = 1 if done < warm_up else shards
            some, waiting = sorted(waiting[:size]), waiting[size:]
            ends = done, (done := done + len(some) * passes)
            first, last = np.interp(ends, [0, cells * epochs], [settings.alpha, settings.min_alpha])
            own = {"alpha": max(first, 1e-9), "min_alpha": min(first, last), "epochs": passes}
            rounds.append(Round(tour, some, settings.replace(**own, seed=random.integers(2**32))))
    return cells, rounds
