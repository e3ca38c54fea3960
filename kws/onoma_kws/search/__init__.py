"""Finding words by sound: a shortlist from a trie, then exact edit and CTC scores."""
