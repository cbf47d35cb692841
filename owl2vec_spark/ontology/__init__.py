"""Reading: files, URLs and Python objects in, one table of RDF triples out."""

from owl2vec_spark.ontology.estimate import estimate_triples
from owl2vec_spark.ontology.ontology import Ontology
from owl2vec_spark.ontology.reading import hash_sources, read_ontology

__all__ = ["Ontology", "estimate_triples", "hash_sources", "read_ontology"]
