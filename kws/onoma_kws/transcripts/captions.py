"""New subtitles and text, from timed words that have no punctuation."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import pairwise

from onoma_kws.lattice.word_lattice import TimedWord

# Broadcasters' usual limits for a cue.
_LINE_LETTERS, _MOST_LINES, _LONGEST_SECONDS = 42, 2, 7.0
_LINGER = 0.5  # seconds for which a cue stays after its last word, if the next leaves room
_PAUSE = 0.8  # seconds that end a line of text


def plain_text(words: Sequence[TimedWord]) -> str:
    """Return a line for each stretch between pauses."""
    return "".join(_joined(each) + "\n" for each in _between_pauses(words))


def srt_text(words: Sequence[TimedWord]) -> str:
    """Return SRT cues of at most two lines, cut at the longest pauses."""
    cues = [cue for stretch in _between_pauses(words) for cue in _cues(stretch)]
    limits = [*(cue[0].start for cue in cues[1:]), float("inf")]
    return "".join(
        f"{number}\n{_time(cue[0].start)} --> {_time(min(cue[-1].end + _LINGER, limit))}\n"
        + "\n".join(_lines(cue))
        + "\n\n"
        for number, (cue, limit) in enumerate(zip(cues, limits, strict=False), 1)
    )


def _between_pauses(words: Sequence[TimedWord]) -> Iterator[Sequence[TimedWord]]:
    cuts = [at for at in range(1, len(words)) if words[at].start - words[at - 1].end >= _PAUSE]
    return (words[first:stop] for first, stop in pairwise([0, *cuts, len(words)]) if words)


def _cues(words: Sequence[TimedWord]) -> Iterator[Sequence[TimedWord]]:
    while words:
        count = 1
        while count < len(words) and _fits(words[: count + 1]):
            count += 1
        if count < len(words):  # no cue is left with a word or two
            most = min(count, max(len(words) - 3, 1))
            pauses = {
                at: round(words[at].start - words[at - 1].end, 2) for at in range(1, most + 1)
            }
            count = max(range(most, most // 2, -1), key=pauses.__getitem__)
        yield words[:count]
        words = words[count:]


def _fits(words: Sequence[TimedWord]) -> bool:
    return words[-1].end - words[0].start <= _LONGEST_SECONDS and len(_lines(words)) <= _MOST_LINES


def _lines(words: Sequence[TimedWord]) -> list[str]:
    text = _joined(words)
    return textwrap.wrap(text, _LINE_LETTERS, break_long_words=False, break_on_hyphens=False)


def _joined(words: Sequence[TimedWord]) -> str:
    return " ".join(each.word for each in words)


def _time(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return (
        f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds // 1000:02},{milliseconds % 1000:03}"
    )
