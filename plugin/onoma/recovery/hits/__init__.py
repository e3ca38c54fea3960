"""From candidates to hits, and from hits to edits."""
