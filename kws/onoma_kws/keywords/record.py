"""The records of a keyword search and of its evaluation. Times are seconds in the recording."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from numpy.typing import NDArray


@dataclass(frozen=True)
class Keyword:
    id: str
    text: str  # a word or a phrase
    attributes: Mapping[str, str] = field(default_factory=dict)
    pronunciations: Sequence[Sequence[str]] = ()  # phones, sought beside those that are guessed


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


class DetectionColumns(Sequence[Detection]):
    """One array a field. A common word has tens of thousands of detections, most never read."""

    def __init__(self, *columns: NDArray[Any]) -> None:
        self._columns = columns

    def __len__(self) -> int:
        return len(self._columns[0])

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return list(DetectionColumns(*(column[index] for column in self._columns)))
        return Detection._make(column.item(index) for column in self._columns)

    def __iter__(self) -> Iterator[Detection]:
        return map(Detection._make, zip(*(each.tolist() for each in self._columns), strict=True))

    def __repr__(self) -> str:
        return repr(list(self))


@dataclass(frozen=True)
class KeywordResult:
    """What a search found for one keyword."""

    keyword: str  # its id
    detections: Sequence[Detection]
    oov_count: int | None = None  # how many of its words the recogniser lacks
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
