"""Reasons to hold a release back. An OBO file that is cut between stanzas parses cleanly."""

import numpy as np
import pyarrow.compute as pc

from owl2vec_spark.data import hierarchy
from owl2vec_spark.data.arrays import Floats
from owl2vec_spark.data.graph import OntologyGraph
from owl2vec_spark.data.namespaces import contract
from owl2vec_spark.data.terms import is_entity
from owl2vec_spark.refresh.changes import Changes, Release
from owl2vec_spark.text.weighting import centred

MOST_VANISHED = 0.01
MOST_AXIOMS_GONE = 0.10
LEAST_QUALITY, MOST_QUALITY_LOST = 0.55, 0.10
_FEWEST_PAIRS, _MOST_PAIRS = 200, 20_000
# An OBO id's prefix, or else an IRI's namespace.
_FAMILY = r"^(.*)_\d+$|^(.*[/#]).*$"


def check_release(changes: Changes) -> list[str]:
    old, new = changes.old, changes.new
    reasons = []
    terms = old.flag("selected") & old.is_described
    vanished = terms & ~changes.becomes(new.is_described)
    vanished &= ~np.array(
        pc.is_in(old.graph.nodes["name"], new.graph.aliases["alias"].combine_chunks())
    )
    if vanished.sum() > MOST_VANISHED * terms.sum():
        reasons.append(
            f"{vanished.sum():,} of {terms.sum():,} terms vanished without being obsoleted or "
            f"merged, such as {_examples(old, vanished)}"
        )
    if (dangling := _newly_dangling(changes)).any():
        reasons.append(
            f"references to {dangling.sum():,} terms newly dangle, "
            f"such as {_examples(new, dangling)}"
        )
    gone = int((~np.isin(old.axioms, new.axioms)).sum())
    if gone > MOST_AXIOMS_GONE * len(old.axioms):
        reasons.append(f"{gone:,} of {len(old.axioms):,} axioms are gone")
    return reasons


def _newly_dangling(changes: Changes) -> np.ndarray:
    """Referred to and not described, where the old release described it or all of its kind.

    Many ontologies refer to others' terms as a matter of course, and gain such references.
    """
    old, new = changes.old, changes.new
    dangled, dangles = (is_entity(r.graph.nodes) & ~r.is_described for r in (old, new))
    families = [
        np.array(pc.replace_substring_regex(r.graph.nodes["name"], _FAMILY, r"\1\2"))
        for r in (old, new)
    ]
    complete = set(families[0][old.is_described]) - set(families[0][dangled])
    in_complete = np.fromiter((family in complete for family in families[1]), bool)
    return dangles & (changes.was(old.is_described) | in_complete)


def _examples(release: Release, flags: np.ndarray) -> str:
    names = release.graph.nodes["name"].take(np.flatnonzero(flags)[:3]).to_pylist()
    return ", ".join(contract(name, release.graph.prefixes) for name in names)


def probe(graph: OntologyGraph, vectors: Floats) -> float | None:
    """How often a term is nearer to its parent than to a random term, given enough pairs."""
    seeds = np.array(graph.nodes["seed"])
    pairs = hierarchy.pairs(graph.links, "subclass", "type")
    pairs = (np.cumsum(seeds) - 1)[pairs[seeds[pairs].all(axis=1)]]
    if len(pairs) < _FEWEST_PAIRS:
        return None
    random = np.random.default_rng(0)
    pairs, vectors = random.permutation(pairs)[:_MOST_PAIRS], centred(vectors)
    others = random.integers(len(vectors), size=len(pairs))
    margins = (vectors[pairs[:, 0]] * (vectors[pairs[:, 1]] - vectors[others])).sum(axis=1)
    return round(float((1 + np.sign(margins).mean()) / 2), 4)


def check_vectors(vectors: Floats, quality: float | None, earlier: float | None) -> list[str]:
    if not np.isfinite(vectors).all():
        return ["some vectors are not finite"]
    least = LEAST_QUALITY if earlier is None else earlier - MOST_QUALITY_LOST
    if quality is not None and quality < least:
        return [f"the vectors score {quality:.2f} on the quality probe, and {least:.2f} is needed"]
    return []
