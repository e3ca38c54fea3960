"""Reading the tokens of JSON records by their layout, and editing every copy of them."""

import math
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import filterfalse
from numbers import Real
from typing import Any

from onoma_kws.transcripts.copies import Copy, Original
from onoma_kws.transcripts.edits import Replacement
from onoma_kws.transcripts.json_files import layouts
from onoma_kws.transcripts.json_files.items import relist
from onoma_kws.transcripts.json_files.layouts import LAYOUTS, Layout
from onoma_kws.transcripts.json_files.strings import String, Strings, are_words, joins, put
from onoma_kws.transcripts.json_files.times import field, parse_time
from onoma_kws.transcripts.tracks import Cue, FileToken, fill_times, tokens_of

_WORD = re.compile(r"\w+")
_LESSER_ALTERNATIVE = re.compile(r"\.[1-9]\d*\.")
_Span = tuple[float | None, float | None]


def manifest_layout(records: list[Any]) -> Layout | None:
    """Return the layout of a manifest, whose records each stand alone, or else None."""
    first = Strings([dict.fromkeys(each) for each in records[:1] if isinstance(each, dict)])
    return next((each for each in LAYOUTS if each.locate and _fits(each, first)), None)


def _fits(layout: Layout, strings: Strings) -> bool:
    return strings.has(layout.mark) and not strings.has(layout.unless)


class Records:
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
        self.texts = strings.at(self.text_paths)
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
        items, _, key = self.layout.text.split()[0].rpartition(".")
        if not self.texts:  # it is silence only if nothing else holds words
            listed = (each for each in self.strings.at(self.others) if each.depth)
            has_words = _words_of(self.strings.at(self.paths)) or any(" " in s.text for s in listed)
            if has_words or (items.endswith("[]") and self.strings.has(f"{items}.* text")):
                raise KeyError(key)
        said = _words_of(self.texts)
        for path in self.others:
            own = _words_of(self.strings.by_path[path])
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
        nested, loose = self._best_words()
        if loose and not span:  # OpenAI's; or Google's again, with their speakers
            yield loose, self._word_cues(loose)
            return
        for text in texts:
            start, end = span or self._span(text.nodes[:0:-1])
            if words := nested.get(id(text.nodes[-1])):
                fill_times(cues := self._word_cues(words), start, end)
                yield words, cues
            else:
                yield [text], [Cue(text.text, start, end, speaker=_label(text, layouts.SPEAKERS))]

    def _best_words(self) -> tuple[dict[int | None, list[String]], list[String]]:
        """The words inside the texts' objects, by those objects' ids; and the words outside."""
        homes = {id(each.nodes[-1]) for each in self.texts if each.text.strip()}
        loose: list[String] = []
        for path in filterfalse(_LESSER_ALTERNATIVE.search, self.word_paths):
            words, nested = self.strings.by_path[path], defaultdict(list)
            for word in words:
                home = next((id(each) for each in word.nodes[::-1] if id(each) in homes), None)
                nested[home].append(word)
            outside = nested.pop(None, [])
            if 2 * len(outside) < len(words):
                return nested, []
            loose = loose or outside
        return {}, loose

    def _word_cues(self, words: Sequence[String]) -> list[Cue]:
        cues: list[Cue] = []
        for word in words:
            cue = Cue(word.text, *self._own_span(word), speaker=_label(word, layouts.SPEAKERS))
            if cue.start is not None or _WORD.search(word.text):
                cue.confidence = _confidence([*word.nodes[: word.depth + 1 : -1], word.item])
            elif cues:  # punctuation takes no time
                cue.start = cue.end = cues[-1].end
            cues.append(cue)
        if not any(each.confidence for each in cues):  # protobuf writes 0 for none
            for each in cues:
                each.confidence = None
        return cues

    def _span(self, nodes: Sequence[Any]) -> _Span:
        for node in nodes:
            for times in self.layout.times:
                if times.unit and (span := times.read(node)) != (None, None):
                    return span
        return None, None

    def _mark_turns(self, strings: Sequence[String], cues: Sequence[Cue]) -> None:
        listed = self.strings.at(self.strings.matching(self.layout.turns))
        turns = sorted((self._span([each.item])[0] or 0.0, each.text) for each in listed)
        starts, time, before = [start for start, _ in turns], 0.0, None
        channel: str | None = None
        for string, cue in zip(strings, cues, strict=True):
            if turns and cue.speaker is None:
                cue.speaker = turns[max(bisect_right(starts, cue.start or 0.0) - 1, 0)][1]
            last_channel, channel = channel, _label(string, layouts.CHANNELS) or channel
            if before and _WORD.search(cue.text):
                # Time goes back where the next channel or recording begins.
                is_new = string.keys[0] != before.keys[0]
                is_new = is_new if cue.start is None else cue.start < time - 1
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
        start, end = self._span([string.item]) if string.depth else (None, None)
        if origin := self.layout.origin and parse_time(string.nodes[1].get(self.layout.origin)):
            start, end = (None if each is None else origin + each for each in (start, end))
        return start, end


def _words_of(strings: Sequence[String]) -> set[str]:
    return set(_WORD.findall(" ".join(each.text for each in strings).lower()))


def _label(string: String, keys: Sequence[str]) -> str | None:
    """The speaker or the channel that the nearest object around a string states."""
    for node in string.nodes[:0:-1]:
        for key in filter(node.__contains__, keys) if isinstance(node, dict) else ():
            if isinstance(node[key], str | int):
                return str(node[key])
    return None


def _confidence(nodes: Sequence[Any]) -> float | None:
    for node in nodes:
        fields = dict(enumerate(node)) if isinstance(node, list) else node
        for key in filter(fields.__contains__, (*layouts.CONFIDENCES, *layouts.LOG_CONFIDENCES)):
            if isinstance(fields[key], Real | str) and fields[key] != "":
                value = float(fields[key])
                value = math.exp(min(value, 0)) if key in layouts.LOG_CONFIDENCES else value
                return value if 0 <= value <= 1 else None
    return None
