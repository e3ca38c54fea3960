"""From candidates and their evidence to the probability that each name was said."""
