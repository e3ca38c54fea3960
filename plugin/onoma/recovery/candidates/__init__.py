"""From utterances to candidates: a name, a span of words, and their features."""
