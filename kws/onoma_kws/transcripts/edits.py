"""Splitting edits into word-by-word replacements, and applying them to tokens."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

from rapidfuzz.distance import Postfix, Prefix

from onoma_kws.utterance import Edit, Token


@dataclass(frozen=True)
class Replacement:
    """Some neighbouring tokens, and the words that share their place and time."""

    numbers: Sequence[int]  # by which the tokens' file knows them
    old: Sequence[str]
    new: Sequence[str]
    probability: float


def split_edit(edit: Edit, texts: Sequence[str], numbers: Sequence[int]) -> Iterator[Replacement]:
    """Pair an edit's old and new words, so that each stays in its cue and keeps its time.

    `texts` and `numbers` are those of all the segment's tokens. Words that stay are left out.
    """
    old, new = list(texts[edit.first : edit.stop]), edit.new.split()
    if not old or " ".join(old) != edit.old:
        raise ValueError(f"tokens {edit.first}:{edit.stop} of {edit.segment} are not {edit.old!r}")
    return pair_words(Replacement(numbers[edit.first : edit.stop], old, new, edit.probability))


def pair_words(whole: Replacement) -> Iterator[Replacement]:
    """Yield the smallest parts of a replacement that change something."""
    numbers, old, new = whole.numbers, list(whole.old), list(whole.new)
    for (i, j), (next_i, next_j) in pairwise(_shared_boundaries(old, new)):
        if old[i:next_i] != new[j:next_j]:
            yield Replacement(numbers[i:next_i], old[i:next_i], new[j:next_j], whole.probability)


def _shared_boundaries(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """Where both have a word boundary: next to equal words, and else at about the same letter."""
    if len(old) == len(new):
        return [(i, i) for i in range(len(old) + 1)]
    spare = max(min(len(old), len(new)) - 1, 0)
    head = min(Prefix.similarity(old, new), spare)
    tail = min(Postfix.similarity(old, new), spare - head)
    olds, news = (_boundaries(side[head : len(side) - tail]) for side in (old, new))
    nearest = ((i, _nearest(news, at)) for i, at in enumerate(olds))
    inner = [
        (head + i, head + j)
        for i, j in nearest
        if 0 < i < len(olds) - 1 and 0 < j < len(news) - 1 and _nearest(olds, news[j]) == i
    ]
    last = [(len(old) - count, len(new) - count) for count in range(tail, -1, -1)]
    return [(i, i) for i in range(head + 1)] + inner + last


def _boundaries(words: Sequence[str]) -> list[float]:
    ends = list(accumulate(map(len, words), initial=0))
    return [end / max(ends[-1], 1) for end in ends]


def _nearest(values: Sequence[float], wanted: float) -> int:
    return min(range(len(values)), key=lambda index: abs(values[index] - wanted))


def share_time(words: Sequence[str], start: float, end: float) -> list[tuple[float, float]]:
    """The start and end of each word, in proportion to its length."""
    inner = [start + (end - start) * at for at in _boundaries(words)[1:-1]]
    return list(pairwise([start, *inner, end]))[: len(words)]


def apply_edits(tokens: Sequence[Token], edits: Iterable[Edit]) -> list[Token]:
    """Return a segment's tokens after its edits.

    New words share the time of those they replace, or of the gap that they fill, and have the
    edit's probability as confidence.
    """
    result, texts = list(tokens), [each.text for each in tokens]
    for edit in sorted(edits, key=lambda each: (each.first, each.stop), reverse=True):
        if edit.first == edit.stop:
            start = tokens[edit.first - 1].end if edit.first else 0.0
            end = tokens[edit.first].start if edit.first < len(tokens) else start
            gap = Token("", start, max(start, end))
            result[edit.first : edit.stop] = _in_place_of([gap], edit.new.split(), edit.probability)
            continue
        for part in reversed(list(split_edit(edit, texts, range(len(texts))))):
            place = slice(part.numbers[0], part.numbers[-1] + 1)
            result[place] = _in_place_of(tokens[place], part.new, part.probability)
    return result


def _in_place_of(old: Sequence[Token], words: Sequence[str], confidence: float) -> list[Token]:
    times = share_time(words, old[0].start, max(each.end for each in old))
    return [
        replace(old[0], text=text, start=start, end=end, confidence=confidence)
        for text, (start, end) in zip(words, times, strict=True)
    ]
