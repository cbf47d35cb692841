"""Terms that mean the same: between two ontologies, or within one."""
