"""The ways in which a written name may be read aloud, each as a run of plain words."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from itertools import islice, product
from math import prod

from onoma_kws.spelling import fold, lower

Reading = tuple[tuple[str, ...], float]  # lower-case parts, and a weight
LETTER = "."  # CMU's dictionary has the name of the letter a as "a."

_MOST_READINGS = 6
_LONGEST_INITIALISM = 5
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0970-\u0dff\u0e31-\u0e4e"
_TOKEN = re.compile(rf"\d+|[&+]|(?:[^\W\d_]|[{_MARKS}])+(?:'[^\W\d_]+)*")
_NO_VOWEL = re.compile(r"[b-df-hj-np-tv-xz]+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_SYMBOLS = {"en": {"&": "and", "+": "plus"}, "fr": {"&": "et", "+": "plus"}}

# Spellings that English readers of the news do not take at face value.
_ENGLISH_LETTERS = str.maketrans(
    {"š": "sh", "ş": "sh", "ș": "sh", "ś": "sh", "č": "ch", "ć": "ch", "ç": "ch", "ž": "zh"}
    | {"ż": "zh", "ř": "rzh", "ñ": "ny", "ğ": "w", "ł": "w", "đ": "j", "ț": "ts", "þ": "th"}
)
_PINYIN = re.compile(
    r"(?:(?:[zcs]h|[b-df-hj-np-tw-z])(?:[iu]?(?:a[io]?|ei?)|i?(?:ou?|u)|u[oi]|i)(?:ng?)?){1,4}"
)
_PINYIN_ODDITY = re.compile(r"(?<![ae])x(?=[iu])|q(?=i|u(?![ia]))|zh|^c(?=ao|ui)")
_PINYIN_SOUNDS = {"x": "sh", "q": "ch", "zh": "j", "c": "ts"}


def is_plain(word: str) -> bool:
    """A quick test that the word's only reading is itself."""
    return (
        len(word) > 3
        and word.isascii()
        and word.isalpha()
        and word[1:].islower()
        and not _NOT_PLAIN(word.lower())
    )


_NOT_PLAIN = re.compile(rf"{_PINYIN_ODDITY.pattern}|^{_NO_VOWEL.pattern}$").search


def read_aloud(written: str, language: str, is_known: Callable[[str], bool]) -> list[Reading]:
    """The readings of a word or phrase, whose weights sum to one. Punctuation is silent."""
    written = unicodedata.normalize("NFC", written).replace("’", "'")
    choices = [list(_read_token(token, language, is_known)) for token in _TOKEN.findall(written)]
    choices = [choice for choice in choices if choice]
    if not choices:
        return []
    readings = [
        (tuple(part for parts, _ in chosen for part in parts), prod(share for _, share in chosen))
        for chosen in islice(product(*choices), _MOST_READINGS)
    ]
    total = sum(weight for _, weight in readings)
    return [(parts, weight / total) for parts, weight in readings]


def _read_token(token: str, language: str, is_known: Callable[[str], bool]) -> Iterator[Reading]:
    if is_plain(token):
        yield (token.lower(),), 1.0
    elif token.isdecimal():
        yield from _read_number(token, language)
    elif token in "&+":
        if language in _SYMBOLS:
            yield (_SYMBOLS[language][token],), 1.0
    else:
        yield from _read_word(token, language, is_known)


def _read_word(token: str, language: str, is_known: Callable[[str], bool]) -> Iterator[Reading]:
    word = lower(token)
    as_letters = _weigh_as_letters(token, is_known)
    if as_letters < 1:
        yield (word,), 1 - as_letters
    if as_letters > 0:
        yield _spell_out(word), as_letters
    humps = _HUMP.split(token)
    if len(humps) > 1 and not is_known(word):
        parts = [_spell_out(lower(hump)) if hump.isupper() else (lower(hump),) for hump in humps]
        yield sum(parts, ()), 1.0
    if language == "en" and (respelt := _respell_for_english(word)) != word:
        yield (respelt,), 0.7


def _weigh_as_letters(token: str, is_known: Callable[[str], bool]) -> float:
    """How likely it is that the word is said letter by letter."""
    word = lower(token)
    if len(word) > _LONGEST_INITIALISM or not word.isalpha() or word == word.upper():
        return 0.0
    if not token.isupper() and is_known(word):
        return 0.0
    if len(word) == 1:
        return 1.0
    if _NO_VOWEL.fullmatch(fold(word)):
        return 0.4 if is_known(word) else 0.9
    if token.isupper():
        return 0.6 if len(word) <= 3 and not is_known(word) else 0.3 if len(word) <= 4 else 0.1
    return 0.2 if len(word) <= 3 and token.islower() else 0.0


def _spell_out(word: str) -> tuple[str, ...]:
    return tuple(letter + LETTER for letter in word)


def _respell_for_english(word: str) -> str:
    if _PINYIN.fullmatch(word):
        return _PINYIN_ODDITY.sub(lambda match: _PINYIN_SOUNDS[match[0]], word)
    return word.translate(_ENGLISH_LETTERS)


def _read_number(digits: str, language: str) -> Iterator[Reading]:
    """As a whole (G20), in pairs (1984, 737) and digit by digit (007)."""
    from num2words import num2words

    groupings = [list(digits)]
    if len(digits) in (3, 4) and digits[-2] != "0":
        groupings.insert(0, [digits[:-2], digits[-2:]])
    if 1 < len(digits) <= 6 and digits[0] != "0":
        groupings.insert(0, [digits])
    for rank, groups in enumerate(groupings):
        try:
            said = " ".join(num2words(int(group), lang=language) for group in groups)
        except NotImplementedError:
            yield (digits,), 1.0  # unless the lexicon has it, the name gets no pronunciation
            return
        yield tuple(_TOKEN.findall(lower(said))), 0.3**rank
