"""Small settings, and what the tests compare between runs."""

import json
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from owl2vec_spark.data.arrays import to_matrix

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
KITCHEN = EXAMPLES / "kitchen.ttl"
TINY = {"vector_size": 16, "epochs": 1, "negative": 3, "workers": 1, "partitions": 2}
# With one partition a stage is one Spark job, and not a dozen.
QUICK = TINY | {"partitions": 1}


def flags(**options):
    return [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]


def manifest(run):
    return json.loads((run / "manifest.json").read_text())


def published(store):
    return store / (store / "LATEST").read_text().strip()


def rows(folder):
    """Sorted, with any repeats, so that equal lists mean that no row is lost or doubled."""
    tables = [pq.ParquetFile(part).read() for part in folder.glob("part-*")]
    found = [tuple(row.values()) for table in tables for row in table.to_pylist()]
    assert found, f"{folder} holds no rows"
    return sorted(found, key=lambda row: row[:2])


def vectors(run):
    matrix = to_matrix(pq.read_table(sorted(run.glob("embeddings/part-*")))["vector"])
    assert np.isfinite(matrix).all() and matrix.any()
    return matrix


def next_release(folder):
    """The example ontology with one more class."""
    path = folder / "kitchen-2.ttl"
    more = '\n:Leek a owl:Class ; rdfs:label "leek"@en ; rdfs:subClassOf :Vegetable .\n'
    path.write_text(KITCHEN.read_text() + more)
    return path
