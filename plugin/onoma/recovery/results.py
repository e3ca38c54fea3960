"""What recovery gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from onoma_kws.lattice.word_lattice import Lattice, TimedWord
from onoma_kws.utterance import Edit, Segment

Origin = Literal["pool", "list", "context", "unlisted"]
GIVEN = ("list", "context")  # the origins that the user chose for these recordings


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
    lattice: Lattice | None = None  # with hits spliced in, and `words` as its best path
    problem: str | None = None  # what went wrong, if the segment was passed through
    edits: Sequence[Edit] = ()  # that turn `first_pass` into `words`


@dataclass(frozen=True)
class RecoveredDocument:
    id: str
    segments: list[RecoveredSegment]
    hits: list[Hit]

    @property
    def edits(self) -> list[Edit]:
        return [edit for segment in self.segments for edit in segment.edits]
