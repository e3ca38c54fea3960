"""From a document's first pass to candidates: names at places, with their evidence."""
