"""Hits and hypotheses as edits of the first pass's tokens."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import filterfalse, groupby

import regex

from onoma.recovery.candidates.one_best import OneBest
from onoma.recovery.candidates.record import Candidate
from onoma_kws.utterance import Edit, Segment, Token

RESCORED = "rescoring"
REASONS = {
    "list": "listed name",
    "context": "name in the context",
    "pool": "name in the news",
    "unlisted": "spelt by the audio",
}
_OUTER_MARKS = regex.compile(r"([^\p{L}\p{N}]*).*?([^\p{L}\p{N}\p{M}]*)", regex.DOTALL)


@dataclass(frozen=True)
class ChosenHit:
    row: int  # of the document's candidates
    candidate: Candidate
    text: str  # its written form
    probability: float


def name_edits(segment: Segment, one_best: OneBest, hits: Sequence[ChosenHit]) -> Iterator[Edit]:
    """Yield the edits that write hits, given in spoken order, into a transcript's tokens."""
    tokens, words, groups = one_best.first_pass, one_best.words, list[list[ChosenHit]]()
    for place, lost in groupby(filter(_is_gap, hits), lambda hit: hit.candidate.first):
        group, at = list(lost), words[place].token if place < len(words) else len(tokens)
        said = [Token(hit.text, hit.candidate.start, hit.candidate.end) for hit in group]
        yield _edit(segment, tokens, at, at, " ".join(each.text for each in said), group, said)
    for hit in filterfalse(_is_gap, hits):  # the two names of "Biden-Harris" make one edit
        last = groups and words[groups[-1][-1].candidate.stop - 1]
        if last and last.token == words[hit.candidate.first].token:
            groups[-1].append(hit)
        else:
            groups.append([hit])
    for group in groups:
        first = words[group[0].candidate.first].token
        stop = words[group[-1].candidate.stop - 1].token + 1
        new = old = " ".join(each.text for each in tokens[first:stop])
        for hit in reversed(group):
            head, tail = words[hit.candidate.first], words[hit.candidate.stop - 1]
            begin, end = (
                sum(len(each.text) + 1 for each in tokens[first : word.token]) + word.offset
                for word in (head, tail)
            )
            end += len(tail.text)
            if hit.text != " ".join(
                w.text for w in words[hit.candidate.first : hit.candidate.stop]
            ):
                new = _replaced(new[:begin], hit.text, new[end:])
        if new != old:
            yield _edit(segment, tokens, first, stop, new, group)


def _is_gap(hit: ChosenHit) -> bool:
    return hit.candidate.first == hit.candidate.stop


def _replaced(before: str, name: str, after: str) -> str:
    """Marks that a name has at its ends, as in .NET and Yahoo!, are not written twice."""
    opening, closing = _OUTER_MARKS.fullmatch(name).groups()
    return before.removesuffix(opening) + name + after.removeprefix(closing)


def hypothesis_edits(
    segment: Segment,
    first_pass: Sequence[Token],
    words: Sequence[Token],
    hits: Sequence[ChosenHit | None],
) -> Iterator[Edit]:
    """Yield the edits that turn the first pass into `words`, each of which may be part of a hit."""
    texts = [each.text for each in first_pass], [each.text for each in words]
    if texts[0] == texts[1]:
        return
    for kind, first, stop, low, high in SequenceMatcher(None, *texts, autojunk=False).get_opcodes():
        if kind != "equal":
            names = [hit for hit in hits[low:high] if hit is not None]
            new = " ".join(texts[1][low:high])
            yield _edit(segment, first_pass, first, stop, new, names, words[low:high])


def _edit(
    segment: Segment,
    tokens: Sequence[Token],
    first: int,
    stop: int,
    new: str,
    hits: Sequence[ChosenHit],
    words: Sequence[Token] = (),
) -> Edit:
    timed = words or tokens[first:stop]
    chances = [hit.probability for hit in hits] or [each.confidence or 0.0 for each in words]
    return Edit(
        segment.id,
        first,
        stop,
        " ".join(each.text for each in tokens[first:stop]),
        new,
        round(segment.start + timed[0].start, 3),
        round(segment.start + timed[-1].end, 3),
        round(min(chances, default=1 - (timed[0].confidence or 0.0)), 4),
        REASONS[hits[0].candidate.origin] if hits else RESCORED,
    )
