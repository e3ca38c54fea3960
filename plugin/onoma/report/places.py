"""The report's units of text: a first-pass word, an edit, or a suggested name."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from onoma.review.changes import RESCORED, WRONG, Change
from onoma.scoring.alignment import align
from onoma.scoring.hits import ScoredHit, apart
from onoma_kws.lattice.word_lattice import TimedWord

_SUGGESTED = "suggestion"  # the reason of a row whose new words were not written
_LEAST_SUGGESTED = 0.05  # probability

logger = logging.getLogger(__name__)


@dataclass
class Mark:
    """What the reference says of a name."""

    kind: Literal["hit", "miss", "false-alarm"]
    name: str  # in scored form, without a possessive ending
    text: str
    recording: str
    start: float  # seconds; a miss lies somewhere between the two
    end: float
    instead: str = ""  # the transcript's words for a miss, and the reference's for a false alarm
    cause: str = ""  # of a miss
    detail: str = ""
    clip: int | None = None


@dataclass(eq=False)
class Place:
    recording: str
    start: float  # seconds in the recording
    end: float
    old: str  # the first pass's words; none where a name was put into a gap
    row: Change | None = None  # on which an editor can give a verdict
    marks: list[Mark] = field(default_factory=list)
    clip: int | None = None

    @property
    def is_suggestion(self) -> bool:
        return bool(self.row and self.row.reason == _SUGGESTED)

    @property
    def final(self) -> str:
        """The transcript's words."""
        is_written = self.row and not self.is_suggestion and self.row.verdict != WRONG
        return self.row.new if self.row and is_written else self.old


Span = tuple[int, int]  # the first and stop of some words


def find_places(
    recording: str, words: Sequence[TimedWord], rows: Sequence[Change], hits: Sequence[ScoredHit]
) -> Iterator[tuple[int, Place]]:
    """Yield a recording's places in order, each with the index of its first word.

    Args:
        recording: its id.
        words: its first pass, in the order of the transcript.
        rows: its edits.
        hits: those that were not written become suggestions, where no edit is.
    """
    edits, done = list(_located(words, rows)), 0
    spans = [*edits, *_suggested(recording, words, hits, [span for span, _ in edits])]
    for (first, stop), row in sorted(spans, key=lambda pair: pair[0]):
        yield from _plain(recording, words, done, first)
        times = (words[first].start, words[stop - 1].end) if row.old else (row.start, row.end)
        start, end = (each or 0.0 for each in times)
        yield first, Place(recording, start, end, row.old, row)
        done = max(done, stop)
    yield from _plain(recording, words, done, len(words))


def _plain(
    recording: str, words: Sequence[TimedWord], first: int, stop: int
) -> Iterator[tuple[int, Place]]:
    return enumerate((Place(recording, w.start, w.end, w.word) for w in words[first:stop]), first)


def _located(words: Sequence[TimedWord], rows: Sequence[Change]) -> Iterator[tuple[Span, Change]]:
    """Yield each row's span: where its old words are, nearest to its time and then its place."""
    texts, indexes = [each.word for each in words], defaultdict(list)
    for index, text in enumerate(texts):
        indexes[text].append(index)
    ends = [0.0, *(each.end for each in words)]
    for row in rows:
        old = row.old.split()
        starts = {at: words[at].start for at in indexes[old[0]]} if old else dict(enumerate(ends))
        found = [
            (round(abs(start - (row.start or 0)), 2) * (row.start is not None), at)
            for at, start in starts.items()
            if texts[at : at + len(old)] == old and (old or _is_between(row, texts, at))
        ]
        if found:
            _, first = min(found, key=lambda each: (each[0], abs(each[1] - row.span[0])))
            yield (first, first + len(old)), row
        else:
            logger.warning("%s: the first pass has no %r, so it is not shown", row.source, row.old)


def _is_between(row: Change, texts: Sequence[str], at: int) -> bool:
    before, after = row.neighbours()
    return before[-1:] in ([], texts[at - 1 : at]) and after[:1] in ([], texts[at : at + 1])


def _suggested(
    recording: str, words: Sequence[TimedWord], hits: Sequence[ScoredHit], edits: Sequence[Span]
) -> Iterator[tuple[Span, Change]]:
    starts, ends = np.array([(each.start, each.end) for each in words]).reshape(-1, 2).T
    is_free = np.ones(len(words), bool)
    for first, stop in edits:
        is_free[first:stop] = False
    likely = (each for each in hits if each.accepted or each.confidence >= _LEAST_SUGGESTED)
    for hit in (each for each in apart(likely) if not each.accepted):
        shared = np.minimum(ends, hit.end) - np.maximum(starts, hit.start)
        under = np.flatnonzero(shared > np.minimum(ends - starts, hit.end - hit.start) / 2)
        if not len(under) or np.ptp(under) >= len(under) or not is_free[under].all():
            continue
        first, stop = int(under[0]), int(under[-1]) + 1
        old = " ".join(each.word for each in words[first:stop])
        # A hit may be part of a word. From a lattice, its `heard` may be other words.
        found = hit.heard and re.search(rf"(?<!\w){re.escape(hit.heard)}(?!\w)", old)
        new = old[: found.start()] + hit.name + old[found.end() :] if found else hit.name
        if new != old:
            is_free[under] = False
            times = round(words[first].start, 3), round(words[stop - 1].end, 3)
            row = Change("", *times, old, new, hit.confidence, _SUGGESTED, recording=recording)
            yield (first, stop), row


def differences(
    recording: str,
    before: Sequence[TimedWord],
    after: Sequence[TimedWord],
    hits: Sequence[ScoredHit],
) -> Iterator[Change]:
    """Yield the edits of a recovery by onoma 0.1, which did not list them."""
    for old, new in align(*([w.word for w in side] for side in (before, after))).error_runs():
        sides = before[old.start : old.stop], after[new.start : new.stop]
        start, end = (sides[0] or sides[1])[0].start, (sides[0] or sides[1])[-1].end
        own = [h.confidence for h in hits if h.accepted and start <= (h.start + h.end) / 2 <= end]
        said, written = (" ".join(each.word for each in side) for side in sides)
        probability, reason = min(own, default=None), "name" if own else RESCORED
        start = start if old else before[old.start - 1].end if old.start else 0.0
        row = Change("", start, end, said, written, probability, reason, recording=recording)
        yield replace(row, span=(old.start, old.stop))
