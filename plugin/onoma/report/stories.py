"""A story's transcript before and after recovery, cut into paragraphs, with its names marked."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import Literal

import numpy as np

from onoma.scoring.alignment import ABSENT, align
from onoma.scoring.judging import Scored
from onoma.scoring.words import scored_parts, stem, written_parts
from onoma_kws.lattice.record import TimedWord

Kind = Literal["hit", "miss", "false-alarm", "written"]  # "written" has no reference to judge it

_PAUSE = 0.6  # seconds that end a paragraph
_FEWEST_WORDS, _MOST_WORDS = 14, 45


@dataclass
class Mark:
    kind: Kind
    name: str  # in scored form, without a possessive ending
    text: str
    start: float  # seconds in the recording
    end: float
    note: str = ""
    cause: str = ""  # of a miss
    clip: int | None = None


@dataclass(frozen=True)
class Paragraph:
    start: float
    before: list[tuple[str, bool]]  # runs of words, and whether recovery changed them
    after: list[str | Mark]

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


def judged(document: Scored) -> Shown:
    """Hits and false alarms take their word's place. A miss follows the words recognised for it."""
    judgement, words = document.judgement, document.words
    shown: Shown = [[each.word] for each in words] or [[]]
    kinds: dict[int, list[Kind | None]] = defaultdict(list)
    for origin, hit, false in zip(
        judgement.origin, judgement.hit, judgement.false_alarm, strict=True
    ):
        kinds[origin].append("hit" if hit else "false-alarm" if false else None)
    for origin, of_parts in kinds.items():
        if any(of_parts):
            shown[origin] = marked(words[origin], of_parts)

    steps, reference = judgement.alignment, judgement.reference
    origin = np.append(judgement.origin, 0)[np.maximum.accumulate(steps.hypothesis)]
    step = np.append(np.flatnonzero(steps.reference != ABSENT), len(origin))
    for index in reference.names:
        if not judgement.found[index]:
            # Words inserted after the name's own step most likely stand for it too.
            first, place = int(origin[step[index]]), int(origin[step[index + 1] - 1])
            start, end = (words[first].start, words[place].end) if words else (0.0, 0.0)
            name = reference.words[index]
            shown[place].append(Mark("miss", stem(name), name, start, end))
    return shown


def marked(word: TimedWord, kinds: Sequence[Kind | None]) -> list[str | Mark]:
    """The parts of a word such as Jae-in are judged, and so marked, one by one."""
    note = "" if word.confidence is None else f"confidence {word.confidence:.2f}"
    parts = zip(written_parts(word.word), scored_parts(word.word), kinds, strict=True)
    return [
        text if kind is None else Mark(kind, stem(name), text, word.start, word.end, note)
        for text, name, kind in parts
    ]


def paragraphs(
    before: Sequence[TimedWord], after: Sequence[TimedWord], shown: Shown
) -> list[Paragraph]:
    steps = align(*([scored_parts(each.word) for each in side] for side in (before, after)))
    changed = ~steps.correct[steps.reference != ABSENT]
    cuts = list(_cuts(after))
    times = [(after[cut - 1].end + after[cut].start) / 2 for cut in cuts]
    middles = [(each.start + each.end) / 2 for each in before]
    old = pairwise([0, *np.searchsorted(middles, times).tolist(), len(before)])
    result = []
    for (first, stop), (low, high) in zip(pairwise([0, *cuts, len(shown)]), old, strict=True):
        runs = groupby(range(low, high), key=lambda index: bool(changed[index]))
        result.append(
            Paragraph(
                after[first].start if after else 0.0,
                [(" ".join(before[index].word for index in run), flag) for flag, run in runs],
                [item for word in shown[first:stop] for item in word],
            )
        )
    return result


def _cuts(words: Sequence[TimedWord]) -> Iterator[int]:
    first = 0
    for index in range(1, len(words)):
        paused = words[index].start - words[index - 1].end >= _PAUSE
        if index - first >= (_FEWEST_WORDS if paused else _MOST_WORDS):
            yield (first := index)
