"""Written text as it is said, in the words that a recogniser uses."""

import html
import re
import unicodedata
from collections.abc import Collection
from itertools import chain, groupby

import regex

from onoma_kws.languages import load_language
from onoma_kws.languages.numbers import NumberReader
from onoma_kws.languages.spelling import lower

# Marks between words. After an OPENING (a quotation, a colon) a capital says nothing of a name.
STOP, PAUSE, OPENING = ".", ",", ":"
MARKS = (STOP, PAUSE, OPENING)

MAX_WORD_LENGTH = 50
_MAX_CHUNK_LENGTH = 200  # longer runs without a space are data, not words
_LINE_END = "¶"
_PLAIN = str.maketrans({"’": "'", "ʼ": "'", "‘": "'", "‐": "-", "‑": "-", "…": "..."})
_INVISIBLE = regex.compile(r"[\u00ad\u200b\u200e\u200f\u2060\ufeff]")
_ADDRESS = regex.compile(r"://|^\W*www\.|\w\.[a-z]{2,3}/\w|\w@\w+\.\w")
# Feeds leave markup in their text.
_TAG = re.compile(r"</?(?:(?P<block>p|br|div|li|h\d|td)\b|[a-z])[^<>]{0,500}>", re.IGNORECASE)
_NOT_TEXT = re.compile(r"<(script|style)\b(?:(?!<\1).)*?</\1>|<!\[CDATA\[|\]\]>", re.I | re.S)
_ENTITY = re.compile(r"&#?\w{1,10};")
_PIECE = regex.compile(
    r"""(?P<initials>(?<!\w)(?:\p{L}\.){2,}|(?<![\w&])\p{Lu}\.(?!\p{Ll}))
      | (?P<word>\p{L}[\p{L}\p{M}\u200c\u200d]*(?:['-]\p{L}[\p{L}\p{M}\u200c\u200d]*)*)(?P<dot>\.)?
      | (?P<number>\d+(?:[.,]\d+)*)(?::00(?!\d))?(?P<ending>\p{Ll}(?:\p{Ll}+|(?!\.\p{L})))?
      | (?P<ellipsis>\.{2,})
      | (?P<stop>\p{Sentence_Terminal}|¶)
      | (?P<other>.)""",
    regex.VERBOSE,
)


class Normaliser:
    """Spells out numbers, money, symbols and titles, and splits sentences. Case is kept.

    Compounds and elisions are split, unless `vocabulary` (lower case) holds them whole.
    """

    def __init__(self, language: str = "en", vocabulary: Collection[str] = ()) -> None:
        self.language = load_language(language)
        self._vocabulary = vocabulary
        self._numbers = NumberReader(self.language)
        signs = re.escape("".join(self.language.currencies))
        scales = "|".join(self.language.scales)
        money = rf"([{signs}])(\d+(?:[.,]\d+)*)(?:[ -]?((?i:{scales}))\b)?"
        self._money = re.compile(money) if signs else None
        spaces = "".join(filter(str.isspace, self.language.group_marks))
        spaced = rf"\d(?<!\d\d\d\d)[{spaces}](?=\d{{3}}\b)"
        self._spaced_group = re.compile(spaced) if spaces else None

    def sentences(self, text: str) -> list[list[str]]:
        tokens = chain.from_iterable(map(self.tokens, self.chunks(text)))
        said = (token for token in tokens if token not in (PAUSE, OPENING))
        return [list(words) for stop, words in groupby(said, STOP.__eq__) if not stop]

    def chunks(self, text: str) -> list[str]:
        """Cut text into pieces whose spoken form needs no context, and so can be cached."""
        if "<" in text:
            text = _TAG.sub(lambda tag: "\n" if tag["block"] else "", _NOT_TEXT.sub(" ", text))
        if "&" in text:
            text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
        if self._money and any(sign in text for sign in self.language.currencies):
            text = self._money.sub(self._currency_last, text)
        if self._spaced_group:
            text = self._spaced_group.sub(lambda match: match[0][0] + ".", text)
        return f"{text}\n".replace("\n", f" {_LINE_END} ").split()

    def tokens(self, chunk: str) -> list[str]:
        """The words and marks of one chunk."""
        if chunk.isascii() and chunk.isalpha() and len(chunk) <= MAX_WORD_LENGTH:
            return [self.language.abbreviations.get(chunk, chunk)]
        if len(chunk) > _MAX_CHUNK_LENGTH or _ADDRESS.search(chunk):
            return [STOP if chunk.endswith(".") else PAUSE]
        chunk = _INVISIBLE.sub("", unicodedata.normalize("NFC", chunk).translate(_PLAIN))
        return [token for piece in _PIECE.finditer(chunk) for token in self._read(piece)]

    def _currency_last(self, match: re.Match[str]) -> str:
        sign, amount, scale = match.groups()
        one, many = self.language.currencies[sign]
        if scale:
            return f" {amount} {self.language.scales[scale.casefold()]} {many}"
        if len(amount) == 4 and amount.isdecimal():  # not a year
            amount = amount[0] + self.language.group_marks[0] + amount[1:]
        return f" {amount} {one if amount == '1' else many}"

    def _read(self, piece: "regex.Match[str]") -> list[str]:
        text, language = piece[0], self.language
        # A full stop before a letter or a digit ends no sentence: JD.com
        inner = piece.string[piece.end() : piece.end() + 1].isalnum()
        if text in language.abbreviations:
            return [language.abbreviations[text]]
        if piece["initials"]:
            return list(text[::2])
        if piece["word"]:
            head, _, last = text.rpartition("-")
            if head and piece["dot"] and (last in language.abbreviations or len(last) == 2):
                return [*self._split(head), language.abbreviations.get(last, last[0])]  # D-Calif.
            return self._split(piece["word"]) + ([STOP] if piece["dot"] and not inner else [])
        if piece["number"]:
            return self._number(piece["number"], piece["ending"] or "")
        if piece["stop"]:
            return [] if inner and text == "." else [STOP]
        if text in language.symbols:
            return language.symbols[text].split()
        if text == "-" and len(piece.string) > 1:
            return []
        return [OPENING if inner or text in ":«|•–—-" else PAUSE]

    def _number(self, digits: str, ending: str) -> list[str]:
        if ending in self.language.ordinal_endings:
            said = self._numbers.ordinal(digits + ending)
        else:
            said = f"{self._numbers.cardinal(digits)} {self.language.units.get(ending, ending)}"
        words = _INVISIBLE.sub("", said).split()
        return [part for word in words for part in self._split(word)] or [PAUSE]

    def _split(self, word: str) -> list[str]:
        if lower(word) in self._vocabulary:
            return [word]
        head, apostrophe, rest = word.partition("'")
        if apostrophe and self.language.elides:
            kept = lower(head + apostrophe) in self._vocabulary
            return ([head + apostrophe] if kept else self._split(head)) + self._split(rest)
        if "-" in word:
            return [each for part in word.split("-") if part for each in self._split(part)]
        return [word if len(word) <= MAX_WORD_LENGTH else PAUSE]
