"""The records of a keyword search and of its evaluation. Times are seconds in the recording."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple


@dataclass(frozen=True)
class Keyword:
    id: str
    text: str  # a word or a phrase
    attributes: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class KeywordList:
    keywords: Sequence[Keyword]
    language: str = ""
    ignore_case: bool = True  # when keywords are looked up in a reference


class Detection(NamedTuple):
    recording: str
    channel: str
    start: float
    end: float
    score: float
    accepted: bool = True


@dataclass(frozen=True)
class Findings:
    """What a search found for one keyword."""

    keyword: str  # its id
    detections: Sequence[Detection]
    unknown_words: int | None = None  # how many of its words the recogniser lacks
    seconds: float = 0.0  # how long the search took


@dataclass(frozen=True)
class Excerpt:
    """A stretch of audio that is searched and scored."""

    recording: str
    channel: str
    start: float
    end: float
    source: str = "bnews"


class Lexeme(NamedTuple):
    """A word of a timed reference."""

    recording: str
    channel: str
    start: float
    end: float
    word: str
    kind: str = "lex"  # fp is a filled pause, frag a broken-off word
    speaker: str = "<NA>"
