"""Ontology to graph: edges, axiom sentences and text."""
