"""Fitting the confusions, the classifier and the weights to references."""
