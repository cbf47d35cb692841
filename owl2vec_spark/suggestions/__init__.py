"""Missing parents and types, for curators."""
