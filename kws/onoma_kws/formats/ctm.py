"""NIST's CTM: lines of `recording channel start duration word [confidence]`."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from onoma_kws.errors import InputError
from onoma_kws.formats.fields import parse_number, parse_seconds, read_rows
from onoma_kws.lattice.word_lattice import TimedWord

Channel = tuple[str, str]  # a recording and one of its channels

_NOT_GIVEN = {"na", "n/a", "<na>", "-", "nan", "none", "null"}
_TYPES = {"lex", "frag", "fp", "un-lex", "for-lex", "non-lex", "misc", "noscore"}
_EXPECTED = "expected 'recording channel start duration word [confidence]'"
_ROUNDING = 0.01  # Kaldi writes confidences a little over 1


def stream_ctm(path: Path, alternatives: bool = False) -> Iterator[tuple[Channel, TimedWord]]:
    """Yield the words in the file's order, as `parse_ctm` reads them."""
    for _, fields, word in parse_ctm(read_rows(path), path, alternatives):
        yield (fields[0], fields[1]), word


def parse_ctm(
    rows: Iterable[tuple[int, list[str]]], path: Path, alternatives: bool = False
) -> Iterator[tuple[int, list[str], TimedWord]]:
    """Yield each numbered row that is a word, with it. A confidence outside 0 to 1 is dropped.

    Of a set of alternatives only the first is taken, unless `alternatives` asks for every branch,
    with its markers and the null word "@".
    """
    skipping = False
    for line, fields in rows:
        if not fields or fields[0].startswith(";;"):
            continue
        if not 5 <= len(fields) <= 8:
            raise InputError(path, f"{_EXPECTED}, not {len(fields)} fields", line)
        word = fields[4]
        if word.upper() in ("<ALT_BEGIN>", "<ALT>", "<ALT_END>"):
            skipping = word.upper() == "<ALT>"
            if alternatives:
                yield line, fields, TimedWord(word.upper(), 0.0, 0.0)
        elif word == "@" and alternatives and fields[2] == "*":
            yield line, fields, TimedWord(word, 0.0, 0.0)
        elif alternatives or not (skipping or word == "@"):
            start = parse_seconds(fields[2], "start", path, line)
            end = start + parse_seconds(fields[3], "duration", path, line)
            yield line, fields, TimedWord(word, start, end, _confidence(fields, path, line))


def speaker_of(fields: list[str]) -> str | None:
    """NIST puts a token's type and then its speaker after the confidence; some, the speaker."""
    if len(fields) < 7 or fields[-1].lower() in _NOT_GIVEN or fields[-1].lower() in _TYPES:
        return None
    return fields[-1]


def _confidence(fields: list[str], path: Path, line: int) -> float | None:
    if len(fields) == 5 or fields[5].lower() in _NOT_GIVEN:
        return None
    value = parse_number(fields[5], "sixth field, the confidence,", path, line)
    return min(value, 1.0) if 0 <= value <= 1 + _ROUNDING else None


def read_ctm(path: Path) -> dict[Channel, list[TimedWord]]:
    """The words of each channel of each recording, in time order."""
    channels: dict[Channel, list[TimedWord]] = {}
    for channel, word in stream_ctm(path):
        channels.setdefault(channel, []).append(word)
    for words in channels.values():
        words.sort(key=lambda word: word.start)
    return channels


def ctm_lines(channel: Channel, words: Iterable[TimedWord], offset: float = 0.0) -> Iterator[str]:
    """The lines of some words, `offset` seconds later. The words of a phrase share its time."""
    for each in words:
        parts = each.word.split()
        length = max(each.end - each.start, 0.0) / max(len(parts), 1)
        confidence = "" if each.confidence is None else f" {each.confidence:.3f}"
        for index, part in enumerate(parts):
            start = offset + each.start + index * length
            yield f"{channel[0]} {channel[1]} {start:.3f} {length:.3f} {part}{confidence}\n"
