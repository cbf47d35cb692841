"""ELK, the reasoner for OWL 2 EL: its jars, and the Java program that calls it."""
