"""The tokeniser: the words inside a transcript's tokens, without the marks that must stay."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

from onoma_kws.languages import ELIDED_WORD, ELIDING_LETTER, load_language
from onoma_kws.languages.spelling import lower
from onoma_kws.pronounce.readings import spoken_forms
from onoma_kws.utterance import Token

_DOMAIN = r"(?<=\w\w)\.(?i:com|org|net|gov|edu|info|io|ai|tv|co|uk|fr|de|eu)\b"
_WORD = regex.compile(
    rf"(?<![\w'’])(?i:{ELIDED_WORD}['’](?={ELIDING_LETTER}\p{{L}}{{2}})) | {_DOMAIN}"
    rf"| (?:^\.(?=\p{{Lu}}{{2}}))? [\p{{L}}\p{{N}}](?: (?!{_DOMAIN})"
    r"""(?:[\p{L}\p{M}\p{N}] | ['’.&](?=[\p{L}\p{N}]) | [,:](?=\d)))*
        (?:(?<=\p{L})(?:\+\+?|\#)(?!\w))?""",
    regex.VERBOSE,
)
# Tags, hashtags, handles, addresses and amounts are not speech that a name could hide in.
_NOT_SPEECH = regex.compile(r"^[<\[{!#]|@|://|\.\w+/|^\W*www\.|\p{Sc}|%|^.{100}")
PUNCTUATION = ",;:!?¿¡\"'‘’“”„«»()[]{}*。，、！？"
_JOINING = regex.compile(r"[\s\-‐‑_]*")
_AFTER_INITIAL = regex.compile(r"\.?[\s\-‐‑_]*")
_ENDS_SENTENCE = regex.compile(r"[\p{Sentence_Terminal}:\"“«—–]")


class Word(NamedTuple):
    text: str  # as written
    spoken: str  # in lower case; a number may take several words
    start: float  # seconds in the segment
    end: float
    confidence: float | None
    token: int
    offset: int  # of `text` in the token
    joins: bool  # whether one name may hold both this word and the one before
    opens: bool  # it starts a sentence or a quotation, so a capital says nothing
    is_initial: bool  # or a title: a full stop after it is its own


def split_words(tokens: Sequence[Token], language: str) -> list[Word]:
    """Return the words of some tokens, less punctuation and tags, cut at hyphens and before .com.

    Args:
        language: an ISO 639 code, by which numbers and symbols are read.
    """
    words, gap, after_initial, speaker = [], ".", False, None
    for number, token in enumerate(tokens):
        pieces, rest = _read(token.text, language)
        if token.speaker != speaker:
            gap, speaker = gap + ".", token.speaker
        for before, text, spoken, offset, first, last, is_initial in pieces:
            start, end = token.start, token.end
            times = start + first * (end - start), end - last * (end - start)
            bonds = _bonds(gap + before, after_initial)
            words.append(
                Word(text, spoken, *times, token.confidence, number, offset, *bonds, is_initial)
            )
            gap, after_initial = "", is_initial
        gap += rest
    return words


class _Piece(NamedTuple):
    """A word of a token."""

    before: str  # the marks between it and the word before, or the token's start
    text: str
    spoken: str
    offset: int
    first: float  # the share of the token's time before it
    last: float  # and after it
    is_initial: bool


@lru_cache(maxsize=1 << 15)
def _read(text: str, language: str) -> tuple[tuple[_Piece, ...], str]:
    """Return a token's words, and what comes after the last."""
    titles, pieces, done = load_language(language).abbreviations, [], 0
    for offset, word in _pieces(text):
        before, done = text[done:offset], offset + len(word)
        first, last = (
            len(side) / len(text) * any(map(str.isalnum, side))
            for side in (text[:offset], text[done:])
        )
        is_initial = (len(word.rpartition(".")[2]) == 1 and word.isupper()) or f"{word}." in titles
        spoken = spoken_form(word, language)
        pieces.append(_Piece(before, word, spoken, offset, first, last, is_initial))
    return tuple(pieces), text[done:] + " "


@lru_cache(maxsize=1 << 10)
def _bonds(between: str, after_initial: bool) -> tuple[bool, bool]:
    """Return a word's `joins` and `opens`, given what parts it from the word before."""
    joins = bool((_AFTER_INITIAL if after_initial else _JOINING).fullmatch(between))
    return joins, not joins and bool(_ENDS_SENTENCE.search(between))


def written_words(text: str) -> list[str]:
    """Return the words of a text as a keyword index has them.

    A full stop stays with its word, which may be an abbreviation, and an amount is a word too.
    """
    words: list[str] = []
    for token in text.split():
        own = [word + "." * token.startswith(".", at + len(word)) for at, word in _pieces(token)]
        words += own or filter(lambda rest: any(map(str.isalnum, rest)), [token.strip(PUNCTUATION)])
    return words


def _pieces(text: str) -> list[tuple[int, str]]:
    if (text.isalpha() and len(text) < 100) or text == "&":
        return [(0, text)]
    if _NOT_SPEECH.search(text):
        return []
    return [(each.start(), each[0]) for each in _WORD.finditer(text)]


@lru_cache(maxsize=1 << 16)
def spoken_form(word: str, language: str) -> str:
    """Return a written word as a recogniser's words, in lower case."""
    plain = lower(load_language(language).abbreviations.get(word, word))
    if plain.replace("'", "").isalpha():
        return plain
    forms = spoken_forms(word, language)
    return " ".join(forms[0][0]) if forms else plain
