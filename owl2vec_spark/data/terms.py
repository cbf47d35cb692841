"""Finding an entity by IRI, CURIE, alternative id, label or exact synonym."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data.arrays import Ints, contiguous
from owl2vec_spark.data.graph import OntologyGraph
from owl2vec_spark.data.namespaces import (
    OBO_IN_OWL,
    SKOS,
    contract,
    expand,
    local_name,
    namespace_name,
)
from owl2vec_spark.data.spelling import are_opposites, near_matches
from owl2vec_spark.errors import InputError, UnknownTermError

ENTITY_KINDS = ("class", "individual")
_MOST_LISTED, _MOST_SCANS = 10, 10
_EXACT = [OBO_IN_OWL + "hasExactSynonym", SKOS + "altLabel"]


def is_entity(nodes: pa.Table) -> np.ndarray:
    return np.array(pc.is_in(nodes["kind"], pa.array(ENTITY_KINDS)))


def is_live(nodes: pa.Table) -> np.ndarray:
    """The entities, but for obsolete ones that the filters left out."""
    return is_entity(nodes) & (~np.asarray(nodes["deprecated"]) | np.asarray(nodes["selected"]))


def definitions_of(graph: OntologyGraph, nodes: Ints) -> pa.ChunkedArray:
    """Each node's first definition, or an empty text."""
    texts = graph.annotations.filter(pc.equal(graph.annotations["role"], "definition"))
    rows = pc.index_in(pa.array(nodes, pa.int32()), contiguous(texts["node"]))
    return texts["text"].take(rows).fill_null("")


