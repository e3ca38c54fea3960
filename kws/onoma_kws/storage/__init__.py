"""Format versions, caches, and tables that are read where they lie on disk."""
