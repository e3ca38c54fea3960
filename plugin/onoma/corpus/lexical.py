"""Lemmas and stop words, in the languages that simplemma and stopwords-iso know."""

from functools import cache

import simplemma
import stopwordsiso

from onoma_kws.spelling import lower


@cache
def _has_lemmas(language: str) -> bool:
    try:
        simplemma.lemmatize("a", language)
    except ValueError:
        return False
    return True


def lemma(word: str, language: str) -> str:
    return lower(simplemma.lemmatize(word, language)) if _has_lemmas(language) else word


def is_common_word(word: str, language: str) -> bool:
    """Whether the dictionary lists the word, and not as a name."""
    word = word.lower()
    known = _has_lemmas(language) and simplemma.is_known(word, language)
    return known and simplemma.lemmatize(word, language).islower()


def stop_words(language: str) -> frozenset[str]:
    return frozenset(stopwordsiso.stopwords(language))
