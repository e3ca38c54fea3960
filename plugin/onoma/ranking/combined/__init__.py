"""The default ranker: features of similar articles, nearby words, dates and D-CBOW2+."""
