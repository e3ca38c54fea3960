"""The default ranker of format version 1, so that a stored model ranks as it always did."""
