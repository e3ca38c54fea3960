"""Keyword search on its own: a kept index, decisions, and NIST's term-weighted value."""
