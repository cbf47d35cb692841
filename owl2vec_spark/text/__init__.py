"""Labels and annotations as words, and words as weighted vectors."""
