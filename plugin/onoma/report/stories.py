"""A story's transcript before and after recovery, cut into paragraphs, with its names marked."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import Literal

import numpy as np

from onoma.report.changes import ChangedSpan, error_runs
from onoma.scoring.alignment import ABSENT
from onoma.scoring.judging import Scored
from onoma.scoring.words import scored_parts, stem, written_parts
from onoma_kws.lattice.word_lattice import TimedWord

Kind = Literal["hit", "miss", "false-alarm", "change"]  # a change has no reference to judge it
# Gives the cause of a miss and its details, from the name and the seconds between which it lies.
Cause = Callable[[str, tuple[float, float]], tuple[str, str]]

_PAUSE = 0.6  # seconds that end a paragraph
_FEWEST_WORDS, _MOST_WORDS = 14, 45


@dataclass
class Mark:
    kind: Kind
    name: str  # in scored form, without a possessive ending
    text: str
    start: float  # seconds in the recording
    end: float
    change: ChangedSpan | None = None  # that wrote it
    said: str = ""  # the reference's words for a false alarm
    cause: str = ""  # of a miss
    detail: str = ""
    clip: int | None = None


@dataclass(frozen=True)
class Paragraph:
    start: float
    before: list[tuple[str, bool]]  # runs of words, and whether recovery changed them
    after: list[str | Mark]
    changes: list[ChangedSpan]

    @property
    def marks(self) -> list[Mark]:
        return [each for each in self.after if isinstance(each, Mark)]


@dataclass
class Story:
    id: str
    title: str
    paragraphs: list[Paragraph]
    wer: tuple[float, float] | None = None  # before and after
    units: list[int] = field(default_factory=list)  # on the map, best first

    @property
    def marks(self) -> list[Mark]:
        return [mark for paragraph in self.paragraphs for mark in paragraph.marks]

    def count(self, kind: Kind) -> int:
        return sum(mark.kind == kind for mark in self.marks)


Shown = list[list[str | Mark]]  # what stands for each word of the transcript


def unjudged(words: Sequence[TimedWord], changes: Sequence[ChangedSpan]) -> Shown:
    """Each change is one mark. That of a deletion has no text."""
    shown: Shown = [[each.word] for each in words] or [[]]
    for each in changes:
        name = " ".join(map(stem, scored_parts(each.new)))
        mark = Mark("change", name, each.new, each.start, each.end, each)
        for index in each.after:
            shown[index] = []
        shown[_place(each)].append(mark)
    return shown


def judged(document: Scored, changes: Sequence[ChangedSpan], cause: Cause) -> Shown:
    """Hits and false alarms take their word's place. A miss follows the words recognised for it."""
    judgement, words = document.judgement, document.words
    steps, reference = judgement.alignment, judgement.reference
    shown: Shown = [[each.word] for each in words] or [[]]
    change_of = {index: each for each in changes for index in each.after}
    said = {
        part: " ".join(reference.words[old.start : old.stop])
        for old, new in error_runs(steps)
        for part in new
    }
    parts: dict[int, list[int]] = defaultdict(list)
    for part, index in enumerate(judgement.origin.tolist()):
        parts[index].append(part)
    # The parts of a word such as Jae-in are judged, and so marked, one by one.
    for index in set(judgement.origin[judgement.hit | judgement.false_alarm].tolist()):
        word, shown[index] = words[index], []
        for part, text in zip(parts[index], written_parts(word.word), strict=True):
            kind: Kind = "hit" if judgement.hit[part] else "false-alarm"
            name, change = stem(judgement.words[part]), change_of.get(index)
            mark = Mark(kind, name, text, word.start, word.end, change, said.get(part, ""))
            shown[index].append(mark if kind == "hit" or judgement.false_alarm[part] else text)

    origin = np.append(judgement.origin, 0)[np.maximum.accumulate(steps.hypothesis)]
    step = np.append(np.flatnonzero(steps.reference != ABSENT), len(origin))
    missed = [index for index in reference.names if not judgement.found[index]]
    for index, gap in zip(missed, document.gaps(missed), strict=True):
        # Words inserted after the name's own step most likely stand for it too.
        place, name = int(origin[step[index + 1] - 1]), reference.words[index]
        # It was said somewhere between two right words, and its clip must hold it.
        end = gap[1] if np.isfinite(gap[1]) else max([gap[0], *(w.end for w in words[-1:])])
        mark = Mark("miss", stem(name), name, min(gap[0], end), end)
        mark.cause, mark.detail = cause(mark.name, gap)
        shown[place].append(mark)
    return shown


def paragraphs(
    before: Sequence[TimedWord],
    after: Sequence[TimedWord],
    changes: Sequence[ChangedSpan],
    shown: Shown,
) -> list[Paragraph]:
    """Both sides are cut at the same word, and never inside a change."""
    changed = {index for each in changes for index in each.before}
    new = sorted(set(range(len(after))) - {index for each in changes for index in each.after})
    same = dict(zip(new, sorted(set(range(len(before))) - changed), strict=True))
    cuts = list(_cuts(after, new))
    old = pairwise([0, *(same[cut] for cut in cuts), len(before)])
    result = []
    for (first, stop), (low, high) in zip(pairwise([0, *cuts, len(shown)]), old, strict=True):
        runs = groupby(range(low, high), key=changed.__contains__)
        result.append(
            Paragraph(
                after[first].start if after else 0.0,
                [(" ".join(before[index].word for index in run), flag) for flag, run in runs],
                [item for word in shown[first:stop] for item in word],
                [each for each in changes if first <= _place(each) < stop],
            )
        )
    return result


def _place(change: ChangedSpan) -> int:
    """Its first word, or the one before a deletion."""
    return change.after.start if change.after else max(change.after.start - 1, 0)


def _cuts(words: Sequence[TimedWord], allowed: Sequence[int]) -> Iterator[int]:
    first = 0
    for index in allowed:
        paused = words[index].start - words[index - 1].end >= _PAUSE
        if index - first >= (_FEWEST_WORDS if paused else _MOST_WORDS):
            yield (first := index)
