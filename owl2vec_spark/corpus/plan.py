"""The steps that turn a graph in partitions into the arrays from which any block is written."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owl2vec_spark.config import Settings
from owl2vec_spark.corpus.documents import Plan
from owl2vec_spark.corpus.vocabulary import ask_for_ids, ids_by_partition, number_tokens, tokens_of
from owl2vec_spark.corpus.walks import Adjacency, Walker, name_hashes
from owl2vec_spark.corpus.weisfeiler_lehman import labels_of
from owl2vec_spark.data.arrays import Ints, Ragged
from owl2vec_spark.data.namespaces import OWL, OWL2VEC, RDF, RDFS
from owl2vec_spark.data.terms import is_entity
from owl2vec_spark.kernels.walks import depth_first
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Dataset, Mapped, Part
from owl2vec_spark.storage.location import Location
from owl2vec_spark.text.lexicon import Lexicon

# These follow from the graph alone, so the corpus does not depend on the cluster.
_BLOCKS, _FEWEST_TOKENS, _MOST_TOKENS = 256, 20_000, 100_000


def plan_corpus(
    flow: Flow,
    into: Mapping[str, Location],
    starts: list[int],
    settings: Settings,
    **graph: Dataset,
) -> dict[str, Any]:
    """A stage: the `plan`, its `blocks` and rough number of `tokens`, and the `vocabulary`."""
    adjacency = None
    if settings.walker == "wl":
        parts = flow.step(_gather, {n: graph[n] for n in ("nodes", "edges")}, through_files=True)
        adjacency = flow.step(_adjacency, parts, parts=[0], through_files=True)["adjacency"]
    given: dict[str, Any] = {"starts": starts, "settings": settings, "through_files": True}
    described = flow.step(_describe, graph, parts=range(len(starts) - 1), whole=adjacency, **given)
    asked = described.pop("asked")
    numbered = flow.step(number_tokens, {"asked": asked}, into=into, through_files=True)
    inputs = described | {"ids": numbered["ids"]}
    made = flow.step(_assemble, inputs, parts=[0], sizes=numbered["size"], **given)
    flow.drop(asked, *inputs.values())
    return {
        "plan": made["plan"],
        **made["size"][0],
        "vocabulary": numbered["vocabulary"],
        "digest": sum(numbered["digest"]) % 2**64,
    }


def _gather(part: Part, nodes: pa.Table, edges: pa.Table) -> dict[str, Any]:
    return {"nodes": part.to(pa.table({"name": name_hashes(nodes)}), 0), "edges": part.to(edges, 0)}


def _adjacency(part: Part, nodes: pa.Table, edges: pa.Table) -> dict[str, Any]:
    return {"adjacency": Mapped(Adjacency.of(np.array(nodes["name"]), edges))}


def _describe(
    part: Part,
    nodes: pa.Table,
    edges: pa.Table,
    axioms: pa.Table,
    annotations: pa.Table,
    links: pa.Table,
    whole: Adjacency | None,
    starts: list[int],
    settings: Settings,
) -> dict[str, Any]:
    """All the work on strings: this partition's WL labels, words and hashes."""
    first, lexicon = starts[part.number], Lexicon.tokenized(nodes, annotations, settings.tokenizer)
    own = first + np.arange(len(nodes))
    wl = labels_of(whole, own, settings.wl_rounds) if whole else np.empty((0, 0), np.uint64)
    # A node's neighbourhood is that of its first parent, or else of the first that it links to.
    is_parent = np.asarray(pc.is_in(links["via"], pa.array(["subclass", "type"])))
    parents = np.full(len(nodes), -1, np.int32)
    for some in links, links.filter(is_parent):
        subjects, rows = np.unique(np.asarray(some["subject"]), return_index=True)
        parents[subjects - first] = np.asarray(some["object"])[rows]
    about = {"name": name_hashes(nodes), "seed": nodes["seed"], "parent": parents}
    about |= {"keeps_iri": _own_entities(nodes), "words": lexicon.labels.to_arrow()}
    texts = {"node": annotations["node"], "words": lexicon.texts.to_arrow()}
    texts["is_synonym"] = pc.equal(annotations["role"], "synonym")
    return {
        "asked": ask_for_ids(part, tokens_of(nodes, lexicon.words, wl)),
        "nodes": part.to(pa.table(about), 0),
        "texts": part.to(pa.table(texts), 0),
        "edges": part.to(edges, 0),
        "axioms": part.to(axioms if settings.axiom_sentences else axioms[:0], 0),
    }


