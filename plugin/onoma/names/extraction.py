"""Proper names, acronyms and rare terms in written text, with features of each."""

import math
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

import regex

from onoma.corpus.lexical import is_common_word, word_frequencies
from onoma.corpus.pool import MAX_PHRASE_WORDS
from onoma.names.typed import is_suffix
from onoma_kws.languages import load_language
from onoma_kws.languages.spelling import lower

FEATURES = (
    "log_count",
    "log_text_words",  # of the shortest text that has it: a roster says more than a report
    "zipf",  # of its rarest word, in the language at large
    "extra_words",
    "capitals",  # whether it is written in capitals alone
    "in_prose",  # whether a sentence has it, and not only headings and tables
    "only_inside",  # whether it is seen only as part of a longer name
)
_RARE_ZIPF = 3.0  # once in a million words: about the end of a 30,000-word vocabulary
_COMMON_ZIPF = 4.5  # a word in capitals that is commoner than this is emphasis, not an acronym
_FAMILIAR_ZIPF = 5.0  # a dictionary word commoner than this is left alone: March, Board
_HEADING_SHARE = 0.7  # of a line's words, function words aside, that have a capital
_SHORT_ACRONYM = 3
_WORD_LENGTHS = range(2, 31)
_PARTICLES = frozenset(
    "& of de del della der den di da dos du la le van von bin al el y".split()  # noqa: SIM905
)
_NOT_TEXT = regex.compile(r"(?<!\S)\S*(?:://|www\.|\w@\w)\S*|[®™©]")
_TOKEN = regex.compile(
    r"""\p{Lu}\.(?:\p{Lu}\.)*(?!\w)
      | \d{0,2}\p{L}[\p{L}\p{M}\d]*(?:['&-][\p{L}\d][\p{L}\p{M}\d]*)*\+*
      | \d[\w.,]*\w | [^ ]""",
    regex.VERBOSE,
)
_ROSTER_LINE = regex.compile(
    r"\W*(?:\p{Lu}[\p{L}'.-]* ){1,3}\p{Lu}[\p{L}'-]+(?=,? ?[,:(\t]| [-–—] )"
)
_Key = tuple[str, ...]  # words in lower case


@dataclass
class _Mentions:
    """What is known of one word or phrase."""

    forms: dict[str, float] = field(default_factory=lambda: defaultdict(float))  # votes
    texts: set[int] = field(default_factory=set)
    count: int = 0
    in_prose: int = 0
    as_name: int = 0  # occurrences with a capital that nothing else explains
    alone: int = 0  # occurrences outside a longer name
    alone_as_name: int = 0


def extract_names(texts: Sequence[str], language: str) -> dict[str, list[float]]:
    """Return each name or term of the texts, in its best written form, with its `FEATURES`.

    Args:
        texts: a line for each paragraph, heading or row.
        language: an ISO 639 code.
    """
    return _Extractor(texts, language).names()


def _title(word: str) -> str:
    return regex.sub(r"'S$", "'s", word.title())


