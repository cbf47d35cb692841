"""Graph to corpus: walks, Weisfeiler-Lehman labels and the three documents."""
