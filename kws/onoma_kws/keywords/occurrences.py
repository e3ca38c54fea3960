"""Where a timed reference says each keyword, by the rules of NIST's KWSEval."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from onoma_kws.keywords.record import Lexeme

LONGEST_GAP = 0.5  # seconds between two words of a phrase
_NOT_WORDS = ("fp", "frag")


@dataclass(frozen=True)
class Splitting:
    """How keywords and reference words are cut up, for scripts with no spaces between words."""

    characters: Literal["none", "all", "non-ascii"] = "none"
    hyphens: bool = False  # hyphens part words, and are dropped

    def __call__(self, text: str) -> list[str]:
        pattern = {"none": r"\S+", "all": r"\S", "non-ascii": r"[!-~]+|\S"}[self.characters]
        text = unicodedata.normalize("NFC", text)
        return re.findall(pattern, text.replace("-", " ") if self.hyphens else text)


WHOLE_WORDS = Splitting()


class TimedReference:
    def __init__(self, lexemes: Iterable[Lexeme], split: Splitting, ignore_case: bool) -> None:
        self._split, self._ignore_case = split, ignore_case
        turns: dict[tuple[str, str, str], list[Lexeme]] = defaultdict(list)
        for lexeme in lexemes:
            turns[lexeme.recording, lexeme.channel, lexeme.speaker].extend(self._parts(lexeme))
        self._places: dict[str, list[tuple[list[Lexeme], int]]] = defaultdict(list)
        for turn in turns.values():
            turn.sort(key=lambda lexeme: lexeme.start)
            for index, lexeme in enumerate(turn):
                if lexeme.kind not in _NOT_WORDS:
                    self._places[self._key(lexeme.word)].append((turn, index))

    def occurrences(self, text: str) -> Iterator[tuple[Lexeme, float]]:
        """The first word and the end of each place where one speaker says the text."""
        words = self._split(text)
        for turn, index in self._places.get(self._key(words[0]), ()) if words else ():
            end = _end_of_phrase(turn, index, words[1:])
            if end is not None:
                yield turn[index], end

    def _key(self, word: str) -> str:
        return word.lower() if self._ignore_case else word

    def _parts(self, lexeme: Lexeme) -> Iterator[Lexeme]:
        words = self._split(lexeme.word)
        if len(words) == 1:
            yield lexeme._replace(word=words[0])
            return
        for index, word in enumerate(words):
            step = round((lexeme.end - lexeme.start) / len(words), 3)
            start = round(lexeme.start + index * step, 3)
            yield lexeme._replace(word=word, start=start, end=start + step)


def _end_of_phrase(turn: Sequence[Lexeme], index: int, rest: Sequence[str]) -> float | None:
    """Hesitations inside a phrase are skipped. KWSEval ignores case after the first word."""
    for word in rest:
        while True:
            index += 1
            if (
                index == len(turn)
                or round(turn[index].start - turn[index - 1].end, 4) > LONGEST_GAP
            ):
                return None
            if turn[index].kind not in _NOT_WORDS:
                break
        if turn[index].word.lower() != word.lower():
            return None
    return turn[index].end
