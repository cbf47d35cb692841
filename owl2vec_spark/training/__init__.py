"""Corpus to Word2Vec vectors."""
