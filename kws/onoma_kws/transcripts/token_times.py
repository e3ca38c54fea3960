"""Timing a transcript's tokens by the frames of CTC posteriors that spell them."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from onoma_kws.languages.spelling import fold
from onoma_kws.lattice.greedy import greedy_words
from onoma_kws.lattice.posteriors import Posteriors
from onoma_kws.transcripts.tracks import SECONDS_A_LETTER, FileToken, spread
from onoma_kws.utterance import Segment

_SPOKEN_SIGNS = "$€£%&+@="
_ANY_WORD = "?" * 7  # stands for the letters of a spoken digit or sign, and matches none
# With fewer of its words in the posteriors, a transcript is of other speech, or a translation.
_LEAST_SHARED, _WORDS_TO_TELL = 0.2, 20


class _Spelt(NamedTuple):
    """A word of the posteriors' best path, or one of its letters."""

    text: str
    start: float  # seconds in the recording
    end: float
    segment: int
    word: int


def retime(
    tokens: Sequence[FileToken],
    segments: Sequence[Segment],
    load: Callable[[Segment], Posteriors | None],
) -> bool:
    """Set the tokens' times from the posteriors of their recording's segments, in time order.

    Equal words are paired first, and those between them by their letters. The times that the
    tokens had play no part. Returns False, and changes nothing, if the words have little in common.
    """
    spoken = _spoken_words(segments, load)
    keys = [_key(each.text) for each in tokens]
    blocks = Levenshtein.opcodes(keys, [each.text for each in spoken])
    shared = sum(each.src_end - each.src_start for each in blocks if each.tag == "equal")
    fewer = min(len(keys), len(spoken))
    if not fewer or (fewer >= _WORDS_TO_TELL and shared < _LEAST_SHARED * fewer):
        return False
    spans: list[tuple[float, float] | None] = []
    for is_equal, group in groupby(blocks, lambda each: each.tag == "equal"):
        run = list(group)
        words = spoken[run[0].dest_start : run[-1].dest_end]
        if is_equal:
            spans += [(each.start, each.end) for each in words]
        else:
            spans += _by_letters(keys[run[0].src_start : run[-1].src_end], words)
    if not any(spans):
        return False
    for token, span in zip(tokens, spans, strict=True):
        token.is_timed = span is not None
        token.start, token.end = span or (0.0, 0.0)
    _place_the_rest(tokens, spans)
    return True


def _key(text: str) -> str:
    if len(text) > 2 and text[0] + text[-1] in ("[]", "<>"):  # a tag, which is not said
        return ""
    return "".join(
        _ANY_WORD if each.isdigit() or each in _SPOKEN_SIGNS else each * each.isalpha()
        for each in fold(text)
    )


def _spoken_words(
    segments: Sequence[Segment], load: Callable[[Segment], Posteriors | None]
) -> list[_Spelt]:
    spoken: list[_Spelt] = []
    for number, segment in enumerate(segments):
        if (posteriors := load(segment)) is None:
            continue
        best = greedy_words(posteriors)
        for text, *frames in zip(best.words, best.first.tolist(), best.stop.tolist(), strict=True):
            start, end = (
                min(segment.start + frame * posteriors.frame_shift, segment.end) for frame in frames
            )
            if key := _key(text):
                spoken.append(_Spelt(key, start, end, number, len(spoken)))
    return spoken


def _by_letters(keys: Sequence[str], words: Sequence[_Spelt]) -> list[tuple[float, float] | None]:
    """The span of each token, or None where no letter of the words goes with it."""
    letters = []
    for word in words:
        step = (word.end - word.start) / len(word.text)
        for index, letter in enumerate(word.text):
            start = word.start + index * step
            letters.append(word._replace(text=letter, start=start, end=start + step))
    token_of = [index for index, key in enumerate(keys) for _ in key]
    paired: list[list[int]] = [[] for _ in keys]
    blocks = Levenshtein.opcodes("".join(keys), "".join(each.text for each in words))
    for block in blocks:
        own = token_of[block.src_start : block.src_end]
        for index, place in zip(own, range(block.dest_start, block.dest_end), strict=False):
            paired[index].append(place)
    owners: dict[int, int] = {}  # of each letter
    for index, places in enumerate(paired):
        # Where the transcript leaves speech out, a token's letters are found all over it.
        middle = places[len(places) // 2] if places else 0
        for at in places:
            is_near = abs(at - middle) <= len(keys[index]) + 2
            if is_near and letters[at].segment == letters[middle].segment:
                owners[at] = index
    for step, order in ((1, range(1, len(letters))), (-1, range(len(letters) - 2, -1, -1))):
        for at in order:  # a word's spare letters go with their neighbours
            if at - step in owners and letters[at].word == letters[at - step].word:
                owners.setdefault(at, owners[at - step])
    spans: list[tuple[float, float] | None] = [None] * len(keys)
    for at, index in sorted(owners.items()):
        span = spans[index]
        spans[index] = span[0] if span else letters[at].start, letters[at].end
    return spans


def _place_the_rest(tokens: Sequence[FileToken], spans: list[tuple[float, float] | None]) -> None:
    """Time the tokens that the posteriors do not spell: after the token before, up to the next."""
    for is_missing, group in groupby(range(len(spans)), lambda index: spans[index] is None):
        run = list(group)
        if is_missing:
            missing = tokens[run[0] : run[-1] + 1]
            length = SECONDS_A_LETTER * sum(len(_key(each.text)) for each in missing)
            limit = tokens[run[-1] + 1].start if run[-1] + 1 < len(tokens) else float("inf")
            start = tokens[run[0] - 1].end if run[0] else max(limit - length, 0.0)
            spread(missing, start, max(start, min(start + length, limit)))
