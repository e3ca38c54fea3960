"""Reading and editing a JSON transcript of any layout."""

import math
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any

from onoma_kws.transcripts.copies import Copy, Original
from onoma_kws.transcripts.edits import Replacement
from onoma_kws.transcripts.json_files import layouts
from onoma_kws.transcripts.json_files.items import relist
from onoma_kws.transcripts.json_files.layouts import LAYOUTS, Layout
from onoma_kws.transcripts.json_files.source import parse_records, rewrite_json
from onoma_kws.transcripts.json_files.strings import String, Strings, are_words, joins, put
from onoma_kws.transcripts.json_files.times import field
from onoma_kws.transcripts.letters import letters_of, spliced
from onoma_kws.transcripts.tracks import Cue, FileToken, Track, fill_times, reporting, tokens_of

_WORD = re.compile(r"\w+")
_Span = tuple[float | None, float | None]


def read(source: str, path: Path) -> list[Track]:
    spans, records = parse_records(source, path)
    return read_records(records, path, [line for *_, line in spans])


def edit(source: str, replacements: Sequence[Replacement]) -> str:
    spans, old = parse_records(source, Path())
    changed = zip(spans, old, edit_records(old, replacements), strict=True)
    return spliced(
        source,
        ((a, b, rewrite_json(source[a:b], x, y)) for (a, b, _), x, y in changed if x is not y),
    )


def read_records(records: list[Any], path: Path | str, lines: Sequence[int] = ()) -> list[Track]:
    """Return one track, or for a manifest one for each recording, with a turn for each text."""
    tracks: dict[tuple[str, str], Track] = {}
    with reporting(path, "a transcript"):
        if not (manifest := _manifest_layout(records)):
            whole = _Transcript(records)
            whole.require_known_copies()
            return [Track(whole.tokens(whole.texts))]
    letters = 0
    for index, record in enumerate(records):
        with reporting(
            path, f"a line of a {manifest.name} manifest", (lines and lines[index]) or None
        ):
            own, places = _Transcript([record], manifest), manifest.locate(record)  # type: ignore[misc]
            for text, (place, origin) in zip(own.texts, places, strict=True):
                span = place.start - origin, place.end - origin if place.end > place.start else None
                tokens = own.tokens([text], letters, span)
                for each in tokens:
                    each.start, each.end = each.start + origin, each.end + origin
                    each.opens_turn, letters = each is tokens[0], letters + len(each.text)
                track = Track([], place.recording, place.channel or None)
                tracks.setdefault((place.id, place.channel), track).tokens += tokens
    return list(tracks.values())


def edit_records(records: list[Any], replacements: Sequence[Replacement]) -> list[Any]:
    """Return the records with the replacements made. Those given are not changed."""
    if not (manifest := _manifest_layout(records)):
        return _edited(records, replacements, None)
    edited, first, waiting = [], 0, sorted(replacements, key=lambda each: -each.numbers[0])
    for record in records:
        stop = first + sum(len(letters_of(s.text)) for s in _Transcript([record], manifest).texts)
        own = []
        while waiting and waiting[-1].numbers[0] < stop:
            each = waiting.pop()
            own.append(replace(each, numbers=[number - first for number in each.numbers]))
        edited += _edited([record], own, manifest)
        first = stop
    return edited


def _edited(
    old: list[Any], replacements: Sequence[Replacement], layout: Layout | None
) -> list[Any]:
    if not replacements:
        return old
    transcript = _Transcript(new := deepcopy(old), layout)
    transcript.apply(replacements)
    for each in zip(new, old, strict=True) if transcript.layout.renumber else ():
        transcript.layout.renumber(*each)  # type: ignore[misc]
    return new


def _manifest_layout(records: list[Any]) -> Layout | None:
    first = Strings(records[:1])
    return next((each for each in LAYOUTS if each.locate and _fits(each, first)), None)


def _fits(layout: Layout, strings: Strings) -> bool:
    return strings.has(layout.mark) and not strings.has(layout.unless)


