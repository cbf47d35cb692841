"""The difference between two releases of an ontology, term by term."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data import hierarchy, schemas
from owl2vec_spark.data.arrays import Floats, Ints, Ragged, utf8
from owl2vec_spark.data.graph import OntologyGraph, same_nodes
from owl2vec_spark.data.terms import is_entity
from owl2vec_spark.kernels.streams import hash_runs
from owl2vec_spark.text.weighting import centred

_MOST_NEIGHBOURS = 20


@dataclass(frozen=True)
class Release:
    """A graph, with hashes that compare across releases."""

    graph: OntologyGraph

    def flag(self, name: str) -> np.ndarray:
        return np.array(self.graph.nodes[name])

    @cached_property
    def is_described(self) -> np.ndarray:
        """Whether the release says what an entity is, rather than only referring to it."""
        entities, labelled = is_entity(self.graph.nodes), self.flag("labelled")
        described = labelled | self.flag("deprecated")
        described[self._subjects] = True
        # OBO tools declare whatever is referred to, so that counts only for want of labels.
        if labelled[entities].mean() < 0.5:
            described |= self.flag("declared")
        return entities & described

    @property
    def _subjects(self) -> Ints:
        """The first term of each axiom."""
        return self._sentences.values[self._sentences.bounds[:-1]]

    @cached_property
    def _names(self) -> np.ndarray:
        return hash_runs(*utf8(self.graph.nodes["name"]))

    @cached_property
    def _sentences(self) -> Ragged:
        return Ragged.from_arrow(self.graph.axioms["tokens"])

    @cached_property
    def axioms(self) -> np.ndarray:
        return hash_runs(self._sentences.bounds, self._names[self._sentences.values])

    def _sums(self, nodes: Ints, hashes: np.ndarray) -> np.ndarray:
        sums = np.zeros(len(self._names), np.uint64)
        np.add.at(sums, nodes, hashes)
        return sums

    @cached_property
    def aspects(self) -> dict[str, np.ndarray]:
        """For each node, a hash of its label, of its parents, and of all else said of it."""
        graph, parents = self.graph, hierarchy.pairs(self.graph.links, "subclass", "type")
        texts = self._sums(
            np.array(graph.annotations["node"]), hash_runs(*utf8(graph.annotations["text"]))
        )
        return {
            "relabelled": hash_runs(*utf8(graph.nodes["label"])),
            "moved": self._sums(parents[:, 0], self._names[parents[:, 1]]),
            "edited": texts + self._sums(self._subjects, self.axioms),
        }


class Changes:
    """Boolean arrays over the old or the new release's nodes."""

    def __init__(self, old: OntologyGraph, new: OntologyGraph) -> None:
        self.old, self.new = Release(old), Release(new)
        self.earlier, self.later = same_nodes(new, old), same_nodes(old, new)
        seeds = self.new.flag("seed")
        self.kept = seeds & self.was(self.old.flag("seed"))
        self.of_new = {"added": seeds & ~self.kept}
        for name, hashes in self.new.aspects.items():
            self.of_new[name] = self.kept & (hashes != self.old.aspects[name][self.earlier])
        self.of_new["edited"] &= ~self.of_new["moved"]
        self.changed = np.any(list(self.of_new.values()), axis=0)
        self.of_new["unchanged"] = self.kept & ~self.changed

        gone = self.old.flag("seed") & ~self.becomes(seeds)
        alternatives = new.aliases["alias"].filter(pc.equal(new.aliases["relation"], "alt_id"))
        merged = gone & np.array(pc.is_in(old.nodes["name"], alternatives.combine_chunks()))
        retired = self.becomes(self.new.flag("deprecated")) & ~self.old.flag("deprecated")
        obsoleted = self.old.flag("seed") & retired & ~merged
        self.of_old = {
            "removed": gone & ~merged & ~obsoleted,
            "obsoleted": obsoleted,
            "merged": merged,
        }

    def was(self, old_flags: np.ndarray) -> np.ndarray:
        return (self.earlier >= 0) & old_flags[self.earlier]

    def becomes(self, new_flags: np.ndarray) -> np.ndarray:
        return (self.later >= 0) & new_flags[self.later]

    def rows(self, kept: np.ndarray) -> tuple[Ints, Ints]:
        """Where some kept nodes are among the old embeddings, and among the new."""
        old, new = (np.cumsum(release.flag("seed")) - 1 for release in (self.old, self.new))
        return old[self.earlier[kept]], new[kept]

    @property
    def share(self) -> float:
        """The terms that came, went, moved or were relabelled, as a share of the old release's."""
        lost = sum(flags.sum() for flags in self.of_old.values())
        altered = self.of_new["added"] | self.of_new["moved"] | self.of_new["relabelled"]
        return float((altered.sum() + lost) / self.old.flag("seed").sum())

    def neighbourhood(self) -> np.ndarray:
        """The changed nodes, and their neighbours. One link more or less is nothing to a hub."""
        links = hierarchy.ends(self.new.graph.links)
        links = np.concatenate([links, links[:, ::-1]])
        is_small = np.bincount(links[:, 0], minlength=len(self.changed)) <= _MOST_NEIGHBOURS
        touched = np.zeros_like(self.changed)
        touched[links[self.changed[links[:, 0]], 1]] = True
        return self.changed | (touched & is_small)

    def table(self, old_vectors: Floats, new_vectors: Floats | None) -> pa.Table:
        """schemas.CHANGES. The vectors are those of the seeds; None if they are not comparable."""
        old, new = self.old.graph.nodes, self.new.graph.nodes
        drift = np.full(new.num_rows, np.nan, np.float32)
        if new_vectors is not None:
            old_rows, new_rows = self.rows(self.kept)
            before, after = centred(old_vectors)[old_rows], centred(new_vectors)[new_rows]
            drift[self.kept] = ((before - after) ** 2).sum(axis=1) / 2
        successors = defaultdict(set)
        aliases = self.new.graph.aliases
        for alias, name in zip(
            aliases["alias"].to_pylist(), new["name"].take(aliases["node"]).to_pylist(), strict=True
        ):
            successors[alias].add(name)

        parts = []
        for change, flags in (self.of_old | self.of_new).items():
            nodes = (old if change in self.of_old else new).filter(flags)
            columns = {
                "iri": nodes["name"],
                "label": nodes["label"],
                "change": [change] * len(nodes),
            }
            if change in self.of_new:
                columns["drift"] = pa.array(drift[flags], from_pandas=True)
            if change == "relabelled":
                columns["old_label"] = old["label"].take(self.earlier[flags])
            if change in ("obsoleted", "merged"):
                columns["replaced_by"] = [
                    sorted(successors[iri]) for iri in nodes["name"].to_pylist()
                ]
            cells = [
                columns.get(field.name, pa.nulls(len(nodes), field.type))
                for field in schemas.CHANGES
            ]
            parts.append(pa.table(cells, schema=schemas.CHANGES))
        return pa.concat_tables(parts)


def summarise(table: pa.Table) -> dict[str, object]:
    drift = table["drift"].filter(pc.equal(table["change"], "unchanged")).drop_null()
    median = round(float(np.median(drift)), 6) if len(drift) else None
    return {"changes": dict(Counter(table["change"].to_pylist())), "median_drift": median}
