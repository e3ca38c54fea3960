"""The words inside a transcript's tokens: what may be replaced, without what must stay."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

from onoma_kws.languages import load_language
from onoma_kws.pronounce.readings import spoken_forms
from onoma_kws.spelling import lower
from onoma_kws.utterance import Token

_WORD = regex.compile(
    r"""(?<![\w'’])(?i:[cdjlmnst]|\p{L}*qu)['’](?=(?i:[aeiouhyàâéèêîô])\p{L}{2})  # an elision: d'
      | [\p{L}\p{N}](?:[\p{L}\p{M}\p{N}] | ['’.&](?=[\p{L}\p{N}]) | [,:](?=\d))*
        (?:(?<=\p{L})(?:\+\+?|\#)(?!\w))?""",
    regex.VERBOSE,
)
# Tags, hashtags, handles, addresses and amounts are not speech that a name could hide in.
_NOT_SPEECH = regex.compile(r"^[<\[{!#]|@|://|^\W*www\.|\p{Sc}|%|^.{100}")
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
    joins: bool = True  # whether one name may hold both this word and the one before
    opens: bool = False  # it starts a sentence or a quotation, so a capital says nothing


def whole_words(tokens: Sequence[Token], language: str) -> list[Word]:
    """Return one word a token, for the output of a decoder, which has no punctuation."""
    return [
        Word(
            each.text, spoken_form(each.text, language), each.start, each.end, each.confidence, n, 0
        )
        for n, each in enumerate(tokens)
    ]


def split_words(tokens: Sequence[Token], language: str) -> list[Word]:
    """Return the words of a transcript, less punctuation and tags, and cut at hyphens."""
    return list(_split(tokens, language))


def _split(tokens: Sequence[Token], language: str) -> Iterator[Word]:
    titles = load_language(language).abbreviations
    between, last, speaker = ".", "", None
    for number, token in enumerate(tokens):
        text, done = token.text, 0
        between += "." if token.speaker != speaker else ""
        speaker, pace = token.speaker, (token.end - token.start) / max(len(text), 1)
        for offset, word in _pieces(text):
            between += text[done:offset]
            done = offset + len(word)
            is_initial = (
                len(last.rpartition(".")[2]) == 1 and last.isupper()
            ) or f"{last}." in titles
            joins = (_AFTER_INITIAL if is_initial else _JOINING).fullmatch(between)
            start = token.start + pace * offset * any(map(str.isalnum, text[:offset]))
            end = token.start + pace * done if any(map(str.isalnum, text[done:])) else token.end
            opens = not joins and bool(_ENDS_SENTENCE.search(between))
            spoken = spoken_form(word, language)
            yield Word(
                word, spoken, start, end, token.confidence, number, offset, bool(joins), opens
            )
            between, last = "", word
        between += text[done:] + " "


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
