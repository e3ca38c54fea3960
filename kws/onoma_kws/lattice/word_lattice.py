"""The lattice record."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from onoma_kws.runtime.arrays import Floats, Ints

EPSILON = 0


@dataclass(frozen=True)
class TimedWord:
    word: str
    start: float  # seconds
    end: float
    confidence: float | None = None


@dataclass(frozen=True)
class Lattice:
    """An acyclic word lattice in which an arc spans exactly its word.

    State 0 is the start and the last state is the only final one. Arcs are sorted by source, each
    leads to a higher state, and every state lies on a path. A lattice with no arcs is empty.
    Times are seconds from the start of the segment. Scores are unscaled natural logs, higher
    being better; a path's total is `acoustic_scale * acoustic + lm_scale * lm`, and its
    probability is proportional to the exponential of that.
    """

    words: Sequence[str]  # by id, as the recogniser writes them; 0 is epsilon; often shared
    time: Floats  # [state] float32
    source: Ints  # [arc] int32
    target: Ints  # [arc] int32
    word: Ints  # [arc] int32
    end: Floats  # [arc] float32: where the word stops sounding, at most time[target]
    acoustic: Floats  # [arc] float32
    lm: Floats  # [arc] float32
    acoustic_scale: float = 1.0
    lm_scale: float = 1.0
    confidence: Floats | None = None  # [arc], where a one-path source such as a CTM states it

    @property
    def num_states(self) -> int:
        return len(self.time)

    @property
    def num_arcs(self) -> int:
        return len(self.source)

    @property
    def scores(self) -> Floats:
        """The scaled score of each arc, float64."""
        return self.acoustic_scale * self.acoustic.astype(np.float64) + self.lm_scale * self.lm

    @staticmethod
    def from_words(said: Sequence[TimedWord]) -> "Lattice":
        """The lattice with one path. Words are in time order; none gives the empty lattice."""
        ids = {"<eps>": EPSILON}
        word = np.array([ids.setdefault(each.word, len(ids)) for each in said], np.int32)
        time = np.array([each.start for each in said] + [said[-1].end if said else 0], np.float32)
        time = np.maximum.accumulate(time)
        stated = [each.confidence for each in said]
        return Lattice(
            words=list(ids),
            time=time,
            source=np.arange(len(said), dtype=np.int32),
            target=np.arange(1, len(said) + 1, dtype=np.int32),
            word=word,
            end=np.minimum(np.array([each.end for each in said], np.float32), time[1:]),
            acoustic=np.zeros(len(said), np.float32),
            lm=np.zeros(len(said), np.float32),
            confidence=None if None in stated else np.array(stated, np.float32),
        )
