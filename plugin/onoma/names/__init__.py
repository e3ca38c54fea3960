"""The user's names: lists, and contexts such as scripts and slides."""
