"""Recovery from Python: objects in memory, whole or as a stream."""
