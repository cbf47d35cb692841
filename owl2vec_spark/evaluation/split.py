"""The pairs to train on and to hold out."""

from dataclasses import dataclass, field

import numpy as np

from owl2vec_spark.config import Settings
from owl2vec_spark.data.arrays import Ints
from owl2vec_spark.data.graph import OntologyGraph
from owl2vec_spark.data.terms import TermIndex
from owl2vec_spark.errors import InputError
from owl2vec_spark.prediction.tasks import TASKS, candidates_of, positives, without
from owl2vec_spark.progress import log
from owl2vec_spark.spark.session import Session
from owl2vec_spark.storage.lists import Copy, read_rows
from owl2vec_spark.storage.location import Location

PARTS = ("train", "valid", "test")
_NO_PAIRS = np.empty((0, 2), np.int64)


@dataclass(frozen=True)
class Split:
    """Rows of (head, tail), as nodes of the full ontology's graph."""

    train: Ints
    valid: Ints
    test: Ints
    negatives: Ints = field(default_factory=_NO_PAIRS.copy)  # the user's own, if any
    unusable: dict[str, list[list[str]]] = field(default_factory=dict)  # the user's rows, by part

    @property
    def held_out(self) -> Ints:
        return np.concatenate([self.valid, self.test])


def read_pair_files(settings: Settings, spark: Session) -> dict[str, Copy]:
    """The user's own pairs, by part."""
    paths = {part: path for part in PARTS if (path := getattr(settings, f"{part}_pairs"))}
    if paths and settings.evaluate_on not in paths:
        raise InputError(f"A split of your own needs {settings.evaluate_on}_pairs.")
    return {part: Copy.of(Location.of(path, spark)) for part, path in paths.items()}


def make_split(graph: OntologyGraph, settings: Settings, files: dict[str, Copy]) -> Split:
    task = TASKS[settings.task]
    pairs = positives(graph, task)
    if files:
        split = _users_split(graph, pairs, files)
    else:
        shuffled = np.random.default_rng(settings.seed).permutation(pairs)
        train, valid, test = np.split(shuffled, [len(pairs) * 7 // 10, len(pairs) * 8 // 10])
        split = Split(train, valid, test)
    if not len(split.train) or not len(getattr(split, settings.evaluate_on)):
        other = next(name for name in TASKS if name != task.name)
        raise InputError(
            f"There are too few pairs for {task.name}: {len(split.train)} to train on and "
            f"{len(getattr(split, settings.evaluate_on))} in {settings.evaluate_on}. "
            f"The ontology has {len(positives(graph, TASKS[other]))} for --task {other}."
        )
    return split


def _users_split(graph: OntologyGraph, asserted: Ints, files: dict[str, Copy]) -> Split:
    index = TermIndex(graph)
    is_seed, is_candidate = np.array(graph.nodes["seed"]), set(candidates_of(graph).tolist())
    parts, negatives, unusable = {}, _NO_PAIRS, {}
    for part, file in files.items():
        found: dict[bool, list[tuple[int, int]]] = {True: [], False: []}
        unknown = []
        for row in read_rows(file, index.knows, width=2):
            head, tail = index.find(row[0]), index.find(row[1])
            if head is None or tail is None or not is_seed[head] or tail not in is_candidate:
                unknown.append(row[:2])
            else:
                found[_is_true(row)].append((head, tail))
        if unknown:
            unusable[part] = unknown
            shown = "; ".join(" ".join(row) for row in unknown[:5])
            problem = f"{file}: {len(unknown)} pairs name an unknown or obsolete term, or a tail"
            if not found[True]:
                raise InputError(f"{problem} that is no class, and no other is left: {shown}")
            log.warning("%s that is no class, and do not count: %s", problem, shown)
        parts[part] = np.unique(np.array(found[True], np.int64).reshape(-1, 2), axis=0)
        if part == "train":
            negatives = np.unique(np.array(found[False], np.int64).reshape(-1, 2), axis=0)
    valid, test = parts.get("valid", _NO_PAIRS), parts.get("test", _NO_PAIRS)
    train = without(parts.get("train", asserted), np.concatenate([valid, test]))
    if "train" in parts and (shared := len(parts["train"]) - len(train)):
        log.warning("%d training pairs are also held out, and are not trained on.", shared)
    return Split(train, valid, test, negatives, unusable)


def _is_true(row: list[str]) -> bool:
    return len(row) < 3 or row[2].lower() not in ("0", "0.0", "0,0", "-1", "false", "no")
