"""TTML, with its profiles DFXP, EBU-TT and IMSC. Only the text of its paragraphs changes."""

import html
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from xml.parsers import expat

from onoma_kws.errors import InputError
from onoma_kws.transcripts.edits import Replacement
from onoma_kws.transcripts.json_files.times import parse_time
from onoma_kws.transcripts.lines import Caption, Line, Piece, edit_captions, read_captions
from onoma_kws.transcripts.tracks import Track, reporting

_ROOT = re.compile(r"<(?:\w+:)?tt\s[^>]*?(?:/ttml|/ttaf1)|\A\s*(?:<\?[^>]*>\s*)?<tt>")
_OFFSET = re.compile(r"([\d.]+)(h|ms|m|s|f|t)")
_GLOSSES = ("text", "textContainer", "delimiter")  # the parts of ruby that are not speech


def is_ttml(source: str) -> bool:
    head = source[:10_000].lstrip("\ufeff \t\r\n")
    return head.startswith("<") and bool(_ROOT.search(head))


def read(source: str, path: Path) -> list[Track]:
    return read_captions(_Parser(source, path).captions)


def edit(source: str, replacements: Sequence[Replacement]) -> str:
    parser = _Parser(source, Path())

    def escape(new: str, at: int) -> str:
        safe = html.escape(new, quote=False)
        return f"]]>{safe}<![CDATA[" if safe != new and at in parser.in_cdata else safe

    return edit_captions(source, parser.captions, replacements, escape)


class _Element(NamedTuple):
    name: str
    start: float  # seconds
    end: float | None
    is_timed: bool  # by its own attributes
    is_hidden: bool
    agent: str


class _Parser:
    """Parses TTML into captions. A piece spans from its expat event to the next event."""

    def __init__(self, source: str, path: Path) -> None:
        self.captions: list[Caption] = []
        self.in_cdata: set[int] = set()  # the starts of pieces
        self._open = [_Element("", 0.0, None, False, False, "")]
        self._units = {"h": 3600.0, "m": 60.0, "s": 1.0, "ms": 0.001}
        self._gloss_styles: set[str] = set()
        self._pieces: list[Piece] | None = None  # of the open line
        self._break = 0, 0
        data, events = source.encode(), []
        parser = expat.ParserCreate("utf-8")
        for kind in ("StartElement", "EndElement", "CharacterData", "EntityDecl", "Default"):

            def note(*values: object, kind: str = kind) -> None:
                if kind == "EntityDecl":
                    raise InputError(path, "TTML declares no entities", parser.CurrentLineNumber)
                events.append((parser.CurrentByteIndex, parser.CurrentLineNumber, kind, values))

            setattr(parser, f"{kind}Handler", note)
        try:
            parser.Parse(data, True)
        except expat.ExpatError as error:
            raise InputError(
                path, f"not XML ({expat.ErrorString(error.code)})", error.lineno
            ) from error
        at, is_cdata = len(data[: events[0][0]].decode()), False
        stops = [*(each[0] for each in events[1:]), len(data)]
        for (first, line, kind, values), stop in zip(events, stops, strict=True):
            span = at, (at := at + len(data[first:stop].decode()))
            if kind == "StartElement":
                with reporting(path, "TTML", line):
                    self._start(span, *values)  # type: ignore[arg-type]
            elif kind == "EndElement":
                self._end(span)
            elif kind == "Default":
                is_cdata = values[0] == "<![CDATA["
            elif self._pieces is not None and not self._open[-1].is_hidden:
                self._pieces.append(Piece(*span, str(values[0])))
                self.in_cdata.update(span[:is_cdata])

    def _start(self, span: tuple[int, int], tag: str, attributes: dict[str, str]) -> None:
        name, parent = tag.rpartition(":")[2], self._open[-1]
        own = {key.rpartition(":")[2]: value for key, value in attributes.items()}
        if name == "tt":
            numerator, denominator = map(float, own.get("frameRateMultiplier", "1 1").split())
            self._units["f"] = denominator / numerator / float(own.get("frameRate", 30))
            ticks = own.get("tickRate", own.get("frameRate", 1))
            self._units["t"] = 1 / float(ticks)
        if name == "style" and own.get("ruby") in _GLOSSES:
            self._gloss_styles.add(own.get("id", ""))
        styles = set(own.get("style", "").split())
        is_gloss = own.get("ruby") in _GLOSSES or self._gloss_styles & styles
        begin, end, duration = (self._seconds(own.get(key)) for key in ("begin", "end", "dur"))
        # Times count from the parent's, but many programs write those of spans from 0.
        is_absolute = (
            parent.end is not None and parent.start + (end or begin or 0) > parent.end + 0.1
        )
        origin = 0.0 if is_absolute else parent.start
        start = parent.start if begin is None else origin + begin
        if end is not None:
            end += origin
        else:
            end = parent.end if duration is None else start + duration
        is_hidden = parent.is_hidden or name in ("head", "metadata") or bool(is_gloss)
        agent = own.get("agent", parent.agent)
        self._open.append(_Element(name, start, end, begin is not None, is_hidden, agent))
        if is_hidden:
            return
        if name == "p":
            self.captions.append(Caption([], start, end and max(start, end)))
            self._pieces = [Piece(span[0], span[0], "", voice=agent)]
        elif self._pieces is not None and name == "br":
            self._end_line()
            self._pieces, self._break = [], span
        elif self._pieces is not None:
            voice = agent if agent != parent.agent else None
            self._pieces.append(Piece(*span, "", None if begin is None else start, voice))

    def _end(self, span: tuple[int, int]) -> None:
        element = self._open.pop()
        if self._pieces is None or element.is_hidden:
            return
        if element.name == "p":
            self._end_line()
            self._pieces = None
        elif element.name == "br":
            self._break = self._break[0], span[1]
        else:
            voice = self._open[-1].agent if element.agent != self._open[-1].agent else None
            self._pieces.append(Piece(*span, "", element.end if element.is_timed else None, voice))

    def _end_line(self) -> None:
        self.captions[-1].lines.append(Line(self._pieces or [], self._break))

    def _seconds(self, time: str | None) -> float | None:
        if time and (offset := _OFFSET.fullmatch(time)):
            return parse_time(float(offset[1]) * self._units[offset[2]])
        if time and time.count(":") == 3:
            clock, _, frames = time.rpartition(":")
            return parse_time((parse_time(clock) or 0.0) + float(frames) * self._units["f"])
        return parse_time(time)
