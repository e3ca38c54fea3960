"""The words that can be searched for: the pool, a user's list and the vocabulary."""
