"""Fitting the decision, the confusions and the second pass to speech with references."""
