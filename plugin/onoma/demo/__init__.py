"""The built-in example: real news text, read by a synthetic voice to a real recogniser."""
