"""Options of the corpus stage."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CorpusOptions:
    language: str = "en"  # ISO 639 code
    titles: bool = True  # whether an article's title is its first sentence
    encoding: str | None = None  # of text files that are neither UTF-8 nor UTF-16


@dataclass(frozen=True)
class TermOptions:
    """Which words describe a document, and in what form."""

    lemmas: bool = True
    stop_words: bool = True  # leave out the language's stop words
    content_words: bool = False  # keep only names, nouns, adjectives and verbs
    min_count: int = 1  # leave out terms with fewer occurrences in the corpus
