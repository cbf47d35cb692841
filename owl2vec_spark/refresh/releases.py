"""A release's graph as rows that compare across releases, since they hold IRIs and no ids."""

from typing import Any

import numpy as np
import pyarrow as pa

from owl2vec_spark.data import hierarchy
from owl2vec_spark.data.arrays import Ragged, contiguous, hash_rows
from owl2vec_spark.data.terms import is_entity
from owl2vec_spark.kernels.streams import hash_runs
from owl2vec_spark.refresh.lookup import answer, ask, places_in
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Dataset, Part

TABLES = ("nodes", "axioms", "annotations", "links", "aliases")


def describe(flow: Flow, tables: dict[str, Dataset], starts: list[int]) -> dict[str, Dataset]:
    """From a graph's TABLES, three Datasets, each partitioned by its first column:

    terms    iri, node, label, seed, selected, deprecated, entity, described, parents, content
    aliases  iri, relation, target
    axioms   hash

    `described` is false for an entity that is only referred to. `content` is a hash of a term's
    text and axioms.
    """
    asked = flow.step(
        _ask_names, {n: tables[n] for n in ("nodes", "axioms", "links")}, starts=starts
    )
    names = answer(flow, asked["questions"], tables["nodes"].select("name"), starts)
    # OBO tools declare whatever is referred to, so that counts only for want of labels.
    few_labels = sum(asked["labelled"]) < sum(asked["entities"]) / 2
    return flow.step(_describe, tables | {"names": names}, starts=starts, few_labels=few_labels)


def parent_pairs(links: pa.Table) -> np.ndarray:
    """Sorted rows of (term, its asserted parent or type)."""
    return hierarchy.pairs(links, "subclass", "type")


def _ask_names(
    part: Part, nodes: pa.Table, axioms: pa.Table, links: pa.Table, starts: list[int]
) -> dict[str, Any]:
    named = np.concatenate([Ragged.from_arrow(axioms["tokens"]).values, parent_pairs(links)[:, 1]])
    entities = is_entity(nodes)
    return {
        "questions": ask(part, named, starts),
        "entities": int(entities.sum()),
        "labelled": int(np.array(nodes["labelled"])[entities].sum()),
    }


def _describe(
    part: Part,
    nodes: pa.Table,
    axioms: pa.Table,
    annotations: pa.Table,
    links: pa.Table,
    aliases: pa.Table,
    names: pa.Table,
    starts: list[int],
    few_labels: bool,
) -> dict[str, Any]:
    first, sentences = starts[part.number], Ragged.from_arrow(axioms["tokens"])
    words = hash_rows(names.select(["name"]))[places_in(names, sentences.values)]
    hashes = hash_runs(sentences.bounds, words)
    subjects = sentences.values[sentences.bounds[:-1]] - first
    content = np.zeros(len(nodes), np.uint64)
    np.add.at(content, subjects, hashes)
    texts = hash_rows(annotations.select(["text"]))
    np.add.at(content, np.array(annotations["node"]) - first, texts)

    entities, deprecated = is_entity(nodes), np.array(nodes["deprecated"])
    described = np.array(nodes["labelled"]) | deprecated | few_labels & np.array(nodes["declared"])
    described[subjects] = True
    children, parents = parent_pairs(links).T
    bounds = np.searchsorted(children - first, np.arange(len(nodes) + 1)).astype(np.int32)
    parent_names = contiguous(names["name"].take(places_in(names, parents)))
    terms = pa.table(
        {
            "iri": nodes["name"],
            "node": first + np.arange(len(nodes)),
            **{name: nodes[name] for name in ("label", "seed", "selected", "deprecated")},
            "entity": entities,
            "described": entities & described,
            "parents": pa.ListArray.from_arrays(bounds, parent_names),
            "content": content.view(np.int64),
        }
    )
    targets = nodes["name"].take(np.array(aliases["node"]) - first)
    others = pa.table({"iri": aliases["alias"], "relation": aliases["relation"], "target": targets})
    return {
        "terms": part.by_key(terms.filter(entities | deprecated), "iri"),
        "aliases": part.by_key(others, "iri"),
        "axioms": part.by_key(pa.table({"hash": hashes.view(np.int64)}), "hash"),
    }
