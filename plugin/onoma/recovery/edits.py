"""Names and rescored words as edits of the first pass's tokens."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import accumulate, groupby

import regex

from onoma.recovery.document import Document, OneBest
from onoma.recovery.written_form import Written
from onoma_kws.transcripts.edits import share_time
from onoma_kws.utterance import Edit, Token

RESCORED = "rescoring"
REASONS = {
    "list": "listed name",
    "context": "name in the context",
    "pool": "name in the news",
    "unlisted": "spelt by the audio",
}
_OUTER_MARKS = regex.compile(r"([^\p{L}\p{N}]*).*?([^\p{L}\p{N}\p{M}]*)", regex.DOTALL)


@dataclass(frozen=True, eq=False)
class NamedTokens:
    """What tokens [first, stop) of a one-best become with their names, punctuation kept."""

    first: int
    stop: int
    tokens: Sequence[Token]  # their confidence is the names' probability
    reason: str


Hypothesis = Sequence[tuple[Token, NamedTokens | None]]  # each token, and the names that it is of


def named_tokens(names: Sequence[Written], document: Document) -> list[NamedTokens]:
    """Write one segment's names, given in spoken order. The two of `Biden-Harris` go together."""
    groups: list[list[tuple[int, int, Written]]] = []
    for each in names:
        # A name in a gap goes with the token before it, or else with the one after.
        opening = max(min(each.first, each.stop - 1), document.first_word[each.hit.segment])
        first, last = (document.words[n].token for n in (opening, max(each.stop - 1, opening)))
        if not groups or groups[-1][-1][1] <= first:
            groups.append([])
        groups[-1].append((first, last + 1, each))
    return [_named(g[0][0], g[-1][1], [each for _, _, each in g], document) for g in groups]


def _named(first: int, stop: int, names: Sequence[Written], document: Document) -> NamedTokens:
    old = document.one_bests[names[0].hit.segment].tokens[first:stop]
    text, start, end = " ".join(each.text for each in old), old[0].start, old[-1].end
    offsets = list(accumulate((len(each.text) + 1 for each in old), initial=0))
    for each in reversed(names):
        if each.first == each.stop:
            opens = each.first == document.first_word[each.hit.segment]
            text = f"{each.text} {text}" if opens else f"{text} {each.text}"
            start, end = min(start, each.hit.start), max(end, each.hit.end)
        elif each.text != document.text(each.first, each.stop):
            head, tail = document.words[each.first], document.words[each.stop - 1]
            before = text[: offsets[head.token - first] + head.offset]
            after = text[offsets[tail.token - first] + tail.offset + len(tail.text) :]
            text = _between(before, each, after, document) or text
    parts, probability = text.split(), min(each.hit.probability for each in names)
    times = share_time(parts, start, end)
    tokens = [Token(part, *time, probability) for part, time in zip(parts, times, strict=True)]
    return NamedTokens(first, stop, tokens, REASONS[names[0].hit.name.origin])


def _between(before: str, name: Written, after: str, document: Document) -> str | None:
    """Put a name between the marks round its words, or return None to leave them as they are."""
    last = document.words[name.stop - 1]
    if last.is_initial and after.startswith(".") and not name.text.endswith((".", last.text)):
        # The full stop of F.B.I. goes with it, unless it ends the sentence too.
        following = after[1:2].strip() or document.text(name.stop, name.stop + 1)
        if following[:1].isupper() and not name.hit.difference.new:
            return None  # it may or may not
        after = after[1:] if following and not following[:1].isupper() else after
    # Marks that a name has at its ends, as in .NET and Yahoo!, are not written twice.
    opening, closing = _OUTER_MARKS.fullmatch(name.text).groups()
    return before.removesuffix(opening) + name.text + after.removeprefix(closing)


def with_names(tokens: Sequence[Token], names: Sequence[NamedTokens]) -> Hypothesis:
    """Return the one-best's tokens with the names in their places."""
    hypothesis: list[tuple[Token, NamedTokens | None]] = [(each, None) for each in tokens]
    for each in reversed(names):
        hypothesis[each.first : each.stop] = [(token, each) for token in each.tokens]
    return hypothesis


def edits_of(one_best: OneBest, hypothesis: Hypothesis) -> Iterator[Edit]:
    """Yield the edits that turn the first pass into a hypothesis, each name in one of its own."""
    old, done, plain = one_best.first_pass, 0, list[Token]()
    middles = list(accumulate(((each.start + each.end) / 2 for each in old), max))
    for name, run in groupby(hypothesis, lambda each: each[1]):
        tokens = [token for token, _ in run]
        if name is None:
            plain = tokens
            continue
        first, stop = name.first, name.stop
        if one_best.tokens is not old:
            first, stop = (
                max(bisect_left(middles, at), done) for at in (tokens[0].start, tokens[-1].end)
            )
        yield from _rescored(one_best, done, first, plain)
        if [each.text for each in tokens] != [each.text for each in old[first:stop]]:
            yield _edit(one_best, first, stop, tokens, name.reason)
        done, plain = stop, []
    yield from _rescored(one_best, done, len(old), plain)


def _rescored(one_best: OneBest, low: int, high: int, tokens: Sequence[Token]) -> Iterator[Edit]:
    old, new = ([each.text for each in side] for side in (one_best.first_pass[low:high], tokens))
    steps = SequenceMatcher(None, old, new, False).get_opcodes() if old != new else []
    for kind, first, stop, begin, end in steps:
        if kind != "equal":
            yield _edit(one_best, low + first, low + stop, tokens[begin:end], RESCORED)


def _edit(one_best: OneBest, first: int, stop: int, new: Sequence[Token], reason: str) -> Edit:
    old, segment = one_best.first_pass[first:stop], one_best.segment
    timed, chances = new or old, [each.confidence or 0.0 for each in new]
    probability = round(min(chances, default=1 - (timed[0].confidence or 0.0)), 4)
    before, after = (" ".join(each.text for each in side) for side in (old, new))
    start, end = (round(segment.start + at, 3) for at in (timed[0].start, timed[-1].end))
    return Edit(segment.id, first, stop, before, after, start, end, probability, reason)
