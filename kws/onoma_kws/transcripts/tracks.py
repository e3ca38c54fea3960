"""The records that every transcript reader gives: tokens with their places in the file."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate, groupby
from pathlib import Path

from rapidfuzz.distance import Levenshtein

from onoma_kws.errors import InputError
from onoma_kws.transcripts.edits import share_time
from onoma_kws.transcripts.letters import TOKEN, letters_of
from onoma_kws.utterance import Segment, Token

SECONDS_A_LETTER = 0.08  # about 160 English words a minute
NOT_UTF8 = "not UTF-8 text; save the file as UTF-8, or give its --encoding"


@dataclass(slots=True)
class FileToken:
    number: int  # of its first letter among the file's letters; in a CTM, of its line
    text: str
    start: float  # seconds in the recording
    end: float
    confidence: float | None = None
    speaker: str | None = None
    is_timed: bool = True  # False if its times are guessed
    opens_turn: bool = False  # nothing may join it to the token before

    def within(self, segment: Segment) -> Token:
        start, end = (max(time - segment.start, 0.0) for time in (self.start, self.end))
        return Token(self.text, round(start, 6), round(end, 6), self.confidence, self.speaker)


@dataclass
class Track:
    """The tokens of one channel of a recording, or of one utterance, in the order spoken."""

    tokens: list[FileToken]
    id: str | None = None  # of the recording or utterance; None where the file's name is all
    channel: str | None = None  # None in formats that have none
    is_only_channel: bool = True


@dataclass(slots=True)
class Cue:
    """A stretch of text with whatever its file says of it: a subtitle, a word or a part of one."""

    text: str
    start: float | None = None  # seconds
    end: float | None = None
    confidence: float | None = None
    speaker: str | None = None
    opens_turn: bool = False
    is_guessed: bool = False  # its start


def fill_times(cues: Sequence[Cue], start: float | None = None, end: float | None = None) -> None:
    """Share the time between known bounds, such as `start` and `end`, among the cues in it."""
    if all(each.start is not None and each.end is not None for each in cues):
        return
    bounds = [start, *(time for each in cues for time in (each.start, each.end)), end]
    lengths = [0, *(size for each in cues for size in (len(letters_of(each.text)), 0))]
    letters = list(accumulate(lengths, initial=0))
    for is_unknown, group in groupby(range(len(bounds)), lambda index: bounds[index] is None):
        if is_unknown:
            run = list(group)
            left, right = max(run[0] - 1, 0), min(run[-1] + 1, len(bounds) - 1)
            first, last, count = bounds[left] or 0.0, bounds[right], letters[right] - letters[left]
            pace = SECONDS_A_LETTER if last is None else max(last - first, 0) / max(count, 1)
            for index in run:
                bounds[index] = first + pace * (letters[index] - letters[left])
    for index, each in enumerate(cues):
        each.is_guessed |= each.start is None
        each.start, each.end = bounds[2 * index + 1 : 2 * index + 3]


def tokens_of(
    cues: Iterable[Cue], text: str | None = None, first_number: int = 0
) -> list[FileToken]:
    """Cut text at its spaces, and time each token by the cues that hold its letters.

    Args:
        cues: in order. A cue that holds a single word and has a start is a word time.
        text: if it is not the cues' own, end to end; their letters need not be quite the same.
        first_number: the number of letters in the file before these.
    """
    cues = list(cues)
    text = "".join(each.text for each in cues) if text is None else text
    turns = accumulate(each.opens_turn for each in cues)
    kept = [(each, turn) for each, turn in zip(cues, turns, strict=True) if letters_of(each.text)]
    cues = [each for each, _ in kept]
    fill_times(cues)
    is_word = [not each.is_guessed and len(each.text.split()) == 1 for each in cues]
    own = [letters_of(each.text) for each in cues]
    ends = list(accumulate(map(len, own)))
    places = _match_letters(letters_of(text), "".join(own))

    def time(index: int, letter: int) -> float:
        start, end = cues[index].start or 0.0, cues[index].end or 0.0
        return max(start, end - (end - start) * (ends[index] - letter) / len(own[index]))

    tokens: list[FileToken] = []
    number, turn, now = 0, 0, 0.0
    for word in TOKEN.findall(text):
        token = FileToken(first_number + number, word, now, now, is_timed=False)
        if found := [at for at in places[number : number + len(word)] if at >= 0]:
            first, last = bisect_right(ends, found[0]), bisect_right(ends, found[-1])
            token.start = time(first, found[0])
            token.end = now = max(time(last, found[-1] + 1), token.start)
            stated = (each.confidence for each in cues[first : last + 1])
            token.confidence = min((each for each in stated if each is not None), default=None)
            token.speaker, token.is_timed = cues[first].speaker, is_word[first]
            token.opens_turn, turn = kept[first][1] != turn, kept[first][1]
        elif tokens:
            token.speaker = tokens[-1].speaker
        tokens.append(token)
        number += len(word)
    return tokens


def _match_letters(letters: str, copy: str) -> Sequence[int]:
    """The index in `copy` of each of the letters, in either case, or -1.

    Where the copy has other words, as "six six" for "66", the letters are spread over those.
    """
    if letters == copy:
        return range(len(letters))
    letters, copy = (each.replace("İ", "i").lower() for each in (letters, copy))
    places, done, used = [-1] * len(letters), 0, 0
    for block in Levenshtein.editops(letters, copy, score_hint=64).as_matching_blocks():
        others = [at for at in range(done, block.a) if letters[at].isalnum()]
        for count, at in enumerate(others if block.b > used else ()):
            places[at] = used + count * (block.b - 1 - used) // max(len(others) - 1, 1)
        done, used = block.a + block.size, block.b + block.size
        places[block.a : done] = range(block.b, used)
    return places


def spread(tokens: Sequence[FileToken], start: float, end: float) -> None:
    """Guess the tokens' times from their lengths."""
    times = share_time([each.text for each in tokens], start, end)
    for token, span in zip(tokens, times, strict=True):
        token.start, token.end = span


@contextmanager
def reporting(path: Path | str, expected: str, line: int | None = None) -> Iterator[None]:
    """Report a value of the wrong shape as bad input."""
    try:
        yield
    except UnicodeError as error:
        raise InputError(path, NOT_UTF8, line) from error
    except (
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        ArithmeticError,
        RecursionError,
    ) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else str(error)
        raise InputError(path, f"not {expected}: {cause}", line) from error
