"""Splicing hits into lattices, and choosing among their n-best lists."""
