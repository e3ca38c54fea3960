"""The perplexity experiments: the paper's comparisons, and ours."""
