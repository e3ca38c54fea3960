"""Fitting everything that onoma ships."""
