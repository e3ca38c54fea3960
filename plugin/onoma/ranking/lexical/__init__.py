"""The lexical part of D-CBOW2+: one more dimension for each term, with sparse name vectors."""
