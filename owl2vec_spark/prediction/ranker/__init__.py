"""The ranker: boosted trees on a shortlist."""
