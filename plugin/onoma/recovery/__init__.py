"""Recovering names: search, decide and rescore."""
