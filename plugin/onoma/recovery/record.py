"""What recovery gives."""

from dataclasses import dataclass
from typing import Literal

from onoma_kws.lattice.record import Lattice, TimedWord
from onoma_kws.speech.record import Segment

Origin = Literal["pool", "list", "unlisted"]


@dataclass(frozen=True)
class Hit:
    """A place where a name may have been said: one line of `hits.jsonl`."""

    document: str
    segment: str
    recording: str
    start: float  # seconds in the recording
    end: float
    name: str  # as written, with its possessive ending
    origin: Origin
    confidence: float
    accepted: bool  # whether the transcript has it
    heard: str  # the words that it would replace
    evidence: dict[str, float]


@dataclass(frozen=True)
class RecoveredSegment:
    segment: Segment
    first_pass: list[TimedWord]  # seconds from the start of the segment
    words: list[TimedWord]
    lattice: Lattice  # the first pass's, with hits spliced in; `words` is its best path
    problem: str | None = None  # what went wrong, if the segment was passed through


@dataclass(frozen=True)
class RecoveredDocument:
    id: str
    segments: list[RecoveredSegment]
    hits: list[Hit]
