"""Every string of some JSON records, by its path."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

from onoma_kws.transcripts.json_files.layouts import RANKED

_NUMBERS = (int, float)
_CLOSING, _OPENING = re.compile(r"[.,?!:;…%)\]”’。、？！]+"), re.compile(r"[¿¡(\[“]+")


class String(NamedTuple):
    text: str  # with a space for SentencePiece's ▁
    nodes: tuple[Any, ...]  # the objects and lists that hold it, from the list of records down
    keys: tuple[Any, ...]  # one into each of them
    depth: int  # among them, of the innermost list that the path writes as []

    @property
    def item(self) -> Any:
        """Its item of that list. For a bare string, that is its row of the parallel lists."""
        held, index = self.nodes[self.depth], self.keys[self.depth]
        if not isinstance(held[index], str):
            return held[index]
        return {key: each[index] for key, each in columns(self.nodes[-2], len(held)).items()}


def put(holder: Any, key: Any, text: str) -> None:
    holder[key] = text.replace(" ", "▁") if "▁" in holder[key] else text


def columns(parent: dict[str, Any], length: int) -> dict[str, list[Any]]:
    return {k: each for k, each in parent.items() if isinstance(each, list) and len(each) == length}


class Strings:
    def __init__(self, records: Sequence[Any]) -> None:
        self.by_path: dict[str, list[String]] = defaultdict(list)
        self.paths: set[str] = set()  # of every value
        for index, record in enumerate(records):
            self._walk(record, "", (records,), (index,), 0)

    def _walk(self, value: Any, path: str, nodes: tuple, keys: tuple, depth: int) -> None:
        self.paths.add(path)
        if isinstance(value, str):
            if not (value.startswith("[_") and value.endswith("]")):  # whisper.cpp's [_BEG_]
                self.by_path[path].append(String(value.replace("▁", " "), nodes, keys, depth))
        elif isinstance(value, list) and not (keys[-1] in RANKED or path.endswith("[]")):
            is_ids = value and isinstance(value[0], _NUMBERS)
            for index, each in enumerate(value[:1] if is_ids else value):
                self._walk(each, f"{path}[]", (*nodes, value), (*keys, index), len(nodes))
        elif isinstance(value, dict | list):
            for key, each in value.items() if isinstance(value, dict) else enumerate(value):
                own = f"{path}.{key}" if path else str(key)
                if not isinstance(each, _NUMBERS):
                    self._walk(each, own, (*nodes, value), (*keys, key), depth)
                else:
                    self.paths.update((own, f"{own}:float") if each % 1 else (own,))

    def has(self, patterns: str) -> bool:
        return any(map(_compiled(patterns).fullmatch, self.paths))

    def at(self, paths: Iterable[str]) -> list[String]:
        return [each for path in paths for each in self.by_path[path]]

    def matching(self, patterns: str) -> list[str]:
        """The paths of strings that match, in the order of the patterns."""
        found = (
            p for each in patterns.split() for p in filter(_compiled(each).fullmatch, self.by_path)
        )
        return list(dict.fromkeys(found))


@cache
def _compiled(patterns: str) -> re.Pattern[str]:
    def translated(pattern: str) -> str:
        inner = re.escape(pattern.strip(".")).replace(r"\*", "[^.]*")
        return r"(?:.*\.)?" * pattern.startswith("..") + inner + ".*" * pattern.endswith("..")

    return re.compile("|".join(map(translated, patterns.split())) or "(?!)")


def are_words(strings: Sequence[String]) -> bool:
    """Whether most of the strings are single words. Hugging Face's chunks may be sentences."""
    return 2 * sum(len(each.text.split()) > 1 for each in strings) < len(strings)


def joins(strings: Sequence[String]) -> list[bool]:
    """Whether each of a list of words or pieces follows the one before with no space between.

    Pieces carry their own spaces. Some programs strip those of all but the first.
    """
    pairs = list(pairwise(each.text for each in strings))
    are_pieces = 4 * sum(a[-1:].isspace() or b[:1].isspace() for a, b in pairs) >= len(pairs)

    def is_joined(one: String, two: String) -> bool:
        if one.nodes[one.depth] is not two.nodes[two.depth]:
            return False
        if not are_pieces:
            return bool(_CLOSING.fullmatch(two.text) or _OPENING.fullmatch(one.text))
        is_sentence = " " in two.text or one.text.endswith(tuple(".?!,"))
        return not (is_sentence and re.match("[A-Z][a-z]", two.text))

    return [False, *(is_joined(*each) for each in pairwise(strings))][: len(strings)]
