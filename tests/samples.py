"""Small ontologies for tests: from Turtle, or made up at any size."""

import random
import tempfile
from pathlib import Path

from owl2vec_spark.config import Settings
from owl2vec_spark.data.namespaces import local_name
from owl2vec_spark.graph.build import whole_graph
from owl2vec_spark.model.vectors import make_vectors
from owl2vec_spark.ontology import read_ontology
from owl2vec_spark.spark.dataflow import Flow
from owl2vec_spark.spark.datasets import Dataset
from owl2vec_spark.spark.session import LazySession

NS = "http://example.org/t#"
PREFIXES = f"""@prefix : <{NS}> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix obo: <http://purl.obolibrary.org/obo/> .
@prefix oio: <http://www.geneontology.org/formats/oboInOwl#> .
"""
# Quick settings, under which the same input gives the same vectors.
QUICK = {"vector_size": 16, "epochs": 3, "workers": 1}


def ontology(text, spark=None):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "t.ttl")
        path.write_text(PREFIXES + text)
        return read_ontology(spark or LazySession(), path)


def graph(text, **options):
    read = ontology(text)
    return whole_graph(read.table, Settings.of(**options), read.prefixes)


def short(name):
    return local_name(name) if name.startswith("http") else name


def edges(text, **options):
    table = graph(text, **{"reverse_edges": False} | options).named_edges()
    return {" ".join(map(short, row.values())) for row in table.to_pylist()}


def terms(size, seed=0):
    """A tree as {id: [label, parent]}, in which a term's label usually extends its parent's."""
    chance = random.Random(seed)

    def word():
        return "".join(chance.choice("bdfgklmnprstvz") + chance.choice("aeiou") for _ in range(3))

    made = {1: ["thing", None]}
    for number in range(2, size + 1):
        parent = chance.randint(max(1, number // 8), max(1, number // 4))
        made[number] = [" ".join([word(), *made[parent][0].split()[:2]]), parent]
    return made


def obo(path, tree, release="1", more=""):
    stanzas = [
        f'[Term]\nid: TT:{number:05}\nname: {label}\ndef: "A kind of {label}." []\n'
        + (f"is_a: TT:{parent:05}\n" if parent else "")
        for number, (label, parent) in tree.items()
    ]
    path.write_text("\n".join([f"data-version: {release}\nontology: tt\n", *stanzas, more]))
    return path


def iri(number):
    return f"http://purl.obolibrary.org/obo/TT_{number:05}"


def entity_vectors(graph, tokens, settings, **joining):
    """`make_vectors` for whole tables."""
    joining |= {n: Dataset.of(getattr(graph, n)) for n in ("nodes", "annotations", "links")}
    made = make_vectors(Flow(), {}, [0, len(graph.nodes)], settings, Dataset.of(tokens), **joining)
    return Flow().collect(made["embeddings"])
