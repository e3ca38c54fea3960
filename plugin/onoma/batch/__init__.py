"""The engine run over a set of documents, from files to files."""
