"""The ways in which a written name may be read aloud, each as a run of plain words."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from itertools import pairwise
from operator import itemgetter

from onoma_kws.languages import Language, load_language
from onoma_kws.languages.numbers import NumberReader
from onoma_kws.languages.spelling import fold, lower

Reading = tuple[tuple[str, ...], float]  # lower-case parts, and a weight
LETTER = "."  # CMU's dictionary has the name of the letter a as "a."

_MOST_READINGS = 6
_LONGEST_INITIALISM = 5
_LONGEST_QUANTITY = 6  # digits; a longer number in a name is a code
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0970-\u0dff\u0e31-\u0e4e"
_WORD = re.compile(rf"(?:[^\W\d_]|[{_MARKS}])+(?:'[^\W\d_]+)*")
_TOKEN = re.compile(
    rf"""(?P<number>\d+(?:[.,]\d+)*)(?P<ending>{_WORD.pattern})?
      | (?P<word>{_WORD.pattern})
      | (?P<symbol>[&+@%°] | (?<=[A-Za-z])\# | (?<![^\s])\.(?=[A-Za-z]{{2}})
          | (?<=\w)\.(?=[a-z]{{2}}|[A-Z]{{2,3}}\b))""",
    re.VERBOSE,
)
_ROMAN = re.compile(r"(XL|L?X{0,3})(IX|IV|V?I{0,3})")
_ROMAN_DIGITS = {"I": 1, "V": 5, "X": 10, "L": 50}
_NO_VOWEL = re.compile(r"[b-df-hj-np-tv-xz]+")
_INITIALS = re.compile(
    r"\b[A-Za-z]{1,3}\n[A-Za-z]{1,3}\b"
)  # on each side of a symbol, as a new line
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")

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
    word = word.removesuffix("'s")
    return (
        len(word) > 3
        and word.isascii()
        and word.isalpha()
        and word[1:].islower()
        and not _NOT_PLAIN(word.lower())
    )


_NOT_PLAIN = re.compile(rf"{_PINYIN_ODDITY.pattern}|^{_NO_VOWEL.pattern}$").search


def spoken_forms(written: str, language: str = "en") -> list[Reading]:
    """The ways a written name or token is said, as a recogniser's plain lower-case words.

    Args:
        written: A word or phrase, such as `C++`, `JD.com` or `Henry VIII`. Case matters.
        language: An ISO 639 code.

    Returns:
        Distinct (words, probability) pairs, the likeliest first; none if nothing is said.
    """
    if is_plain(written):
        return [((written.lower(),), 1.0)]
    # With no dictionary at hand, what is written in lower case is taken for a word.
    readings = read_aloud(written, language, written.__contains__, respell=False)
    return _likeliest(
        (tuple(part.removesuffix(LETTER) for part in parts), weight) for parts, weight in readings
    )


def read_aloud(
    written: str, language: str, is_known: Callable[[str], bool], respell: bool = True
) -> list[Reading]:
    """The readings of a word or phrase, the likeliest first, with weights that sum to one.

    A letter said by its name ends in LETTER. With `respell`, foreign spellings are also given as
    an English reader would write their sound.
    """
    rules = load_language(language)
    words = written.split()
    if words and all(_has_one_reading(word, rules) for word in words):
        return [(tuple(written.lower().split()), 1.0)]
    written = unicodedata.normalize("NFC", written).replace("’", "'")
    readings: list[Reading] = [((), 1.0)]
    for token in _TOKEN.finditer(written):
        choices = list(_read_token(token, rules, is_known))
        if respell and rules.code == "en" and token["word"]:
            word = lower(token["word"])
            if (respelt := _respell_for_english(word)) != word:
                choices.append(((respelt,), 0.7))
        if choices:
            readings = _likeliest(
                (said + parts, weight * share)
                for said, weight in readings
                for parts, share in choices
            )
    return _likeliest(reading for reading in readings if reading[0])


@lru_cache(maxsize=100_000)
def _has_one_reading(word: str, rules: Language) -> bool:
    """Whether it is read as itself inside a phrase, where a short name such as Kim also is."""
    is_short_name = len(word) in (2, 3) and word.isascii() and word.isalpha() and word.istitle()
    is_word = is_plain(word) or (is_short_name and not _NOT_PLAIN(word.lower()))
    return is_word and word not in rules.abbreviations and word not in rules.final_abbreviations


def _likeliest(readings: Iterable[Reading]) -> list[Reading]:
    """The few best, with repeats merged and weights that sum to one."""
    merged: dict[tuple[str, ...], float] = {}
    for parts, weight in readings:
        merged[parts] = merged.get(parts, 0.0) + weight
    best = sorted(merged.items(), key=itemgetter(1), reverse=True)[:_MOST_READINGS]
    total = sum(map(itemgetter(1), best))
    return [(parts, weight / total) for parts, weight in best]


def _read_token(
    token: re.Match[str], rules: Language, is_known: Callable[[str], bool]
) -> Iterator[Reading]:
    before, after = token.string[: token.start()], token.string[token.end() :]
    if symbol := token["symbol"]:
        if said := rules.name_symbols.get(symbol) or rules.symbols.get(symbol):
            yield _split(said), 1.0
            if symbol == ".":
                yield (), 0.3  # Node.js
        if (letter := rules.symbol_letters.get(symbol)) and _INITIALS.search(f"{before}\n{after}"):
            yield _spell_out(letter), 0.7
    elif token["number"]:
        digits, ending = token["number"], token["ending"] or ""
        if ending.lower() in rules.ordinal_endings:
            yield _split(_number_reader(rules).ordinal(token[0])) or (digits,), 1.0
            return
        endings = list(_read_word(ending, is_known)) if ending else [((), 1.0)]
        for number, weight in _read_number(digits, rules):
            yield from ((number + parts, weight * share) for parts, share in endings)
    else:
        word = token["word"]
        is_domain = before.endswith(".") and len(word) > 2  # NET and COM are said as words
        plain = list(_read_word(word, (lambda _: True) if is_domain else is_known))
        if before.endswith(" ") and _ROMAN.fullmatch(word) and not after.startswith(". "):
            # Malcolm X, Pixel XL and PRESIDENT XI hold no numeral.
            is_likely = word not in ("V", "X") and "L" not in word and not before.isupper()
            other = _read_roman(word, before, rules)
        else:
            is_likely, other = True, _read_abbreviation(word, before, after, rules)
        share = 0.0 if not other else 0.8 if is_likely else 0.15
        yield from ((parts, weight * (1 - share)) for parts, weight in plain)
        yield from ((parts, weight * share) for parts, weight in other)


def _read_abbreviation(word: str, before: str, after: str, rules: Language) -> list[Reading]:
    written = word + "." if after.startswith(".") else word
    is_final = before.endswith(" ") and after in ("", ".")
    said = (is_final and rules.final_abbreviations.get(written)) or rules.abbreviations.get(written)
    return [(_split(said), 1.0)] if said else []


def _read_roman(numeral: str, before: str, rules: Language) -> list[Reading]:
    """As a monarch's number (the eighth) and as a count (eight)."""
    digits = [_ROMAN_DIGITS[letter] for letter in numeral]
    value = sum(-this if this < later else this for this, later in pairwise([*digits, 0]))
    reader = _number_reader(rules)
    cardinal = _split(reader.whole(str(value)))
    if not cardinal:
        return []
    if value > rules.last_regnal_ordinal:
        return [(cardinal, 1.0)]
    regnal = (
        0.1 if lower(before.rstrip().rpartition(" ")[2]) in rules.counted_words.split() else 0.7
    )
    return [
        (_split(rules.regnal.format(reader.ordinal(str(value)))), regnal),
        (cardinal, 1 - regnal),
    ]


def _read_word(token: str, is_known: Callable[[str], bool]) -> Iterator[Reading]:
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


def _split(said: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(lower(said)))


_number_reader = cache(NumberReader)


@lru_cache(maxsize=100_000)
def _read_number(written: str, rules: Language) -> list[Reading]:
    """As a year (1984), as a whole (G20, 2.5), in pairs (737) and digit by digit (007)."""
    reader = _number_reader(rules)
    forms = [reader.cardinal(written)]
    if written.isdecimal():
        if len(written) > _LONGEST_QUANTITY or int(written[0]) == 0:
            forms = []
        else:
            forms.append(reader.whole(written))
        if len(written) in (3, 4) and int(written[-2]) != 0:
            forms.append(f"{reader.whole(written[:-2])} {reader.whole(written[-2:])}")
        forms.append(" ".join(map(reader.whole, written)))
    # In a language without rules, only a lexicon that has the digits can say them.
    distinct = dict.fromkeys(_split(form) or (written,) for form in forms)
    return [(words, 0.3**rank) for rank, words in enumerate(distinct)]
