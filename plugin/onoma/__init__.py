"""Gets new proper names into speech transcripts."""