def _own_entities(nodes: pa.Table) -> np.ndarray:
    """Classes, individuals and the ontology's own properties."""
    own = np.array(pc.equal(nodes["kind"], "property"))
    for namespace in (RDF, RDFS, OWL, OWL2VEC):
        own &= ~np.array(pc.starts_with(nodes["name"], namespace))
    return own | is_entity(nodes)


def _assemble(
    part: Part,
    nodes: pa.Table,
    texts: pa.Table,
    edges: pa.Table,
    axioms: pa.Table,
    ids: pa.Table,
    sizes: list[int],
    starts: list[int],
    settings: Settings,
) -> dict[str, Any]:
    """Join the partitions' integer arrays end to end."""
    rounds = settings.wl_rounds if settings.walker == "wl" else 0
    labels, phrases = Ragged.from_arrow(nodes["words"]), Ragged.from_arrow(texts["words"])
    annotated, tokens = np.array(texts["node"]), np.empty((1 + rounds, len(nodes)), np.int32)
    for number, own in enumerate(ids_by_partition(ids, sizes, len(starts) - 1)):
        first, last = ends = starts[number : number + 2]
        of_nodes, of_words = np.split(own, [(1 + rounds) * (last - first)])
        tokens[:, first:last] = of_nodes.reshape(1 + rounds, last - first)
        for lists, rows in (labels, ends), (phrases, np.searchsorted(annotated, ends)):
            words = lists.values[slice(*lists.bounds[rows])]
            words[:] = of_words[words]

    walker = Walker.of(Adjacency.of(np.array(nodes["name"]), edges), settings)
    seeds, sentences = np.flatnonzero(nodes["seed"]), Ragged.from_arrow(axioms["tokens"])
    spelt = 1 + labels.lengths.mean()
    costs = [
        walker.paths[0, seeds] * ((settings.walk_depth + 1) * (1 + rounds) * spelt),
        sentences.lengths * spelt,
        phrases.lengths + spelt,
    ]
    owners = [seeds, sentences.values[sentences.bounds[:-1]], annotated]
    blocks = _blocks(np.array(nodes["parent"]), np.concatenate(owners), np.concatenate(costs))
    is_synonym = np.array(texts["is_synonym"]) & (phrases.lengths > 0)
    plan = Plan(
        walker=walker,
        wl=tokens[1:],
        phrases=Ragged.stack(labels, Ragged.singletons(tokens[0]), phrases),
        synonyms=_synonyms(len(nodes), annotated, is_synonym) if settings.synonyms else None,
        keeps_iri=np.array(nodes["keeps_iri"]),
        seeds=seeds,
        axioms=sentences,
        annotated=annotated,
        blocks=blocks,
        documents=settings.documents,
        combined=settings.combined,
    )
    size = {"blocks": blocks.size, "tokens": int(sum(cost.sum() for cost in costs))}
    return {"plan": Mapped(plan), "size": size}


def _blocks(parents: Ints, owners: Ints, costs: np.ndarray) -> Ragged:
    """Runs of items of about equal cost, in the order of a depth-first tour of their nodes.

    Most IRIs then occur in one block only, and training need not share their rows.
    """
    children = Ragged.grouped(parents + 1, len(parents) + 1)
    order = np.argsort(depth_first(*children)[owners], kind="stable")
    spent = np.cumsum(costs[order])
    size = min(max(spent[-1] / _BLOCKS, _FEWEST_TOKENS), _MOST_TOKENS)
    cuts = np.searchsorted(spent, np.arange(0, spent[-1], size))
    return Ragged(np.unique(np.append(cuts, len(order))), order)


def _synonyms(size: int, annotated: Ints, is_synonym: np.ndarray) -> Ragged:
    rows = np.flatnonzero(is_synonym)
    bounds, order = Ragged.grouped(np.concatenate([np.arange(size), annotated[rows]]), size)
    return Ragged(bounds, np.concatenate([np.arange(size), 2 * size + rows])[order])
