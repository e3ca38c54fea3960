"""Lemmas, stop words and word classes, in the languages that simplemma and stopwords-iso know."""

import re
from collections.abc import Callable, Mapping
from functools import cache

import simplemma
import stopwordsiso

from onoma_kws.languages import Language
from onoma_kws.languages.numbers import NumberReader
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


@cache
def word_frequencies(language: str) -> Mapping[str, float]:
    """Return each lower-case word's share of the language at large; empty if it is not counted."""
    import wordfreq

    is_counted = language in wordfreq.available_languages()
    return wordfreq.get_frequency_dict(language) if is_counted else {}


def stop_words(language: str) -> frozenset[str]:
    return frozenset(stopwordsiso.stopwords(language))


def minor_word_test(language: Language) -> Callable[[str], bool]:
    """Tells function words, numerals and adverbs by lists and endings, without context."""
    reader = NumberReader(language)
    numbers = [str(number) for number in (*range(101), 10**3 + 1, 10**6, 10**9)]
    said = " ".join(f"{reader.cardinal(each)} {reader.ordinal(each)}" for each in numbers)
    listed = {*language.function_words.split(), *re.split(r"[ -]", lower(said))}
    endings = tuple(language.adverb_endings)
    return lambda word: word.partition("'")[0] in listed or word.endswith(endings)
