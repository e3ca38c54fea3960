"""News text: reading it, its spoken form, and the pool of new names in it."""
