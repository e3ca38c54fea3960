"""The default ranker: evidence from similar articles, nearby words, dates and D-CBOW2+."""
