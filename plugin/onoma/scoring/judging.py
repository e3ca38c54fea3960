"""Judging one document's transcript against its reference."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from onoma.scoring.alignment import ABSENT, Alignment, align
from onoma.scoring.words import KnownWords, scored_parts, stems
from onoma_kws.lattice.word_lattice import TimedWord
from onoma_kws.runtime.arrays import Bools, Ints


@dataclass(frozen=True)
class Reference:
    """What was said in a document, and which of those words are names."""

    id: str
    words: Sequence[str]  # in lower case, without accents, punctuation or hyphens
    names: Sequence[int]  # indexes into `words`
    title: str = ""


class Counts(NamedTuple):
    words: int  # of the reference
    substitutions: int
    deletions: int
    insertions: int
    name_errors: int  # of those three: names lost, and words outside the vocabulary inserted
    names: int
    hits: int
    false_alarms: int
    others_missed: int  # reference words that are not names and are not paired with themselves


@dataclass(frozen=True)
class Judgement:
    reference: Reference
    words: Sequence[str]  # the hypothesis in scored form, where Covid-19 is two words
    origin: Ints  # [word] index of the transcript's word that it came from
    alignment: Alignment  # of `reference.words` with `words`, possessive endings ignored
    found: Bools  # [reference word] paired with the same word
    right: Bools  # [word] paired with the same word
    hit: Bools  # [word] right, and a name in the reference
    false_alarm: Bools  # [word] not right, and outside the vocabulary
    counts: Counts

    def right_as_written(self, count: int) -> Bools:
        """For each of the transcript's `count` words, whether all its parts are right."""
        parts = np.bincount(self.origin, minlength=count)
        return (parts > 0) & (np.bincount(self.origin, self.right, count) == parts)


@dataclass(frozen=True)
class Scored:
    """A document's transcript with its judgement, whose `origin` indexes `words`."""

    words: Sequence[TimedWord]
    judgement: Judgement

    def gaps(self, indexes: Sequence[int]) -> list[tuple[float, float]]:
        """For some reference words, the seconds between the nearest right words around each."""
        pairs = self.judgement.alignment
        right = [self.words[i] for i in self.judgement.origin[pairs.hypothesis[pairs.correct]]]
        ends = [0.0, *(each.end for each in right)]
        starts = [*(each.start for each in right), np.inf]
        places = np.searchsorted(pairs.reference[pairs.correct], indexes)
        return [(ends[place], starts[place]) for place in places]


def judge(reference: Reference, transcript: Sequence[str], known: KnownWords | None) -> Judgement:
    """Align a transcript with its reference.

    Args:
        reference: what was said.
        transcript: the words as the recogniser wrote them.
        known: its vocabulary. With none there are no false alarms.

    Returns:
        The alignment, which words were found or are false alarms, and the counts of errors.
    """
    parts = list(map(scored_parts, transcript))
    words = list(chain.from_iterable(parts))
    origin = np.repeat(np.arange(len(parts)), np.fromiter(map(len, parts), np.int64))
    strangers = known.lacks(words) if known else set()
    unknown = np.fromiter(map(strangers.__contains__, words), bool)
    is_name = _marked(len(reference.words), np.array(reference.names, np.int64))

    pairs = align(stems(reference.words), stems(words))
    paired_reference, paired = pairs.reference[pairs.correct], pairs.hypothesis[pairs.correct]
    found, right = _marked(len(is_name), paired_reference), _marked(len(words), paired)
    hit, false_alarm = _marked(len(words), paired[is_name[paired_reference]]), unknown & ~right

    counts = Counts(
        **count_edits(align(reference.words, words), is_name, unknown),
        names=int(is_name.sum()),
        hits=int(hit.sum()),
        false_alarms=int(false_alarm.sum()),
        others_missed=int((~found & ~is_name).sum()),
    )
    return Judgement(reference, words, origin, pairs, found, right, hit, false_alarm, counts)


def count_edits(edits: Alignment, is_name: Bools, unknown: Bools) -> dict[str, int]:
    """The fields of `Counts` that WER needs. The flags are by reference and hypothesis word."""
    inserted, deleted = edits.reference == ABSENT, edits.hypothesis == ABSENT
    lost = edits.reference[~edits.correct & ~inserted]
    return {
        "words": int((~inserted).sum()),
        "substitutions": len(lost) - int(deleted.sum()),
        "deletions": int(deleted.sum()),
        "insertions": int(inserted.sum()),
        "name_errors": int(is_name[lost].sum() + unknown[edits.hypothesis[inserted]].sum()),
    }


def _marked(length: int, indexes: Ints) -> Bools:
    marks = np.zeros(length, bool)
    marks[indexes] = True
    return marks
