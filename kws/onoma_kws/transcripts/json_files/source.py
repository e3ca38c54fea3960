"""Editing JSON text in place, so that spacing, numbers and escapes stay as written."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import accumulate
from pathlib import Path
from typing import Any

from rapidfuzz.distance import Levenshtein

from onoma_kws.errors import InputError
from onoma_kws.transcripts.letters import spliced

_DECODER = json.JSONDecoder(strict=False)  # whisper.cpp leaves control characters unescaped
_BETWEEN = re.compile(r"[\s\ufeff,:]*")
_CHARACTER = re.compile(r"\\ud[89ab]..\\ud[c-f]..|\\u....|\\.|.", re.DOTALL | re.IGNORECASE)
_ESCAPED_LETTER = re.compile(r"\\u(?!00[0-7])")
_Splice = tuple[int, int, str]


class DerivedList(list):
    """A list made from another, whose items may have been dropped, changed or repeated."""

    origins: list[int]  # the index of the item that each was made from

    @staticmethod
    def of(pairs: Iterable[tuple[int, Any]]) -> "DerivedList":
        """Make one from each item's origin and value."""
        pairs = list(pairs)
        made = DerivedList(item for _, item in pairs)
        made.origins = [origin for origin, _ in pairs]
        return made


def parse_records(source: str, path: Path) -> tuple[list[tuple[int, int, int]], list[Any]]:
    """Read one value, a list of them, or several in a row, as in JSON Lines.

    Returns:
        The start, the stop and the line of each record; and the records.
    """
    spans, records, at, line, counted = [], list[Any](), _skip(source, 0), 1, 0
    try:
        while True:
            value, stop = _DECODER.raw_decode(source, at)
            is_list = isinstance(value, list)
            for start, end in _Rewriter(source, False).parts(at) if is_list else [(at, stop)]:
                line, counted = line + source.count("\n", counted, start), start
                spans.append((start, end, line))
            records += value if is_list else [value]
            if (at := _skip(source, stop)) == len(source):
                return spans, records
    except json.JSONDecodeError as error:
        raise InputError(path, f"not JSON ({error.msg})", error.lineno) from error
    except (RecursionError, ValueError) as error:
        raise InputError(path, f"not JSON ({error})", line) from error


def rewrite_json(source: str, old: Any, new: Any) -> str:
    """Make the text of `old` that of `new`, in which only DerivedLists have other lengths."""
    is_ascii = source.isascii() and bool(_ESCAPED_LETTER.search(source))
    return _Rewriter(source, is_ascii).text(0, old, new, 0, len(source))


def _skip(source: str, at: int) -> int:
    return _BETWEEN.match(source, at).end()  # type: ignore[union-attr]


class _Rewriter:
    def __init__(self, source: str, is_ascii: bool) -> None:
        self.source, self.is_ascii = source, is_ascii

    def text(self, at: int, old: Any, new: Any, start: int, stop: int) -> str:
        """The source from `start` to `stop`, with the value at `at` rewritten."""
        moved = ((a - start, b - start, text) for a, b, text in self.splices(at, old, new))
        return spliced(self.source[start:stop], moved)

    def splices(self, at: int, old: Any, new: Any) -> Iterator[_Splice]:
        if new is old or new == old:
            return
        if isinstance(old, dict) and old.keys() == new.keys():
            parts = self.parts(at)
            places = {
                _DECODER.raw_decode(self.source, key)[0]: value
                for (key, _), (value, _) in zip(parts[::2], parts[1::2], strict=True)
            }
            for key, place in places.items():
                yield from self.splices(place, old[key], new[key])
        elif isinstance(new, DerivedList):
            yield self.relisted(at, old, new)
        elif isinstance(old, list):
            for (place, _), before, after in zip(self.parts(at), old, new, strict=True):
                yield from self.splices(place, before, after)
        elif isinstance(old, str) and isinstance(new, str):
            raw = _CHARACTER.findall(self.source, at + 1, self.end(at) - 1)
            places_of = list(accumulate(map(len, raw), initial=at + 1))
            for each in Levenshtein.opcodes(old, new, score_hint=64):
                if each.tag != "equal":
                    text = self.dumps(new[each.dest_start : each.dest_end])[1:-1]
                    yield places_of[each.src_start], places_of[each.src_end], text
        else:
            yield at, self.end(at), self.dumps(new)

    def relisted(self, at: int, old: list, new: DerivedList) -> _Splice:
        spans = self.parts(at)
        start, stop = spans[0][0], spans[-1][1]
        indent = self.source[at + 1 : start]
        comma = self.source[spans[0][1] : spans[1][0]] if len(old) > 1 else "," + (indent or " ")
        parts: list[str] = []
        for index, item in zip(new.origins, new, strict=True):
            before = self.source[spans[index - 1][1] : spans[index][0]] if index else comma
            parts += before, self.text(spans[index][0], old[index], item, *spans[index])
        return start, stop, "".join(parts[1:])

    def parts(self, at: int) -> list[tuple[int, int]]:
        """The spans of a list's items, or of an object's keys and values."""
        spans = []
        at = _skip(self.source, at + 1)
        while self.source[at] not in "]}":
            spans.append((at, self.end(at)))
            at = _skip(self.source, spans[-1][1])
        return spans

    def end(self, at: int) -> int:
        return _DECODER.raw_decode(self.source, at)[1]

    def dumps(self, value: Any) -> str:
        return json.dumps(value, ensure_ascii=self.is_ascii)
