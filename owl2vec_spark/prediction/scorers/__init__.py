"""The paper's classifiers, and the baselines."""
