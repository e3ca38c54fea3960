"""The focusing language model: n-grams of the articles that a document map finds."""
