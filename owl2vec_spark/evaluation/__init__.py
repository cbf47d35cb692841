"""Subsumption and membership prediction, from the split to the metrics."""
