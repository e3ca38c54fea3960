"""The comparison of rankers: the paper's experiments, and ours beside them."""
