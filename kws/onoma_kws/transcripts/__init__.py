"""Transcripts as their users have them: read as tokens, and written back with edits."""
