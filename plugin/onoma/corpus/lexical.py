"""Lemmas, stop words and word classes, in the languages that simplemma and stopwords-iso know."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from functools import cache
from importlib.metadata import version
from itertools import islice

from onoma_kws.errors import OnomaError
from onoma_kws.languages import Language, load_language
from onoma_kws.languages.numbers import NumberReader
from onoma_kws.languages.spelling import lower
from onoma_kws.storage.cache import cached
from onoma_kws.storage.word_table import WordTable

RARE = 1e-6  # the frequency of about a language's 30,000th word
_COMMON_WORDS = 30_000  # as in the vocabularies that the shipped weights were fitted with


@cache
def _lemmatiser(language: str) -> Callable[[str, str], str] | None:
    from simplemma import lemmatize

    try:
        lemmatize("a", language)
    except ValueError:
        return None
    return lemmatize


def lemma(word: str, language: str) -> str:
    lemmatise = _lemmatiser(language)
    return lower(lemmatise(word, language)) if lemmatise else word


def is_common_word(word: str, language: str) -> bool:
    """Whether the dictionary lists the word, and not as a name."""
    return bool(_common_words(language).get(_listed_form(word)))


def _listed_form(word: str) -> str:
    return unicodedata.normalize("NFC", word.lower()).replace("’", "'")


@cache
def _common_words(language: str) -> WordTable:
    def build() -> WordTable:
        from simplemma.strategies import DefaultDictionaryFactory

        try:
            entries = DefaultDictionaryFactory().get_dictionary(language)
        except ValueError:
            entries = {}
        lemmas = {word.replace("’", "'"): entries[word] for word in entries}
        forms = map(_listed_form, lemmas)
        listed = ((word, lemmas.get(word) or lemmas.get(word.capitalize(), "")) for word in forms)
        return WordTable.from_mapping({word: 1 for word, base in listed if base.islower()})

    return cached(f"common-words-1-{language}-{version('simplemma')}", WordTable.load, build)


@cache
def word_frequencies(language: str) -> Mapping[str, float]:
    """Return each lower-case word's share of the language at large; empty if it is not counted."""

    def build() -> WordTable:
        import wordfreq

        is_counted = language in wordfreq.available_languages()
        return WordTable.from_mapping(wordfreq.get_frequency_dict(language) if is_counted else {})

    return cached(f"word-frequencies-1-{language}-{version('wordfreq')}", WordTable.load, build)


def common_vocabulary(language: str) -> list[str]:
    """Return the language's commonest words, which stand for a recogniser that has no list."""
    import wordfreq

    code = load_language(language).code
    if code not in wordfreq.available_languages():
        raise OnomaError(f"onoma has no list of common words in {code}; give a vocabulary")
    words = (word for word in wordfreq.iter_wordlist(code) if not re.search(r"[\d._]", word))
    return sorted(islice(filter(lambda word: word[0].isalpha(), words), _COMMON_WORDS))


def stop_words(language: str) -> frozenset[str]:
    import stopwordsiso

    return frozenset(stopwordsiso.stopwords(language))


def minor_word_test(language: Language) -> Callable[[str], bool]:
    """Tells function words, numerals and adverbs by lists and endings, without context."""
    reader = NumberReader(language)
    numbers = [str(number) for number in (*range(101), 10**3 + 1, 10**6, 10**9)]
    said = " ".join(f"{reader.cardinal(each)} {reader.ordinal(each)}" for each in numbers)
    listed = {*language.function_words.split(), *re.split(r"[ -]", lower(said))}
    endings = tuple(language.adverb_endings)
    return lambda word: word.partition("'")[0] in listed or word.endswith(endings)
