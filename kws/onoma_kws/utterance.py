"""What every reader gives, an utterance, and what every writer takes, an edit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Protocol

import numpy as np

from onoma_kws.lattice.greedy import greedy_words
from onoma_kws.lattice.paths import best_words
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
    """Return the lattice whose only path is these tokens."""
    return Lattice.from_words(timed_words(tokens))


def timed_words(tokens: Sequence[Token]) -> list[TimedWord]:
    return [TimedWord(each.text, each.start, each.end, each.confidence) for each in tokens]


def best_tokens(lattice: Lattice) -> list[Token]:
    """Return the words of a lattice's best path, with their posteriors as confidences."""
    return [Token(each.word, each.start, each.end, each.confidence) for each in best_words(lattice)]


@dataclass(frozen=True)
class Utterance:
    """A segment with whatever evidence there is.

    The fields are what a reader found. The properties give every utterance the same form.
    """

    segment: Segment
    lattice: Lattice | None = None
    posteriors: Posteriors | None = None
    problem: str | None = None  # why some of its evidence could not be read
    tokens: Sequence[Token] | None = None  # the user's transcript, where there is one
    is_timed: bool = True  # False if the tokens' times are guessed from their lengths

    @cached_property
    def words(self) -> Sequence[Token]:
        """What the recogniser wrote: its transcript, its best path or its greedy spelling."""
        if self.tokens is not None:
            return self.tokens
        return self.greedy if self.lattice is None else best_tokens(self.lattice)

    @cached_property
    def greedy(self) -> Sequence[Token]:
        """What the posteriors spell, which keeps the sound of an OOV; empty without them."""
        if self.posteriors is None:
            return []
        greedy, shift = greedy_words(self.posteriors), self.posteriors.frame_shift
        columns = greedy.first * shift, greedy.stop * shift, np.exp(greedy.log_prob)
        return list(map(Token, greedy.words, *(column.tolist() for column in columns)))

    @property
    def names_only(self) -> bool:
        """Whether only names may be edited, as in a user's own transcript, or any word."""
        return self.tokens is not None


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