class _Transcript:
    """Records seen through their layout."""

    def __init__(self, records: list[Any], layout: Layout | None = None) -> None:
        if not all(isinstance(each, dict) for each in records):
            raise TypeError("it must be an object or a list of objects")
        self.strings = strings = Strings(records)
        fitting = (each for each in LAYOUTS if not records or _fits(each, strings))
        if not (layout := layout or next(fitting, None)):
            keys = ", ".join(map(str, list(records[0])[:6])) or "no keys"
            known = ", ".join(each.name for each in LAYOUTS)
            raise ValueError(f"it has no 'text', and its layout ({keys}) is none of {known}")
        self.layout = layout
        self.text_paths = next(filter(None, map(strings.matching, layout.text.split())), [])
        self.texts = [each for path in self.text_paths for each in strings.by_path[path]]
        if layout.locate:  # in the order of `locate`, at whatever depth a mix holds them
            self.texts.sort(key=lambda each: [key for key in each.keys if isinstance(key, int)])
        kept = strings.matching(layouts.KEPT)
        words, copies = (
            [path for path in strings.matching(each) if path not in kept]
            for each in (layout.words, layout.copies)
        )
        self.word_paths = [path for path in words if are_words(strings.by_path[path])]
        self.paths = list(dict.fromkeys([*self.word_paths, *self.text_paths, *words, *copies]))
        self.others = [path for path in strings.by_path if path not in (*self.paths, *kept)]
        self.is_words = any(path in self.word_paths for path in self.text_paths)

    def require_known_copies(self) -> None:
        """Refuse a file that repeats its words where they would not be edited."""
        said = set(_WORD.findall(" ".join(each.text for each in self.texts).lower()))
        items, _, key = self.layout.text.split()[0].rpartition(".")
        if not self.texts and (items.endswith("[]") and self.strings.has(f"{items}.* text")):
            raise KeyError(key)
        for path in self.others:
            own = set(_WORD.findall(" ".join(s.text for s in self.strings.by_path[path]).lower()))
            if len(own & said) >= max(3, len(said) / 2, 0.8 * len(own)):
                cause = f"it is like {self.layout.name}'s, but also has the words at {path}"
                raise ValueError(f"its layout is unknown: {cause}")

    def tokens(
        self, texts: Sequence[String], first_number: int = 0, span: _Span | None = None
    ) -> list[FileToken]:
        text = Copy([each.text for each in texts], self._joins(texts)).text
        text.encode()  # refuses what was not UTF-8
        strings, cues = list[String](), list[Cue]()
        for held, own in self._timed(texts, span):
            strings += held
            cues += own
        self._mark_turns(strings, cues)
        return tokens_of(cues, text, first_number)

    def _joins(self, texts: Sequence[String]) -> list[bool]:
        return joins(texts) if self.is_words or self.layout.cuts_words else [False] * len(texts)

    def _timed(
        self, texts: Sequence[String], span: _Span | None
    ) -> Iterator[tuple[Sequence[String], list[Cue]]]:
        """Each text's words, or itself if it has none; or else one list of all the words."""
        if self.is_words:
            yield texts, self._word_cues(texts)
            return
        homes = {id(each.nodes[-1]) for each in self.texts if each.text.strip()}
        nested: dict[int | None, list[String]] = {}
        loose: Sequence[String] = ()
        for path in self.word_paths:
            by_home = defaultdict(list)
            for word in self.strings.by_path[path]:
                by_home[next((id(n) for n in word.nodes[::-1] if id(n) in homes), None)].append(
                    word
                )
            own = by_home.pop(None, [])
            if not re.search(r"\.[1-9]\d*\.", path):  # a lesser alternative's
                loose = loose or own
                if by_home and 2 * len(own) < len(self.strings.by_path[path]):
                    nested = by_home
                    break
        if loose and not nested and not span:  # OpenAI's; or Google's again, with their speakers
            yield loose, self._word_cues(loose)
            return
        for text in texts:
            start, end = span or self._span(text.nodes[:0:-1])
            if words := nested.get(id(text.nodes[-1])):
                fill_times(cues := self._word_cues(words), start, end)
                yield words, cues
            else:
                yield [text], [Cue(text.text, start, end, speaker=_label(text, layouts.SPEAKERS))]

    def _word_cues(self, words: Sequence[String]) -> list[Cue]:
        cues: list[Cue] = []
        for word in words:
            nodes = [*word.nodes[: word.depth + 1 : -1], word.item]
            cue = Cue(word.text, *self._span(nodes[-1:]), speaker=_label(word, layouts.SPEAKERS))
            if _WORD.search(word.text):
                cue.confidence = _confidence(nodes)
            elif cue.start is None and cues:  # punctuation takes no time
                cue.start = cue.end = cues[-1].end
            cues.append(cue)
        if not any(each.confidence for each in cues):  # protobuf writes 0 for none
            cues = [
                replace(each, confidence=None) if each.confidence == 0 else each for each in cues
            ]
        return cues

    def _span(self, nodes: Sequence[Any]) -> _Span:
        spans = (each.read(node) for node in nodes for each in self.layout.times if each.unit)
        return next((each for each in spans if each != (None, None)), (None, None))

    def _mark_turns(self, strings: Sequence[String], cues: Sequence[Cue]) -> None:
        listed = (
            s for p in self.strings.matching(self.layout.turns) for s in self.strings.by_path[p]
        )
        turns = sorted((self._span([each.item])[0] or 0.0, each.text) for each in listed)
        starts, time, before = [start for start, _ in turns], 0.0, None
        channel: str | None = None
        for string, cue in zip(strings, cues, strict=True):
            if turns and cue.speaker is None:
                cue.speaker = turns[max(bisect_right(starts, cue.start or 0.0) - 1, 0)][1]
            last_channel, channel = channel, _label(string, layouts.CHANNELS) or channel
            if before and _WORD.search(cue.text):
                # Time goes back where the next channel or recording begins.
                is_new = (
                    string.keys[0] != before.keys[0] if cue.start is None else cue.start < time - 1
                )
                left = (a for a, b in zip(before.nodes, string.nodes) if a is not b)  # noqa: B905
                is_marked = any(field(each, "speaker_turn_next") for each in left)
                cue.opens_turn = is_new or is_marked or channel != last_channel
            time, before = time if cue.start is None else cue.start, string

    def apply(self, replacements: Sequence[Replacement]) -> None:
        """Make the replacements in every copy, in place."""
        original = Original(self.tokens(self.texts), replacements)
        lists: dict[int, dict[int, list[String]]] = defaultdict(lambda: defaultdict(list))
        for path in self.paths:
            if path in self.text_paths[1:]:
                continue
            is_text, is_words = path in self.text_paths, path in self.word_paths
            strings = self.texts if is_text else self.strings.by_path[path]
            joined = self._joins(strings) if is_text else joins(strings) if is_words else ()
            copy = Copy([each.text for each in strings], joined)
            own = original.for_copy(copy, lambda at: self._own_span(strings[at]))  # noqa: B023
            for index, text in copy.edit(own, is_words).items():
                each = strings[index]
                put(each.nodes[-1], each.keys[-1], text)
                if is_words:
                    lists[id(each.nodes[each.depth])][each.keys[each.depth]].append(each)
        for changed in sorted(lists.values(), key=lambda own: -next(iter(own.values()))[0].depth):
            relist(changed, self.layout.times)

    def _own_span(self, string: String) -> _Span:
        return self._span([string.item]) if string.depth else (None, None)


def _label(string: String, keys: Sequence[str]) -> str | None:
    """The speaker or the channel that the nearest object around a string states."""
    objects = (each for each in reversed(string.nodes) if isinstance(each, dict))
    values = (each[key] for each in objects for key in keys if key in each)
    return next((str(each) for each in values if isinstance(each, str | int)), None)


def _confidence(nodes: Sequence[Any]) -> float | None:
    for key in (*layouts.CONFIDENCES, *layouts.LOG_CONFIDENCES):
        for node in nodes:
            if isinstance(stated := field(node, key), Real | str) and stated != "":
                value = float(stated)
                value = math.exp(min(value, 0)) if key in layouts.LOG_CONFIDENCES else value
                return value if 0 <= value <= 1 else None
    return None
