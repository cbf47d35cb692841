"""The pairs to train on and to hold out, and the ontology without the latter."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark import hierarchy, schemas
from owl2vec_spark.config import Settings
from owl2vec_spark.errors import InputError
from owl2vec_spark.namespaces import OWL, SUBCLASS_OF, TYPE
from owl2vec_spark.progress import log
from owl2vec_spark.runtime.session import Session
from owl2vec_spark.runtime.storage import Location
from owl2vec_spark.tables import Ints, OntologyGraph, contiguous
from owl2vec_spark.terms import TermIndex, is_entity
from owl2vec_spark.terms.files import read_rows


@dataclass(frozen=True)
class Task:
    name: str
    predicate: str
    via: str  # the links that are its positives
    first_steps: tuple[str, ...]  # the links with which a head's ancestors or types begin
    head_kind: str


TASKS = {
    "subsumption": Task("subsumption", SUBCLASS_OF, "subclass", hierarchy.SUBSUMING, "class"),
    "membership": Task("membership", TYPE, "type", hierarchy.TYPING, "individual"),
}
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


def candidates_of(graph: OntologyGraph) -> Ints:
    return np.flatnonzero(pc.and_(graph.nodes["seed"], pc.equal(graph.nodes["kind"], "class")))


def positives(graph: OntologyGraph, task: Task) -> Ints:
    """The task's asserted pairs among embedded entities, sorted by IRI."""
    pairs = hierarchy.pairs(graph.links, task.via)
    return pairs[np.array(graph.nodes["seed"])[pairs].all(axis=1) & (pairs[:, 0] != pairs[:, 1])]


def without(pairs: Ints, others: Ints) -> Ints:
    return pairs[~np.isin(hierarchy.keys(pairs), hierarchy.keys(others))]


def make_split(graph: OntologyGraph, settings: Settings, spark: Session | None = None) -> Split:
    task = TASKS[settings.task]
    pairs = positives(graph, task)
    if settings.test_pairs or settings.valid_pairs or settings.train_pairs:
        split = _users_split(graph, pairs, settings, spark)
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


def _users_split(
    graph: OntologyGraph, asserted: Ints, settings: Settings, spark: Session | None
) -> Split:
    if not getattr(settings, f"{settings.evaluate_on}_pairs"):
        raise InputError(f"A split of your own needs {settings.evaluate_on}_pairs.")
    index = TermIndex(graph.nodes, graph.aliases, graph.prefixes)
    is_seed, is_candidate = np.array(graph.nodes["seed"]), set(candidates_of(graph).tolist())
    parts, negatives, unusable = {}, _NO_PAIRS, {}
    for part in ("train", "valid", "test"):
        if not (path := getattr(settings, f"{part}_pairs")):
            continue
        found: dict[bool, list[tuple[int, int]]] = {True: [], False: []}
        unknown = []
        for row in read_rows(Location.of(path, spark), index.knows, width=2):
            head, tail = index.find(row[0]), index.find(row[1])
            if head is None or tail is None or not is_seed[head] or tail not in is_candidate:
                unknown.append(row[:2])
            else:
                found[_is_true(row)].append((head, tail))
        if unknown:
            unusable[part] = unknown
            shown = "; ".join(" ".join(row) for row in unknown[:5])
            problem = f"{path}: {len(unknown)} pairs name an unknown or obsolete term, or a tail"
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


def hold_out(triples: pa.Table, graph: OntologyGraph, pairs: Ints, task: Task) -> pa.Table:
    """An ontology's triples, less some pairs' axioms and the annotations on those axioms."""
    names = graph.nodes["name"]
    hidden = pc.binary_join_element_wise(names.take(pairs[:, 0]), names.take(pairs[:, 1]), "\0")

    def is_hidden(heads: pa.ChunkedArray, tails: pa.ChunkedArray) -> np.ndarray:
        return np.array(
            pc.is_in(pc.binary_join_element_wise(heads, tails, "\0"), contiguous(hidden))
        )

    def having(predicate: str) -> pa.Table:
        return triples.filter(pc.equal(triples["predicate"], predicate))

    def of_axioms(axioms: pa.ChunkedArray, part: str) -> pa.ChunkedArray:
        rows = having(OWL + part)
        return rows["object"].take(pc.index_in(axioms, contiguous(rows["subject"])))

    stated = having(task.predicate)
    dropped = np.array(pc.equal(triples["predicate"], task.predicate))
    dropped[dropped] = is_hidden(stated["subject"], stated["object"])
    about = having(OWL + "annotatedProperty")
    axioms = about["subject"].filter(pc.equal(about["object"], task.predicate))
    ends = of_axioms(axioms, "annotatedSource"), of_axioms(axioms, "annotatedTarget")
    dropped |= np.array(pc.is_in(triples["subject"], contiguous(axioms.filter(is_hidden(*ends)))))
    return pa.concat_tables([triples.filter(~dropped), _missing_declarations(triples, graph)])


def _missing_declarations(triples: pa.Table, graph: OntologyGraph) -> pa.Table:
    """An undeclared entity would vanish with its only axiom. All are declared, not only those,
    since a declaration must not give away that something was held out."""
    kinds = pa.array([OWL + "Class", OWL + "NamedIndividual"])
    declares = pc.and_(pc.equal(triples["predicate"], TYPE), pc.is_in(triples["object"], kinds))
    entities = graph.nodes.filter(is_entity(graph.nodes))
    declared = pc.is_in(entities["name"], contiguous(triples["subject"].filter(declares)))
    missing = entities.filter(pc.invert(declared))
    objects = pc.if_else(pc.equal(missing["kind"], "class"), *kinds)
    nulls = pa.nulls(missing.num_rows, pa.string())
    columns = [missing["name"], pa.repeat(TYPE, missing.num_rows), objects, nulls, nulls]
    return pa.table(columns, schema=schemas.TRIPLES)
