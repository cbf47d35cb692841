"""The contrastive stage: a text encoder that is learned from an ontology's own words and links."""
