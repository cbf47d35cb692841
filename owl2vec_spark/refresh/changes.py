"""The difference between two releases of an ontology, term by term."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.data.arrays import Floats, contiguous, to_matrix
from owl2vec_spark.refresh import releases
from owl2vec_spark.refresh.centring import Total, mean_of
from owl2vec_spark.refresh.neighbourhood import CHANGE_FLAGS, spread
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Dataset, Part
from owl2vec_spark.spark.graphs import GraphParts

# An OBO id's prefix, or else an IRI's namespace.
_FAMILY = r"^(.*)_\d+$|^(.*[/#]).*$"


@dataclass(frozen=True)
class Changes:
    """How a release differs from the last. `present` and `steady` lie as the new graph's nodes."""

    # The terms that have a vector now: iri, node, label, a flag for each of added, relabelled,
    # moved and edited, old_label, old_parents, new_parents and old_vector.
    present: Dataset
    lost: Dataset  # those that no longer have one: iri, label, change, replaced_by
    retrained: Dataset  # name: the changed terms and their neighbours
    steady: Dataset  # iri, vector: published vectors that have no reason to move
    vanished: Dataset  # iri, label: no longer described, and neither obsoleted nor merged
    dangling: Dataset  # iri, label: newly referred to without being described
    counts: dict[str, int]
    old_mean: Floats

    @property
    def share(self) -> float:
        """The terms that came, went, moved or were relabelled, as a share of the old release's."""
        return self.counts["altered"] / max(1, self.counts["embedded"])


def compare(flow: Flow, old: GraphParts, published: Dataset, new: GraphParts) -> Changes:
    """`published` are the last version's embeddings.

    `old` is its graph, as stored or as today's code makes it. The latter may have other entities.
    """
    inputs = {"published": published.select("iri", "label", "vector")}
    for age, graph in (("old", old), ("new", new)):
        inputs |= {f"{age}_{name}": it for name, it in graph.tables(*releases.TABLES).items()}
    return Changes(**flow.stage(_compare, inputs, starts={"old": old.starts, "new": new.starts}))


def _compare(
    flow: Flow, into: object, published: Dataset, starts: dict[str, list[int]], **tables: Dataset
) -> dict[str, Any]:
    old, new = (
        releases.describe(flow, {n: tables[f"{age}_{n}"] for n in releases.TABLES}, starts[age])
        for age in ("old", "new")
    )
    by_iri = flow.step(_by_iri, {"rows": published}, through_files=True)["rows"]
    inputs = {"old": old["terms"], "new": new["terms"], "published": by_iri}
    inputs |= {"aliases": new["aliases"], "old_axioms": old["axioms"], "new_axioms": new["axioms"]}
    out = flow.step(_compare_terms, inputs, through_files=True, starts=starts["new"])
    checked = flow.step(_newly_dangling, {name: out[name] for name in ("families", "undescribed")})
    counts: Counter[str] = Counter(dangling=sum(checked["count"]))
    for some in out["counts"]:
        counts.update(some)
    return {
        **{name: out[name] for name in ("present", "lost", "vanished")},
        **spread(flow, out["present"], tables["new_nodes"], tables["new_links"], starts["new"]),
        "dangling": checked["dangling"],
        "counts": dict(counts),
        "old_mean": mean_of(out["total"]),
    }


def _by_iri(part: Part, rows: pa.Table) -> dict[str, Any]:
    return {"rows": part.by_key(rows, "iri")}


