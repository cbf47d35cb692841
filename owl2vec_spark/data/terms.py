"""Finding an entity by IRI, CURIE, alternative id or label."""

import difflib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data.namespaces import contract, expand, local_name
from owl2vec_spark.errors import InputError, UnknownTermError

ENTITY_KINDS = ("class", "individual")


def is_entity(nodes: pa.Table) -> np.ndarray:
    return np.array(pc.is_in(nodes["kind"], pa.array(ENTITY_KINDS)))


class TermIndex:
    """The classes and individuals of an ontology, under every name that people use for them."""

    def __init__(self, nodes: pa.Table, aliases: pa.Table, prefixes: Mapping[str, str]) -> None:
        self._nodes, self._aliases, self._prefixes = nodes, aliases, prefixes
        ids = np.flatnonzero(is_entity(nodes))
        self._ids = dict(zip(nodes["name"].take(ids).to_pylist(), ids.tolist(), strict=True))
        self._retired = np.array(nodes["deprecated"]) & ~np.array(nodes["selected"])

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

    def resolve_all(self, terms: list[str], source: object) -> list[int]:
        """The distinct nodes that terms from a file name, or an error that lists the unknown."""
        found = {term: self.find(term) for term in terms}
        if missing := [term for term, node in found.items() if node is None]:
            raise UnknownTermError(f"{source}: {self.unknown(missing)}")
        return list(dict.fromkeys(node for node in found.values() if node is not None))

    def unknown(self, terms: list[str], advice: str = "") -> UnknownTermError:
        """The error for terms that were not found, with near matches for the first."""
        shown = ", ".join(repr(term) for term in terms[:10])
        more = f" and {len(terms) - 10} more" if len(terms) > 10 else ""
        near = self._near(terms[0])
        hint = f" Near {terms[0]!r}: {self._listed(near)}." if near else ""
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
            yield [self._ids[iri]] if iri in self._ids else self._by_alias.get(iri, [])
        if labels:
            same = self._by_label.get(_folded(term), [])
            yield [node for node in same if self._nodes["label"][node].as_py() == term] or same
        yield self._by_short_name.get(term.casefold(), [])

    def _successor(self, node: int) -> int:
        seen = set()
        while self._retired[node] and node not in seen:
            seen.add(node)
            successors = self._by_alias.get(self._nodes["name"][node].as_py(), [])
            node = successors[0] if len(successors) == 1 else node
        return node

    @cached_property
    def _by_alias(self) -> dict[str, list[int]]:
        pairs = zip(
            self._aliases["alias"].to_pylist(), self._aliases["node"].to_pylist(), strict=True
        )
        return _grouped(pairs, lambda alias: [alias])

    @cached_property
    def _by_label(self) -> dict[str, list[int]]:
        labels = self._nodes["label"].to_pylist()
        return _grouped(((labels[n], n) for n in self._ids.values()), lambda s: [_folded(s)])

    @cached_property
    def _by_short_name(self) -> dict[str, list[int]]:
        aliases = [(alias, node) for alias, nodes in self._by_alias.items() for node in nodes]
        return _grouped(
            [*self._ids.items(), *(pair for pair in aliases if pair[0] not in self._ids)],
            lambda iri: {contract(iri, self._prefixes).casefold(), local_name(iri).casefold()},
        )

    def _near(self, term: str) -> list[int]:
        wanted = _folded(local_name(term) if "/" in term else term)[:200]
        index = self._by_short_name | self._by_label
        # difflib is slow, so it sees only the names that share most letter triples with the term.
        names = pa.array(list(index), pa.string())
        shared = np.zeros(len(names))
        for triple in {wanted[at : at + 3] for at in range(max(1, len(wanted) - 2))}:
            shared += np.array(pc.match_substring(names, triple))
        overlap = shared / (len(wanted) + np.array(pc.utf8_length(names)) + 1)
        shortlist = names.take(np.argsort(-overlap, kind="stable")[:200]).to_pylist()
        close = difflib.get_close_matches(wanted, shortlist, 10, cutoff=0.5)
        nodes = (node for name in close for node in index[name] if not self._retired[node])
        return list(dict.fromkeys(nodes))[:3]

    def _listed(self, nodes: list[int]) -> str:
        return ", ".join(self.describe(node) for node in nodes[:5])


def _folded(label: str) -> str:
    return " ".join(label.casefold().split())


def _grouped(
    pairs: Iterable[tuple[str, int]], keys: Callable[[str], Iterable[str]]
) -> dict[str, list[int]]:
    index: dict[str, list[int]] = defaultdict(list)
    for name, node in pairs:
        for key in keys(name):
            if node not in index[key][-1:]:
                index[key].append(node)
    return dict(index)
