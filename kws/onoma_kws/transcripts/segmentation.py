"""Cutting a track's tokens into segments. No token is lost."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

import numpy as np

from onoma_kws.transcripts.tracks import FileToken
from onoma_kws.utterance import Segment, Utterance

_LONGEST_SECONDS, _MOST_TOKENS = 20.0, 100
# What a cut after a token is worth, in seconds of pause.
_AFTER_SENTENCE, _AFTER_CLAUSE, _INSIDE_NAME = 1.0, 0.3, -0.3
_CLOSERS = "\"'”’»)]"
_ABBREVIATION = re.compile(r"\W*(?:[A-Z][a-z]{0,3}\.|(?:\w\.){2,})")  # Mr., J., U.S.


@dataclass(frozen=True)
class SegmentTokens:
    segment: Segment
    tokens: Sequence[FileToken]
    stated: Segment | None = None  # the user's segment that this is, or is a speaker's turn in

    def to_utterance(self) -> Utterance:
        tokens = [each.within(self.segment) for each in self.tokens]
        is_timed = 2 * sum(each.is_timed for each in self.tokens) >= len(tokens)
        return Utterance(self.segment, tokens=tokens, is_timed=is_timed)


def cut_track(tokens: Sequence[FileToken], like: Segment) -> Iterator[SegmentTokens]:
    """Cut at changes of speaker, then at sentence ends and pauses. Ids number on from `like.id`."""
    pieces = (piece for turn in _turns(tokens) for piece in _cut(turn))
    for number, piece in enumerate(pieces):
        start, end = min(each.start for each in piece), max(each.end for each in piece)
        yield SegmentTokens(replace(like, id=f"{like.id}{number:05d}", start=start, end=end), piece)


def share_out(
    tokens: Sequence[FileToken], segments: Sequence[Segment], like: Segment
) -> Iterator[SegmentTokens]:
    """Give each token to the first segment that holds its middle; cut the rest into new ones."""
    middle = np.array([(each.start + each.end) / 2 for each in tokens])
    order = np.argsort(middle, kind="stable")
    middle, free = middle[order], np.ones(len(tokens), bool)
    for segment in segments:
        first = np.searchsorted(middle, segment.start)
        held = order[first : np.searchsorted(middle, segment.end, "right")]
        held = np.sort(held[free[held]])
        free[held] = False
        yield from fill_segment(segment, _picked(tokens, held.tolist()))
    outside = _picked(tokens, np.flatnonzero(free).tolist())
    yield from cut_track(outside, replace(like, id=f"{like.id}extra"))


def _picked(tokens: Sequence[FileToken], indexes: list[int]) -> list[FileToken]:
    """Return some tokens, with a new turn after each gap, so that no edit spans an absent token."""
    for before, index in pairwise(indexes):
        tokens[index].opens_turn |= index > before + 1
    return [tokens[index] for index in indexes]


def fill_segment(segment: Segment, tokens: Sequence[FileToken]) -> Iterator[SegmentTokens]:
    """A stated segment with its tokens, in one part for each turn of a speaker."""
    turns = _turns(tokens)
    if len(turns) <= 1:
        yield SegmentTokens(segment, tokens, segment)
        return
    for number, turn in enumerate(turns):
        start = max(min(each.start for each in turn), segment.start) if number else segment.start
        end = max(start, *(each.end for each in turn)) if turn is not turns[-1] else segment.end
        part = replace(segment, id=f"{segment.id}-turn{number}", start=start, end=max(start, end))
        yield SegmentTokens(part, turn, segment)


def _turns(tokens: Sequence[FileToken]) -> list[list[FileToken]]:
    turns: list[list[FileToken]] = []
    for _, spoken in groupby(tokens, lambda each: each.speaker):
        for index, token in enumerate(spoken):
            if token.opens_turn or not index:
                turns.append([])
            turns[-1].append(token)
    return turns


def _cut(tokens: list[FileToken]) -> Iterator[list[FileToken]]:
    first = 0
    while first < len(tokens):
        window = tokens[first : first + _MOST_TOKENS + 1]
        limit = window[0].start + _LONGEST_SECONDS
        over = (index for index, each in enumerate(window) if each.end > limit)
        count = max(min(next(over, len(window)), _MOST_TOKENS), 1)
        if count < len(window):
            latest_first = range(count, count // 3, -1)  # so that no piece is tiny
            count = max(latest_first, key=lambda at: _worth(window[at - 1], window[at]))
        yield window[:count]
        first += count


def _worth(before: FileToken, after: FileToken) -> float:
    """Return the score of cutting between two tokens, in seconds of pause."""
    pause, text = round(after.start - before.end, 3), before.text.rstrip(_CLOSERS)
    if text.endswith(tuple(".?!…。？！")) and not _ABBREVIATION.fullmatch(text):
        return pause + _AFTER_SENTENCE
    if text.endswith(tuple(",;:")):
        return pause + _AFTER_CLAUSE
    return pause + _INSIDE_NAME * (text.istitle() and after.text.istitle())
