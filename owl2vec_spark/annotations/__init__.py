"""Things that are annotated with terms, such as proteins, diseases and patients."""
