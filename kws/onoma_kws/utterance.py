"""What every reader gives, an utterance, and what every writer takes, an edit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from onoma_kws.lattice.posteriors import Posteriors
from onoma_kws.lattice.word_lattice import Lattice, TimedWord


@dataclass(frozen=True)
class Segment:
    id: str
    recording: str
    start: float  # seconds in the recording
    end: float
    channel: str = "1"


@dataclass(frozen=True)
class Token:
    """A run of text between spaces, exactly as the transcript has it."""

    text: str
    start: float  # seconds from the start of the segment
    end: float
    confidence: float | None = None
    speaker: str | None = None


def one_path(tokens: Sequence[Token]) -> Lattice:
    """The lattice whose only path is these tokens."""
    return Lattice.from_words([TimedWord(t.text, t.start, t.end, t.confidence) for t in tokens])


@dataclass(frozen=True)
class Utterance:
    """A segment with whatever evidence there is."""

    segment: Segment
    lattice: Lattice | None = None
    posteriors: Posteriors | None = None
    problem: str | None = None  # why some of its evidence could not be read
    tokens: Sequence[Token] | None = None  # the user's transcript, where there is one
    is_timed: bool = True  # False if the tokens' times are guessed from their lengths
    is_closed: bool = False  # the tokens are a closed vocabulary's, and the posteriors spell OOVs


@dataclass(frozen=True)
class Edit:
    """Tokens [first, stop) of a segment become `new`. A segment's edits never overlap."""

    segment: str  # its id
    first: int
    stop: int
    old: str  # those tokens, with a space between each two
    new: str  # likewise, with the punctuation that stays
    start: float  # seconds in the recording
    end: float
    probability: float
    reason: str


class Speech(Protocol):
    """A set of documents, read a segment at a time. It pickles cheaply, to go to workers."""

    @property
    def documents(self) -> Mapping[str, Sequence[Segment]]:
        """Each document's segments, in the order spoken."""

    @property
    def vocabulary(self) -> Sequence[str] | None:
        """The recogniser's words, where the source states them."""

    @property
    def files(self) -> Sequence[Path]:
        """What it reads: interrupted work is resumed only if these are unchanged."""

    def load(self, segment: Segment) -> Utterance: ...

    def load_lattice(self, segment: Segment) -> Lattice | None:
        """The lattice alone, without the cost of reading posteriors."""
