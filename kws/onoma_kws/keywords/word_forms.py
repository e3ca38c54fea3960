"""Written and spoken forms: `COVID-19` and `covid nineteen` are one keyword."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import filterfalse

from onoma_kws.languages.spelling import fold, lower
from onoma_kws.pronounce.readings import spoken_forms
from onoma_kws.search.words import PUNCTUATION, written_words

_MOST_FORMS = 16
_PLAIN_WORD = re.compile("[a-z][a-z']*")  # it has no other form

Phrase = tuple[str, ...]  # lower-case words


def plain(word: str) -> str:
    return lower(word.rstrip("." + PUNCTUATION))


def is_letters(word: str) -> bool:
    return word.replace("'", "").isalpha()


@lru_cache(maxsize=100_000)
def other_readings(word: str, language: str) -> tuple[Phrase, ...]:
    """The ways to say a recogniser's word, other than as its plain self."""
    if is_letters(word) and (word == lower(word) or len(word) == 1):
        return ()
    cased = [word] + [word.upper()] * ("&" in word)  # at&t
    alone = [words for each in cased for words, _ in spoken_forms(each, language)]
    # VIII is a number, and St. a street, only after a name.
    after_name = [words[1:] for words, _ in spoken_forms(f"Name {word}", language)]
    split = tuple(map(plain, written_words(word)))
    readings = dict.fromkeys([split, *alone, *after_name * (len(plain(word)) > 1)])
    return tuple(each for each in readings if each and each != (plain(word),))


def index_word(written: str, language: str) -> str:
    """A transcript's word as an index lists it. `No.` must stay apart from `no`."""
    return written if other_readings(written, language) else plain(written)


class WordForms:
    """The words of an index, by each way to write or say them."""

    def __init__(self, words: Sequence[str], language: str) -> None:
        self._language = language
        self._ids = dict(zip(words, range(len(words)), strict=True))
        self._read_as: dict[Phrase, list[int]] = defaultdict(list)
        folded = {}
        for word in filterfalse(_PLAIN_WORD.fullmatch, words):
            if not word.isascii():
                folded[fold(word)] = self._ids[word]
            if word and not (is_letters(word) and word == word.lower()):
                for phrase in ((plain(word),), *other_readings(word, language)):
                    self._read_as[phrase].append(self._ids[word])
        self._ids |= {word: number for word, number in folded.items() if word not in self._ids}
        self._longest = max(map(len, self._read_as), default=1)

    def phrases(self, text: str) -> tuple[list[Phrase], list[Phrase]]:
        """Return the ways to write a keyword in lower case, and to say it, the likeliest first."""
        written = [tuple(map(plain, written_words(text))), tuple(lower(text).split())]
        return written, [words for words, _ in spoken_forms(text, self._language)]

    def sequences(self, phrase: Phrase) -> list[tuple[int, ...]]:
        """Return the sequences of word ids that are written or said as the phrase."""
        ways: list[list[tuple[int, ...]]] = [[()]]
        for stop, word in enumerate(phrase, 1):
            own = self._ids.get(word) or self._ids.get(fold(word))
            found = [(*way, own) for way in ways[-1]] if own else []
            for first in range(max(stop - self._longest, 0), stop):
                others = self._read_as.get(phrase[first:stop], ())
                found += [(*way, other) for other in others for way in ways[first]]
            ways.append(list(dict.fromkeys(found))[:_MOST_FORMS])
        return ways[-1] if phrase else []
