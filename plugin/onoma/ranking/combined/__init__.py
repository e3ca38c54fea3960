"""The default ranker: D-CBOW2+, weighed with similar articles, dates and the names' profiles."""
