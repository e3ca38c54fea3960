"""SRT and WebVTT. Markup is no part of a token, and stays where it is."""

import html
import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from onoma_kws.errors import InputError
from onoma_kws.formats.fields import MAX_SECONDS
from onoma_kws.transcripts.edits import Replacement
from onoma_kws.transcripts.letters import Patch, patch_spans
from onoma_kws.transcripts.plain import lines_of
from onoma_kws.transcripts.tracks import Cue, Track, fill_times, tokens_of

_TIME = r"(?:\d{1,9}:)?\d{1,2}:\d{1,2}(?:[.,:]\d{1,9})?"
TIMING = re.compile(rf"({_TIME})[ \t]*-->[ \t]*({_TIME})(?!\S)")
_LIKE_TIMING = re.compile(r"[-\d:.,\s]*\d[:.,]\S*?\s*-->")
_TIMESTAMP = re.compile(rf"<({_TIME})>")
_VOICE = re.compile(r"<v(?:\.\S*)?\s+([^>]*)>|</v>")
# Only the formats' own tags are markup, so that <unk> is a token.
_TAG = r"</?(?:[biusvc]|font|lang|ruby|rt|span|br)(?:[ \t./][^<>\r\n]*)?>|\{\\[^{}\r\n]*\}"
_ENTITY = r"&(?:#\d{1,7}|#x[\da-f]{1,6}|\w{2,31});"
_MARKUP = re.compile(rf"({_TAG}|<{_TIME}>|{_ENTITY}|\\[Nh])", re.IGNORECASE)
# Captions mark a new speaker with a dash, with >> or with a label in capitals.
_NEW_SPEAKER = re.compile(r"\s*(?:[-–—]|>>|\[?[A-Z][A-Z\d_ .'-]*\]?:)")
_NOT_CUES = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)(?!\S)")


def read(source: str, path: Path) -> list[Track]:
    cues: list[Cue] = []
    for start, end, span in _cues(source, path):
        parts = _timed_parts(source[slice(*span)], start)
        fill_times(parts, start, end)
        cues += parts
    return [Track(tokens_of(cues))]


def edit(source: str, replacements: Sequence[Replacement]) -> str:
    spans = [span for _, _, span in _cues(source, Path())]
    # SRT has no escapes of its own, and most players would show &amp; as it is.
    has_entities = is_webvtt(source) or re.search("&(amp|lt|gt);", source) is not None
    return patch_spans(source, spans, replacements, partial(_apply, has_entities), _plain)


def is_webvtt(source: str) -> bool:
    return source.lstrip("\ufeff").startswith("WEBVTT")


def _cues(source: str, path: Path) -> list[tuple[float, float, tuple[int, int]]]:
    """The start, the end and the span of the text of each cue that has any."""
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
        if text := list(_text_lines(lines, index + 1, following)):
            cues.append((start, max(start, end), (text[0].start(), text[-1].end())))
    return cues


def _text_lines(
    lines: Sequence[tuple[int, re.Match[str]]], first: int, stop: int
) -> Iterator[re.Match[str]]:
    """The lines between two timings, less comments and the next cue's number or name."""
    for index in range(first, stop):
        number, line = lines[index]
        after_blank = number > lines[index - 1][0] + 1
        before_timing = index + 1 == stop < len(lines) and lines[stop][0] == number + 1
        if before_timing and (after_blank or line[0].isdigit()):
            return
        if after_blank and _NOT_CUES.match(line[0]):
            return
        yield line


def _seconds(time: str) -> float:
    clock, _, fraction = re.sub(r"^(\d+:\d+:\d+):|,", r"\1.", time).partition(".")
    whole = sum(int(each) * 60**power for power, each in enumerate(reversed(clock.split(":"))))
    return whole + float(f"0.{fraction}")


def _shown(markup: str) -> str:
    if markup.startswith("&"):
        return html.unescape(markup)
    return " " if markup.lower().startswith(("\\", "<br")) else ""


def _plain(text: str) -> str:
    return _MARKUP.sub(lambda match: _shown(match[0]), text)


def _timed_parts(text: str, start: float) -> list[Cue]:
    """A cue, cut at its lines, voices and timestamps."""
    parts = [Cue("", start)]
    for number, line in enumerate(re.split(r"[\r\n]+", text)):
        if _NEW_SPEAKER.match(_plain(line)):
            if number:
                parts.append(Cue("", speaker=parts[-1].speaker))
            parts[-1].opens_turn = True
        for index, piece in enumerate(_MARKUP.split(line)):
            if index % 2 == 0:
                parts[-1].text += piece
            elif timestamp := _TIMESTAMP.fullmatch(piece):
                parts[-1].end = _seconds(timestamp[1])
                parts.append(Cue("", parts[-1].end, speaker=parts[-1].speaker))
            elif voice := _VOICE.fullmatch(piece):
                parts += [Cue("")] if parts[-1].text else []
                parts[-1].speaker = voice[1] and html.unescape(voice[1].strip())
            else:
                parts[-1].text += _shown(piece)
        parts[-1].text += " "
    return parts


def _apply(has_entities: bool, text: str, patch: Patch) -> str:
    def escaped(new: str) -> str:
        is_markup = "-->" in new or _MARKUP.search(new) or "<" in new
        safe = html.escape(new, quote=False) if has_entities or is_markup else new
        return safe.replace("{", "&#123;").replace("\\", "&#92;")

    written, at = [], 0
    for index, piece in enumerate(_MARKUP.split(text)):
        units = [(piece, _shown(piece))] if index % 2 else [(each, each) for each in piece]
        for raw, shown in units:
            if any(place in patch for place in range(at, at + len(shown))):
                raw = escaped("".join(patch.get(at + k, each) for k, each in enumerate(shown)))
            written.append(raw)
            at += len(shown)
    return "".join(written)
