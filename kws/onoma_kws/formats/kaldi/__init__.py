"""Kaldi's lattices, transition models and directories, with no Kaldi installed."""
