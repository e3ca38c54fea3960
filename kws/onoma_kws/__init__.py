"""Lattices and their formats, pronunciations, search by sound, n-best lists and KWS scoring."""