class TermIndex:
    """The classes and individuals of an ontology, under every name that people use for them."""

    def __init__(self, graph: OntologyGraph, triples: Callable[[], pa.Table] | None = None) -> None:
        """`triples` tell which synonyms are exact, in a run whose graph does not."""
        self._triples = triples
        self._graph, self._nodes, self._prefixes = graph, graph.nodes, graph.prefixes
        self._scans = 0
        self._retired = np.array(graph.nodes["deprecated"]) & ~np.array(graph.nodes["selected"])

    def find(self, term: str, labels: bool = True) -> int | None:
        """The node that a term names. An id that is merged or obsolete leads to its successor."""
        for nodes in self._matches(term.strip(), labels):
            current = sorted({self._successor(node) for node in nodes})
            live = [node for node in current if not self._retired[node]] or current
            if len(live) > 1:
                raise InputError(f"{term!r} could be {self._listed(live)}. Give the IRI or CURIE.")
            if live:
                return live[0]
        return None

    def resolve(self, term: str) -> int:
        node = self.find(term)
        if node is None:
            raise self.unknown([term])
        return node

    def knows(self, term: str) -> bool:
        return any(self._matches(term.strip(), labels=True))

    def candidates(self, term: str) -> list[int]:
        """The nodes of every reading of a term."""
        return [node for nodes in self._matches(term.strip(), labels=True) for node in nodes]

    def resolve_all(self, terms: list[str], source: object) -> list[int]:
        """The distinct nodes that terms from a file name, or an error that lists the unknown."""
        found = {term: self.find(term) for term in terms}
        if missing := [term for term, node in found.items() if node is None]:
            raise UnknownTermError(f"{source}: {self.unknown(missing)}")
        return list(dict.fromkeys(node for node in found.values() if node is not None))

    def unknown(self, terms: list[str], advice: str = "") -> UnknownTermError:
        """The error for terms that were not found, with a hint for the first."""
        shown = ", ".join(repr(term) for term in terms[:10])
        more = f" and {len(terms) - 10} more" if len(terms) > 10 else ""
        hint = self._hint(terms[0].strip())
        plural = "s" if len(terms) > 1 else ""
        return UnknownTermError(f"Unknown term{plural} {shown}{more}.{hint} {advice}".strip())

    def describe(self, node: int) -> str:
        name, label = self._nodes["name"][node].as_py(), self._nodes["label"][node].as_py()
        return f"{contract(name, self._prefixes)} ({label})"

    def why_no_vector(self, node: int) -> UnknownTermError:
        if not self._retired[node]:
            reason = "was left out by this run's seeds or filters"
        elif successors := self._by_alias.get(self._nodes["name"][node].as_py()):
            reason = f"is obsolete, and was split into {self._listed(successors)}"
        else:
            reason = "is obsolete and has no replacement"
        return UnknownTermError(f"{self.describe(node)} {reason}.")

    def _matches(self, term: str, labels: bool) -> Iterator[list[int]]:
        """Readings of a term, the most exact first. The slower indexes are built when reached."""
        if term.startswith("<") and term.endswith(">"):
            term = term[1:-1]
        for iri in (term, expand(term, self._prefixes)):
            yield self._with_iri(iri) or self._by_alias.get(iri, [])
        same = self._by_label.get(_folded(term), []) if labels else []
        # An obsolete term's label often lives on as another term's label or synonym.
        if live := [node for node in same if not self._retired[node]]:
            same = live
        elif same and all(self._retired[self._successor(node)] for node in same):
            same = self._by_synonym.get(_folded(term), same)
        yield [node for node in same if self._nodes["label"][node].as_py() == term] or same
        key = _as_id(term)
        cuts = [0, *(at + 1 for at, letter in enumerate(key[:100]) if letter == "_")]
        endings = {key[at:] for at in cuts} | {_as_id(local_name(self._expanded(term)))}
        found = [pair for end in endings for pair in self._by_local_name.get(end, [])]
        yield [node for iri, node in found if self._is_called(iri, term)]
        if labels:
            yield self._by_synonym.get(_folded(term), [])

    def _with_iri(self, iri: str) -> list[int]:
        """A few terms are found sooner by a scan than by building the index."""
        self._scans += 1
        if self._scans > _MOST_SCANS or not iri.isascii():  # Arrow refuses a lone surrogate.
            return [self._ids[iri]] if iri in self._ids else []
        nodes = np.flatnonzero(pc.equal(self._nodes["name"], iri)).tolist()
        return [node for node in nodes if self._nodes["kind"][node].as_py() in ENTITY_KINDS]

    def _expanded(self, term: str) -> str:
        """The IRI of a CURIE whose prefix is in any case."""
        prefix, colon, local = term.partition(":")
        known = next((p for p in self._prefixes if p.casefold() == prefix.casefold()), prefix)
        return expand(known + colon + local, self._prefixes)

    def _is_called(self, iri: str, term: str) -> bool:
        """Whether a term is an IRI's local name or one of its CURIEs, in any case."""
        local = local_name(iri)
        guessed = f"{namespace_name(iri.removesuffix(local))}:{local}"
        names = map(_as_id, (local, guessed, contract(iri, self._prefixes)))
        return _as_id(term) in names or iri.casefold() == self._expanded(term).casefold()

    def _successor(self, node: int) -> int:
        seen = set()
        while self._retired[node] and node not in seen:
            seen.add(node)
            successors = self._by_alias.get(self._nodes["name"][node].as_py(), [])
            node = successors[0] if len(successors) == 1 else node
        return node

    @cached_property
    def _ids(self) -> dict[str, int]:
        ids = np.flatnonzero(is_entity(self._nodes))
        return dict(zip(self._nodes["name"].take(ids).to_pylist(), ids.tolist(), strict=True))

    @cached_property
    def _by_alias(self) -> dict[str, list[int]]:
        aliases = self._graph.aliases
        return _grouped(zip(aliases["alias"].to_pylist(), aliases["node"].to_pylist(), strict=True))

    @cached_property
    def _by_label(self) -> dict[str, list[int]]:
        labels = self._nodes["label"].to_pylist()
        return _grouped((_folded(labels[node]), node) for node in self._ids.values())

    @cached_property
    def _by_local_name(self) -> dict[str, list[tuple[str, int]]]:
        merged = (
            (a, n) for a, nodes in self._by_alias.items() for n in nodes if a not in self._ids
        )
        pairs = [*self._ids.items(), *merged]
        return _grouped((_as_id(local_name(pair[0])), pair) for pair in pairs)

    @cached_property
    def _by_synonym(self) -> dict[str, list[int]]:
        """Exact synonyms only."""
        rows = self._graph.annotations
        if "exact" in rows.column_names and not rows["exact"].null_count:
            return self._synonyms(rows.filter(rows["exact"]))
        if self._triples is None:
            return {}
        rows = self._triples().filter(pc.field("predicate").isin(_EXACT))
        pairs = zip(rows["subject"].to_pylist(), rows["object"].to_pylist(), strict=True)
        return _grouped((_folded(text), self._ids[iri]) for iri, text in pairs if iri in self._ids)

    def _synonyms(self, annotations: pa.Table) -> dict[str, list[int]]:
        rows = annotations.filter(pc.equal(annotations["role"], "synonym"))
        rows = rows.filter(is_entity(self._nodes)[np.array(rows["node"])])
        texts = map(_folded, rows["text"].to_pylist())
        return _grouped(zip(texts, rows["node"].to_pylist(), strict=True))

    def _hint(self, term: str) -> str:
        """What a term that names no entity is instead, or may have been meant for."""
        for node in np.flatnonzero(np.array(pc.equal(self._nodes["kind"], "property"))).tolist():
            iri, label = self._nodes["name"][node].as_py(), self._nodes["label"][node].as_py()
            if _folded(label) == _folded(term) or self._is_called(iri, term.strip("<>")):
                return f" {self.describe(node)} is a property, not a class or an individual."
        synonyms = self._synonyms(self._graph.annotations)
        if loose := synonyms.get(_folded(term)):
            return f" {term!r} is a synonym, not marked as exact, of {self._listed(loose)}."
        ids = {_folded(end): [n for _, n in pairs] for end, pairs in self._by_local_name.items()}
        index = ids | synonyms | self._by_label
        wanted = _folded(local_name(term) if "://" in term else term.replace(":", "_"))[:200]
        # A synonym may be near where the label, which is what the user sees, is the opposite.
        near = [
            node
            for name in near_matches(wanted, index)
            for node in index[name]
            if not self._retired[node]
            and not are_opposites(wanted, _folded(self._nodes["label"][node].as_py()))
        ]
        return f" Near {term!r}: {self._listed(list(dict.fromkeys(near))[:3])}." if near else ""

    def _listed(self, nodes: list[int]) -> str:
        shown = [self.describe(node) for node in nodes[:_MOST_LISTED]]
        if len({text.partition(" ")[0] for text in shown}) < len(shown):  # They share a CURIE.
            shown = self._nodes["name"].take(nodes[:_MOST_LISTED]).to_pylist()
        more = len(nodes) - len(shown)
        return ", ".join(shown) + (f" and {more} more" if more else "")


def _folded(label: str) -> str:
    return " ".join(label.casefold().replace("_", " ").split())


def _as_id(name: str) -> str:
    return name.casefold().replace(":", "_")


def _grouped(pairs: Iterable[tuple[str, Any]]) -> dict[str, list[Any]]:
    index: dict[str, list[Any]] = defaultdict(list)
    for key, value in pairs:
        if value not in index[key][-1:]:
            index[key].append(value)
    return dict(index)
