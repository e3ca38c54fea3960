"""Transcripts in JSON. `layouts` says where each tool puts its words, and the rest is common."""
