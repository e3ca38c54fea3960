"""What a recogniser left behind: segments, posteriors and lattices, grouped in documents."""
