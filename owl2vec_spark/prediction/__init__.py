"""Scorers and the ranker, for evaluation and suggestions alike."""
