"""Reference transcripts, and which of their words are names."""

import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from onoma.scoring.judging import Reference
from onoma.scoring.transcripts import has_suffix, read_text
from onoma.scoring.words import KnownWords, written_parts
from onoma_kws.errors import InputError
from onoma_kws.files import read_lines
from onoma_kws.speech.record import Segment
from onoma_kws.spelling import fold


@dataclass(frozen=True)
class Passage:
    """A story, a recording or a segment, as its file gives it."""

    id: str
    words: Sequence[str]  # as written
    names: Collection[int] | None = None  # None where the file does not mark them
    title: str = ""
    segment: Segment | None = None


class NameRule:
    """Where names are not marked, a name is a word outside the vocabulary.

    If the references are in mixed case, it must also have a capital.
    """

    def __init__(self, known: KnownWords | None, words: Iterable[str]) -> None:
        self._known = known
        distinct = {part for word in set(words) for part in written_parts(word)}
        self._cased = any(word.istitle() and word[1:].islower() for word in distinct)

    def __call__(self, word: str) -> bool:
        if self._known is None or fold(word) in self._known or not any(map(str.isalpha, word)):
            return False
        return not (self._cased and word.islower())

    def reference(self, id: str, passages: Sequence[Passage]) -> Reference:
        """The passages end to end, in scored form."""
        parts = [
            (fold(part), self(part) if passage.names is None else index in passage.names)
            for passage in passages
            for index, word in enumerate(passage.words)
            for part in written_parts(word)
        ]
        names = [index for index, (_, is_name) in enumerate(parts) if is_name]
        return Reference(id, [word for word, _ in parts], names, passages[0].title)


def read_references(path: Path, known: KnownWords | None = None) -> list[Reference]:
    """One reference for each story, supervision or line of Kaldi text."""
    passages = read_passages(path)
    rule = NameRule(known, (word for each in passages for word in each.words))
    return [rule.reference(each.id, [each]) for each in passages]


def read_passages(path: Path) -> list[Passage]:
    if has_suffix(path, ".jsonl"):
        passages = _read_json_lines(path)
    else:
        passages = [Passage(id, words) for id, words in read_text(path).items()]
    if not any(each.words for each in passages):
        raise InputError(path, "holds no words")
    return passages


def _read_json_lines(path: Path) -> list[Passage]:
    passages: dict[str, Passage] = {}
    for number, line in read_lines(path):
        try:
            passage = _story(json.loads(line))
        except ValueError as error:
            raise InputError(path, str(error), number) from error
        if passages.setdefault(passage.id, passage) is not passage:
            raise InputError(path, f"{passage.id} is given twice", number)
    return list(passages.values())


def _story(row: Any) -> Passage:
    if not isinstance(row, dict) or "id" not in row or not isinstance(row.get("words"), str):
        raise ValueError('expected an object with "id", and "words" as one string')
    words, names = row["words"].split(), row.get("names")
    if names is not None:
        if not isinstance(names, list) or not all(name in range(len(words)) for name in names):
            raise ValueError(f'"names" must list indexes into the {len(words)} words, from 0')
        names = set(names)
    return Passage(str(row["id"]), words, names, str(row.get("title") or ""))
