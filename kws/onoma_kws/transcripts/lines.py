"""Text laid out in lines, as subtitles and plain text have it: what of it is speech, and editing.

A speaker's label is not speech. Nor is a line that rolling captions show again; it follows the
edits of its first showing.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import regex

from onoma_kws.transcripts.edits import Replacement
from onoma_kws.transcripts.letters import Patch, patch_strings, patched, spliced
from onoma_kws.transcripts.tracks import Cue, Track, fill_times, tokens_of

_DASH = r"(?:[-–—]|>>+)"
_CLOCK = r"[\[(]?\d{1,2}(?::\d\d){1,2}(?:[.,]\d{1,3})?[\])]?"
_NEW_SPEAKER = regex.compile(rf"\s*{_DASH}")
# `Ann Lee: `, after any time and dash; or Teams's and Otter's `Ann Lee  0:03` on a line of its own.
_LABEL = regex.compile(
    rf"\s*(?:{_CLOCK}\s+)?(?:{_DASH}\s*)?(?P<name>[\p{{L}}\[(][^:?!\n]{{0,79}}?)"
    rf"(?:(?:\s+{_CLOCK})?:(?:\s+|$)|\s\s+{_CLOCK}\s*$)"
)
_NAME_WORD = r"[\p{Lu}\p{Lo}\d\[(#|&-]\S*"
_NAME = regex.compile(rf"{_NAME_WORD}(?: (?:(?:d[aeiu]|v[ao]n|der|bin|al|el|la) )*{_NAME_WORD})*")
_LONGEST_LABEL = 6  # words
_GAP = 0.05  # seconds, or a frame, between the cues of rolling captions


class Piece(NamedTuple):
    """A span of the file, and what it shows: itself, the character that it escapes, or nothing."""

    start: int
    stop: int
    text: str
    time: float | None = None  # seconds; it ends the text before it, and starts that after it
    voice: str | None = None  # the speaker from here on, or "" for none


@dataclass
class Line:
    pieces: list[Piece]
    break_before: tuple[int, int]  # the span of its line break
    label: int = 0  # the length of the speaker's label that opens its text
    speaker: str | None = None  # that the label names
    repeats: "Line | None" = None
    text: str = field(init=False)

    def __post_init__(self) -> None:
        self.text = "".join(each.text for each in self.pieces)


@dataclass
class Caption:
    """A subtitle's cue, or a paragraph."""

    lines: list[Line]
    start: float | None = None  # seconds
    end: float | None = None


def read_captions(captions: Sequence[Caption]) -> list[Track]:
    """Return the one track of some captions. With no times, each is a turn of its own."""
    mark_lines(captions)
    cues, speaker = list[Cue](), None
    for caption in captions:
        parts, voice = [Cue("", caption.start, opens_turn=caption.start is None)], None
        for line in caption.lines:
            if line.repeats:
                continue
            if line.label or _NEW_SPEAKER.match(line.text):
                parts += [Cue("")] if parts[-1].text.strip() else []
                parts[-1].opens_turn, speaker = True, line.speaker
            skipped = line.label
            for piece in line.pieces:
                if piece.time is not None:
                    parts[-1].end = piece.time if parts[-1].end is None else parts[-1].end
                    parts.append(Cue("", piece.time))
                elif piece.voice is not None:
                    parts += [Cue("")] if parts[-1].text.strip() else []
                voice = voice if piece.voice is None else piece.voice
                parts[-1].text += piece.text[skipped:]
                if piece.text.strip():
                    parts[-1].speaker = voice or speaker
                skipped = max(skipped - len(piece.text), 0)
            parts[-1].text += " "
        if caption.start is not None:
            fill_times(parts, caption.start, caption.end)
        cues += parts
    return [Track(tokens_of(cues))]


def edit_captions(
    source: str,
    captions: Sequence[Caption],
    replacements: Sequence[Replacement],
    escape: Callable[[str, int], str],
) -> str:
    """Return the file with its edits. `escape` is given new text, and where in the file it goes."""
    mark_lines(captions)
    said = [line for each in captions for line in each.lines if not line.repeats]
    found = patch_strings([line.text[line.label :] for line in said], replacements)
    patches = {id(said[index]): each for index, each in found.items()}
    splices: list[tuple[int, int, str]] = []
    for caption in captions:
        has_text = False
        for line in caption.lines:
            first = line.repeats or line
            shift = first.label + _indent(line) - _indent(first)
            patch = {at + shift: new for at, new in patches.get(id(first), {}).items()}
            splices += _splices(source, line, patch, escape) if patch else ()
            # A blank line would end the cue.
            is_blank = bool(patch) and not patched(line.text, patch).strip()
            if line is not caption.lines[0] and (is_blank or not has_text):
                splices.append((*line.break_before, ""))
            has_text |= not is_blank
    return spliced(source, splices)


def _indent(line: Line) -> int:
    return len(line.text) - len(line.text.lstrip())


def _splices(
    source: str, line: Line, patch: Patch, escape: Callable[[str, int], str]
) -> Iterator[tuple[int, int, str]]:
    at = 0
    for start, stop, text, *_ in line.pieces:
        own = {index: patch[at + index] for index in range(len(text)) if at + index in patch}
        if source[start:stop] == text:
            yield from ((start + i, start + i + 1, escape(new, start)) for i, new in own.items())
        elif own:
            yield start, stop, escape(patched(text, own), start)
        at += len(text)


def mark_lines(captions: Sequence[Caption]) -> None:
    """Set each line's `repeats`, `label` and `speaker`."""
    _mark_repeats(captions)
    _mark_labels([[line for line in each.lines if not line.repeats] for each in captions])


def _mark_repeats(captions: Sequence[Caption]) -> None:
    """Mark the lines that rolling captions show again, if a third of the captions have any."""
    repeats: list[list[tuple[Line, Line]]] = []
    before, end, is_scrolled = list[Line](), None, False
    for caption in captions:
        lines = [each for each in caption.lines if each.text.strip()]
        is_next = end is not None and abs((caption.start or 0.0) - end) < _GAP
        for count in range(min(len(before), len(lines), 4) if is_next else 0, 0, -1):
            pairs = list(zip(lines, before[-count:], strict=False))
            if all(one.text.strip() == two.text.strip() for one, two in pairs):
                repeats.append(pairs)
                is_scrolled |= count < len(lines)
                break
        before, end = lines, caption.end
    if 3 * len(repeats) >= len(captions) and (is_scrolled or len(repeats) > 1):
        for line, earlier in (pair for pairs in repeats for pair in pairs):
            line.repeats = earlier.repeats or earlier


def _mark_labels(captions: Sequence[Sequence[Line]]) -> None:
    """Mark speakers' labels. Speech may have a colon too, so the whole file's lines decide."""
    lines = [line for each in captions for line in each if line.text.strip()]
    found = [
        (line, label)
        for line in lines
        if (label := _LABEL.match(line.text)) and len(label["name"].split()) <= _LONGEST_LABEL
    ]
    counts = Counter(label["name"] for _, label in found)
    share = len(found) / max(sum(map(bool, captions)), 1)
    is_cased = not all(line.text.isupper() for line in lines)
    for line, label in found:
        name = label["name"]
        is_marked = name.startswith("[") or (name.isupper() and is_cased)
        is_name = _NAME.fullmatch(name) and (is_marked or counts[name] > 1 or share >= 1 / 3)
        if is_name or (2 * len(found) > max(len(lines), 2) and counts[name] + len(found) > 3):
            line.label, line.speaker = label.end(), name.strip("[] ")
