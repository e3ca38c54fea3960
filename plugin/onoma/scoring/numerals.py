"""Spelling numbers out, so that `$2 million` is no error for `two million dollars`."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache, lru_cache
from itertools import chain

from onoma.corpus.spoken import Normaliser
from onoma_kws.languages.spelling import is_filler
from onoma_kws.lattice.word_lattice import TimedWord

_DIGIT = re.compile(r"\d")
_NUMERAL = re.compile(r"\W*\d")  # not COVID-19, which a list may put into spoken text


def has_numerals(words: Iterable[str]) -> bool:
    return any(map(_NUMERAL.match, words))


def spell_out(
    words: Iterable[TimedWord], language: str, everything: bool = False
) -> list[TimedWord]:
    """Spell out the words that have digits, or with `everything` also symbols and titles.

    Each word stays one `TimedWord`, with spaces in it.
    """
    said: list[TimedWord] = []
    rest = iter(words)
    for each in rest:
        if not is_filler(each.word) and (everything or _DIGIT.search(each.word)):
            is_money = any(unicodedata.category(sign) == "Sc" for sign in each.word)
            if is_money and (scale := next(rest, None)):  # $2 million is said in another order
                each = replace(each, word=f"{each.word} {scale.word}", end=scale.end)
            each = replace(each, word=_speaker(language)(each.word))
        said.append(each)
    return said


@cache
def _speaker(language: str) -> Callable[[str], str]:
    normaliser = Normaliser(language)
    return lru_cache(1 << 16)(lambda text: " ".join(chain(*normaliser.sentences(text))))
