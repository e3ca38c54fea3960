"""The word lattice that every reader gives, and algorithms on it."""