class _Extractor:
    def __init__(self, texts: Sequence[str], language: str) -> None:
        self._language = load_language(language)
        self._minor = frozenset(self._language.function_words.split())
        self._frequencies = word_frequencies(self._language.code)
        self._mentions: dict[_Key, _Mentions] = defaultdict(_Mentions)
        self._lower_case: Counter[_Key] = Counter()
        self._sizes = [len(text.split()) for text in texts]
        for index, text in enumerate(texts):
            text = _NOT_TEXT.sub(";", unicodedata.normalize("NFC", text).replace("’", "'"))
            for line in text.splitlines():
                self._add_line(line, index)

    def names(self) -> dict[str, list[float]]:
        kept = ((key, each) for key, each in self._mentions.items() if self._is_kept(key, each))
        return {(form := self._written(key)): self._features(key, form) for key, _ in kept}

    def _add_line(self, line: str, text: int) -> None:
        tokens = _TOKEN.findall(line)
        is_shouted = line.isupper() and len(line.split()) > 1
        if is_shouted:
            tokens = [each if self._is_acronym(each) else _title(each) for each in tokens]
        major = [each for each in tokens if each[0].isalpha() and lower(each) not in self._minor]
        capitals = sum(not each.islower() for each in major)
        is_prose = capitals < _HEADING_SHARE * len(major) and len(tokens) - capitals > 1
        person = None if is_shouted else _ROSTER_LINE.match(line)
        is_roster = person is not None and len(tokens) > len(person[0].split()) + 1
        for is_lower, group in groupby(tokens, str.islower):
            run = tuple(map(lower, group)) if is_lower else ()
            for size in range(1, MAX_PHRASE_WORDS + 1):
                self._lower_case.update(zip(*(run[skip:] for skip in range(size)), strict=False))
        for number, (words, opens) in enumerate(self._runs(tokens)):
            is_name = not words[0].islower() and (is_prose or (is_roster and number == 0))
            if 1 < len(words) <= MAX_PHRASE_WORDS + 1:
                self._add(words, text, is_prose, is_name, True)
            if (
                len(words) > 2
                and lower(words[1]) not in _PARTICLES
                and self._is_proper(lower(words[0]))
            ):
                self._add(words[:2], text, is_prose, is_name, False)  # Raymond James & Associates
            for place, word in enumerate(words):
                telling = is_name and not (opens and place == 0 and word.istitle())
                self._add([word], text, is_prose, telling, len(words) == 1)

    def _runs(self, tokens: list[str]) -> Iterator[tuple[list[str], bool]]:
        """Each run of capitalised words and each other word, and whether it opens a sentence."""
        run: list[str] = []
        opens = True
        for place, token in enumerate([*tokens, ";"]):
            word = self._language.stem(token)
            if self._language.elides and regex.match(r"(\p{L}|qu)'\p{Lu}", word) and word[0] != "O":
                word = word.partition("'")[2]
            is_capital = word != lower(word) and not is_suffix(word) and not self._is_minor(word)
            is_link = bool(run) and lower(word) in _PARTICLES
            if is_capital or is_link:
                if not run:
                    opens = place == 0 or not (
                        tokens[place - 1][-1].isalnum() or tokens[place - 1] == ","
                    )
                run.append(word)
                if token.endswith(word):
                    continue
            yield from self._names_in(run, opens)
            run = []
            if word.islower() and word[0].isalpha() and not is_link:
                yield from (([part], False) for part in word.split("-"))

    def _names_in(self, run: list[str], opens: bool) -> Iterator[tuple[list[str], bool]]:
        while run and lower(run[-1]) in _PARTICLES:
            run.pop()
        # A middle initial is seldom said.
        words = [word for place, word in enumerate(run) if not place or word[1:] != "."]
        if words:
            yield words, opens

    def _is_acronym(self, word: str) -> bool:
        """Whether a word in a line of capitals is an acronym."""
        is_short = len(word) <= _SHORT_ACRONYM and self._zipf(lower(word)) < _COMMON_ZIPF
        return is_short or (word.isascii() and not set(word) & set("AEIOUY"))

    def _is_minor(self, word: str) -> bool:
        """A function word or a title, which has a capital but is no part of a name."""
        is_title = word + "." in self._language.abbreviations and len(word) > 1
        return is_title or (lower(word) in self._minor and (len(word) == 1 or word.istitle()))

    def _add(self, words: list[str], text: int, is_prose: bool, is_name: bool, alone: bool) -> None:
        written = " ".join(words)
        seen = self._mentions[tuple(map(lower, words))]
        # Case in a heading is a last resort. One in capitals arrives here in title case.
        is_sure = is_name or written.islower()
        seen.forms[written] += 1 if is_sure else 1e-6 if written.istitle() else 1e-3
        seen.texts.add(text)
        seen.count += 1
        seen.in_prose += is_prose
        seen.as_name += is_name
        seen.alone += alone
        seen.alone_as_name += alone and is_name

    def _zipf(self, word: str) -> float:
        parts = regex.findall(r"[\p{L}\p{M}']+", word)
        rarest = min((self._frequencies.get(part, 0) for part in parts), default=1)
        return math.log10(max(rarest * 1e9, 1))

    def _is_kept(self, key: _Key, seen: _Mentions) -> bool:
        if len(key) > 1:
            is_name = bool(seen.as_name) or any(map(self._is_proper, key))
            return is_name and not self._lower_case[key]
        word = key[0]
        if len(word) not in _WORD_LENGTHS or "." in word or word in _PARTICLES:
            return False
        if self._frequencies and self._zipf(word) < _RARE_ZIPF and len(word) > 2:
            return True
        if self._written(key).isupper() and self._zipf(word) > _COMMON_ZIPF and word.isalpha():
            return False
        if self._lower_case[key] or not seen.alone:
            return False
        # A dictionary word must prove itself: Amazon, but not Form or Adjusted.
        is_plain = self._written(key).istitle() and word.isalpha()
        is_proven = seen.alone_as_name > is_plain and self._zipf(word) < _FAMILIAR_ZIPF
        return is_proven or self._is_proper(word)

    def _is_proper(self, word: str) -> bool:
        """Whether a word is a name even where its capital could be a heading's."""
        if self._lower_case[(word,)] or word in self._minor or not word[0].isalpha():
            return False
        parts = (part for part in word.rstrip(".").split("-") if part not in self._minor)
        return any(len(p) > 2 and not is_common_word(p, self._language.code) for p in parts)

    def _written(self, key: _Key) -> str:
        seen = self._mentions[key]
        written = max(seen.forms, key=seen.forms.__getitem__)
        if seen.as_name or written.islower():
            return written
        if len(key) > 1:  # seen only in headings; the prose may know its words better: NextEra
            best = (self._written((word,)) for word in key)
            pairs = zip(best, written.split(), strict=True)
            return " ".join(own if word.islower() else word for word, own in pairs)
        is_common = written.istitle() and is_common_word(written, self._language.code)
        return written.lower() if is_common else written

    def _features(self, key: _Key, written: str) -> list[float]:
        seen = self._mentions[key]
        return [
            math.log(seen.count),
            math.log(min(self._sizes[text] for text in seen.texts)),
            min(map(self._zipf, key)),
            len(key) - 1,
            written.isupper(),
            seen.in_prose > 0,
            seen.alone == 0,
        ]
