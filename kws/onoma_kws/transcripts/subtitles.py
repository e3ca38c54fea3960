"""SRT and WebVTT. Markup is no part of a token, and stays where it is."""

import html
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from onoma_kws.errors import InputError
from onoma_kws.formats.fields import MAX_SECONDS
from onoma_kws.transcripts.edits import Replacement
from onoma_kws.transcripts.lines import Caption, Line, Piece, edit_captions, read_captions
from onoma_kws.transcripts.plain import lines_of
from onoma_kws.transcripts.tracks import Track

_TIME = r"(?:(?:\d{1,9}:)?\d{1,2}:\d{1,2}(?:[.,:]\d{1,9})?|\d{1,7}\.\d{3})"  # or bare seconds
TIMING = re.compile(rf"({_TIME})[ \t]*-->[ \t]*({_TIME})(?!\S)")
_LIKE_TIMING = re.compile(r"[-\d:.,\s]{0,40}\d[:.,]\S{0,40}\s*-->")
_TIMESTAMP = re.compile(rf"<({_TIME})>")
_VOICE = re.compile(r"<v(?:\.\S*)?\s+([^>]*)>|</v>")
_RUBY_TEXT = r"<r[tp](?:\.[^<>]{0,99})?>.{0,999}?(?:</r[tp]>|(?=</ruby>))"  # a gloss, not speech
# Only the formats' own tags are markup, so that <unk> is a token.
_TAG = r"</?(?:[biusvc]|font|lang|ruby|r[btp]|span|br)(?:[ \t./][^<>]*)?>|\{\\[^{}]*\}"
_ENTITY = r"&(?:#\d{1,7}|#x[\da-f]{1,6}|\w{2,31});"
_MARKUP = re.compile(rf"({_RUBY_TEXT}|{_TAG}|<{_TIME}>|{_ENTITY}|\\[Nh])", re.IGNORECASE)
_NOT_CUES = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)(?!\S)")


def read(source: str, path: Path) -> list[Track]:
    return read_captions(_cues(source, path))


def edit(source: str, replacements: Sequence[Replacement]) -> str:
    # SRT has no escapes of its own, and most players would show &amp; as it is.
    has_entities = is_webvtt(source) or re.search("&(amp|lt|gt);", source) is not None

    def escape(new: str, _: int) -> str:
        is_markup = "<" in new or ">" in new or _MARKUP.search(new)
        safe = html.escape(new, quote=False) if has_entities or is_markup else new
        return safe.replace("{", "&#123;").replace("\\", "&#92;")

    return edit_captions(source, _cues(source, Path()), replacements, escape)


def is_webvtt(source: str) -> bool:
    return source[:99].lstrip("\ufeff\r\n ").startswith("WEBVTT")


def _cues(source: str, path: Path) -> list[Caption]:
    cues, lines = [], list(lines_of(source))
    timings = [index for index, (_, line) in enumerate(lines) if _LIKE_TIMING.match(line[0])]
    if lines and not timings and not is_webvtt(source):
        raise InputError(path, "no cue has times, such as 00:00:01,000 --> 00:00:02,500")
    for index, following in zip(timings, [*timings[1:], len(lines)], strict=False):
        number, line = lines[index]
        if not (timing := TIMING.match(line[0])):
            raise InputError(path, "expected times, such as 00:00:01,000 --> 00:00:02,500", number)
        start, end = map(_seconds, timing.groups())
        if max(start, end) > MAX_SECONDS:
            raise InputError(path, f"a time must be at most {MAX_SECONDS:.0f} s", number)
        cues.append(Caption(list(_text_lines(lines, index + 1, following)), start, max(start, end)))
    return cues


def _text_lines(
    lines: Sequence[tuple[int, re.Match[str]]], first: int, stop: int
) -> Iterator[Line]:
    """The lines between two timings, less comments and the next cue's number or name."""
    for index in range(first, stop):
        (last, before), (number, line) = lines[index - 1 : index + 1]
        after_blank = number > last + 1
        before_timing = index + 1 == stop < len(lines) and lines[stop][0] == number + 1
        if before_timing and (after_blank or line[0].isdigit()):
            return
        if after_blank and _NOT_CUES.match(line[0]):
            return
        yield Line(list(_pieces(line)), (before.end(), line.start()))


def _pieces(line: re.Match[str]) -> Iterator[Piece]:
    at = line.start()
    for index, raw in enumerate(_MARKUP.split(line[0])):
        span = at, (at := at + len(raw))
        if index % 2 == 0:
            yield Piece(*span, raw)
        elif timestamp := _TIMESTAMP.fullmatch(raw):
            yield Piece(*span, "", time=_seconds(timestamp[1]))
        elif voice := _VOICE.fullmatch(raw):
            yield Piece(*span, "", voice=html.unescape((voice[1] or "").strip()))
        elif raw.startswith("&"):
            yield Piece(*span, html.unescape(raw))
        else:
            yield Piece(*span, " " if raw.lower().startswith(("\\", "<br")) else "")


def _seconds(time: str) -> float:
    clock, _, fraction = re.sub(r"^(\d+:\d+:\d+):|,", r"\1.", time).partition(".")
    whole = sum(int(each) * 60**power for power, each in enumerate(reversed(clock.split(":"))))
    return whole + float(f"0.{fraction}")
