"""A module for each syntax that an ontology may be written in."""
