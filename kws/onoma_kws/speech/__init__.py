"""A recogniser's output: segments, posteriors and lattices, grouped in documents."""