def _compare_terms(
    part: Part,
    old: pa.Table,
    new: pa.Table,
    published: pa.Table,
    aliases: pa.Table,
    old_axioms: pa.Table,
    new_axioms: pa.Table,
    starts: list[int],
) -> dict[str, Any]:
    iris = pa.concat_arrays([contiguous(it["iri"]) for it in (old, new, published)]).unique()
    old, new, published = (_rows_for(iris, table) for table in (old, new, published))
    had, has = np.array(published["iri"].is_valid()), _is(new["seed"])
    kept, gone = had & has, had & ~has
    moved = kept & _differ(*(pc.binary_join(it["parents"], "\n") for it in (old, new)))
    relabelled = kept & _differ(published["label"], new["label"])
    present = {
        **{name: new[name] for name in ("iri", "node", "label")},
        "added": has & ~had,
        "relabelled": relabelled,
        "moved": moved,
        "edited": kept & ~moved & _differ(old["content"], new["content"]),
        "old_label": published["label"],
        "old_parents": old["parents"],
        "new_parents": new["parents"],
        "old_vector": published["vector"],
    }

    alternatives = aliases["iri"].filter(pc.equal(aliases["relation"], "alt_id"))
    merged = gone & _is(pc.is_in(iris, contiguous(alternatives)))
    obsoleted = had & _is(new["deprecated"]) & ~_is(old["deprecated"]) & ~merged
    change = np.select([merged, obsoleted], ["merged", "obsoleted"], "removed")
    lost = _lost(published, gone | obsoleted, change, aliases)

    was_seed, was_described, described = map(_is, (old["seed"], old["described"], new["described"]))
    altered = has & ~had & ~was_seed | moved | kept & _differ(old["label"], new["label"])
    terms = _is(old["selected"]) & was_described
    vanished = terms & ~described & ~_is(pc.is_in(iris, contiguous(aliases["iri"])))
    family = pc.replace_substring_regex(iris, _FAMILY, r"\1\2")
    families = pa.table({"family": family, "described": was_described}).filter(_is(old["entity"]))
    undescribed = pa.table(
        {"iri": iris, "label": new["label"], "family": family, "was_described": was_described}
    ).filter(_is(new["entity"]) & ~described)
    flags = {
        "changed": np.any([gone, obsoleted, *(present[flag] for flag in CHANGE_FLAGS)], axis=0),
        "altered": altered | (gone | obsoleted) & was_seed,
        "embedded": had & was_seed,
        "terms": terms,
        "vanished": vanished,
        "axioms": np.ones(len(old_axioms), bool),
        "axioms_gone": ~np.isin(old_axioms["hash"], new_axioms["hash"]),
    }
    return {
        "present": part.by_range(pa.table(present).filter(has), "node", starts),
        "lost": lost,
        "vanished": old.select(["iri", "label"]).filter(vanished),
        "families": part.by_key(families.group_by(families.column_names).aggregate([]), "family"),
        "undescribed": part.by_key(undescribed, "family"),
        "counts": {name: int(found.sum()) for name, found in flags.items()},
        "total": Total.of(to_matrix(published["vector"].drop_null())),
    }


def _lost(published: pa.Table, lost: np.ndarray, change: np.ndarray, aliases: pa.Table) -> pa.Table:
    table = published.select(["iri", "label"]).filter(lost)
    successors = defaultdict(set)
    for row in aliases.filter(pc.is_in(aliases["iri"], contiguous(table["iri"]))).to_pylist():
        successors[row["iri"]].add(row["target"])
    replaced_by = [
        None if kind == "removed" else sorted(successors[iri])
        for iri, kind in zip(table["iri"].to_pylist(), change[lost], strict=True)
    ]
    table = table.append_column("change", pa.array(change[lost], pa.string()))
    return table.append_column("replaced_by", pa.array(replaced_by, pa.list_(pa.string())))


def _newly_dangling(part: Part, families: pa.Table, undescribed: pa.Table) -> dict[str, Any]:
    """Referred to and not described, where the old release described it or all of its family.

    Many ontologies refer to others' terms as a matter of course, and gain such references.
    """
    described = _is(families["described"])
    some, not_all = (
        _is(pc.is_in(undescribed["family"], contiguous(families["family"].filter(rows))))
        for rows in (described, ~described)
    )
    dangling = undescribed.filter(_is(undescribed["was_described"]) | some & ~not_all)
    return {"dangling": dangling.select(["iri", "label"]), "count": len(dangling)}


def _rows_for(iris: pa.Array, table: pa.Table) -> pa.Table:
    """Each IRI's row, or nulls."""
    return table.take(pc.index_in(iris, contiguous(table["iri"])))


def _is(flags: pa.ChunkedArray | pa.Array) -> np.ndarray:
    return np.array(flags.fill_null(False), bool)


def _differ(old: pa.ChunkedArray, new: pa.ChunkedArray) -> np.ndarray:
    return _is(pc.not_equal(old, new))
