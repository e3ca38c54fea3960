"""The list of changes that an editor marks, and the corrections read from it."""
